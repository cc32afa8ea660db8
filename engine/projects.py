"""Open a project, ready for any work."""

import random
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from cfgtui.engine import prompts
from cfgtui.engine.video.upgrade import check_earlier_videos
from cfgtui.store.errors import UserError
from cfgtui.store.folder import project as folders
from cfgtui.store.folder import settings
from cfgtui.store.folder.hosts import ProjectInUseError
from cfgtui.store.folder.project import Project

_POLL_SECONDS = 1.0


def open_project(folder: str | Path | None = None, *, user: str | None = None) -> Project:
    """Open the project in `folder`. Close it when done, or use it in a `with` statement.

    With no folder, open the one that $CFGTUI_PROJECT names, or else the nearest project at or
    above the current folder. Changes are recorded under `user`, or else the Unix account.
    """
    project_folder = folders.locate(None if folder is None else Path(folder))
    if project_folder is None:
        raise UserError(
            "There is no project here. Make one with `cfgtui init`, try `cfgtui demo`, "
            "or name one with --project."
        )
    project = replace(folders.load(project_folder), user=user)
    try:
        # States and results depend on some of the settings and on the rubric, which may be edited.
        folders.sync_policy(project, prompts.rubric_hash(project))
        check_earlier_videos(project)
    except BaseException:
        project.close()
        raise
    return project


def wait_for_project(folder: Path | None, on_wait: Callable[[str, str], None]) -> Project:
    """Open a project as soon as no other host has it open.

    `on_wait` is given each host that it waits for, and an account that is using the project there.
    """
    awaited_host = None
    while True:
        try:
            return open_project(folder)
        except ProjectInUseError as error:
            if error.host != awaited_host:
                awaited_host = error.host
                on_wait(error.host, error.account)
        # Two hosts that come at the same moment both give way, so they must not keep in step.
        time.sleep(_POLL_SECONDS * random.uniform(0.5, 1.5))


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
