"""Open a project, ready for any work."""

from dataclasses import replace
from pathlib import Path

from cfgtui.engine import prompts
from cfgtui.store.errors import UserError
from cfgtui.store.folder import project as folders
from cfgtui.store.folder import settings
from cfgtui.store.folder.project import Project


def open_project(folder: str | Path | None = None) -> Project:
    """Open the project in `folder`, else in $CFGTUI_PROJECT, else the nearest one upward."""
    found = folders.locate(None if folder is None else Path(folder))
    if found is None:
        raise UserError(
            "There is no project here. Make one with `cfgtui init`, try `cfgtui demo`, "
            "or name one with --project."
        )
    project = folders.load(found)
    try:
        folders.apply_policy(project, prompts.rubric_hash(project))
    except BaseException:
        project.close()
        raise
    return project


def reload_settings(project: Project) -> Project:
    """The same open project, with its settings as they are now."""
    fresh = replace(project, settings=settings.read(project.folder / folders.SETTINGS_FILE))
    folders.apply_policy(fresh, prompts.rubric_hash(fresh))
    return fresh


def network_warning(project: Project) -> str:
    """Empty for a project on a local disk."""
    if project.network_file_system is None:
        return ""
    return (
        f"The project is on a network file system ({project.network_file_system}), where saves are "
        "slower and depend on its locks. Prefer a local disk."
    )
