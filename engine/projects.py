"""Open a project, ready for any work."""

from dataclasses import replace
from pathlib import Path

from cfgtui.engine import prompts
from cfgtui.store.errors import UserError
from cfgtui.store.folder import project as folders
from cfgtui.store.folder import settings
from cfgtui.store.folder.project import Project


def open_project(folder: str | Path | None = None) -> Project:
    """Open the project in `folder`. Close it when done, or use it in a `with` statement.

    With no folder, open the one that $CFGTUI_PROJECT names, or else the nearest project at or
    above the current folder.
    """
    project_folder = folders.locate(None if folder is None else Path(folder))
    if project_folder is None:
        raise UserError(
            "There is no project here. Make one with `cfgtui init`, try `cfgtui demo`, "
            "or name one with --project."
        )
    project = folders.load(project_folder)
    try:
        # States and results depend on some of the settings and on the rubric, which may be edited.
        folders.sync_policy(project, prompts.rubric_hash(project))
    except BaseException:
        project.close()
        raise
    return project


def reload_settings(project: Project) -> Project:
    """Return the same open project, with its settings file read again."""
    reloaded = replace(project, settings=settings.read(project.folder / folders.SETTINGS_FILE))
    folders.sync_policy(reloaded, prompts.rubric_hash(reloaded))
    return reloaded


def network_warning(project: Project) -> str:
    """Return the warning for a project on a network file system, or "" for one on a local disk."""
    if project.network_file_system is None:
        return ""
    return (
        f"The project is on a network file system ({project.network_file_system}), where saves are "
        "slower and depend on its locks. Prefer a local disk."
    )
