"""Keep a command's output from replacing a project's own files, its videos or the inputs."""

import os
from collections.abc import Iterable
from pathlib import Path

from cfgtui.store.database.migrations import BACKUPS_FOLDER
from cfgtui.store.dataset import sources, videos
from cfgtui.store.errors import UserError
from cfgtui.store.folder.hosts import IN_USE_FOLDER
from cfgtui.store.folder.project import (
    CACHE_FOLDER,
    DATABASE_FILE,
    GUIDELINES_FILE,
    LOGS_FOLDER,
    MODELS_FOLDER,
    PROMPTS_FOLDER,
    SETTINGS_FILE,
    Project,
)

_RESERVED_NAMES = (
    SETTINGS_FILE,
    GUIDELINES_FILE,
    IN_USE_FOLDER,
    *(DATABASE_FILE + suffix for suffix in ("", "-wal", "-shm", "-journal")),
)
_OWN_FOLDERS = (PROMPTS_FOLDER, LOGS_FOLDER, CACHE_FOLDER, BACKUPS_FOLDER, MODELS_FOLDER)
_SQLITE_MAGIC = b"SQLite format 3\0"


def check_outputs(
    outputs: Iterable[Path], project: Project | None = None, inputs: Iterable[Path] = ()
) -> None:
    """Raise UserError if writing these paths would destroy something, however they are spelled.

    The files of every project, release and backup are protected, and the videos of `project`.
    """
    targets: dict[Path, Path] = {}
    for path in outputs:
        target = Path(os.path.realpath(path))
        if target in targets:
            raise UserError(f"{path} is named for two outputs. Give each a name of its own.")
        targets[target] = path
        if owner := _owning_project(target):
            raise _refusal(path, f"belongs to the project in {owner}")

    existing = {_identity(path): path for target, path in targets.items() if target.is_file()}
    if not existing:
        return
    for path in existing.values():
        if _is_database(path):
            raise _refusal(path, "is a database")
    for source in inputs:
        if same := existing.get(_identity(source)):
            raise _refusal(same, "is an input of this command")
    for source in _video_paths(project) if project else ():
        if same := existing.get(_identity(source)):
            raise _refusal(same, "is one of the project's videos")


def _refusal(path: Path, reason: str) -> UserError:
    return UserError(f"{path} {reason}, so nothing was written. Give another name.")


def _owning_project(target: Path) -> Path | None:
    """Return the folder of the project that keeps, or would read, a file at this path."""
    for folder in target.parents:
        if not (folder / DATABASE_FILE).is_file():
            continue
        # Some file systems ignore case.
        name = target.relative_to(folder).parts[0].casefold()
        is_template = name == PROMPTS_FOLDER and target.suffix == ".jinja"
        if name in _RESERVED_NAMES or is_template or (name in _OWN_FOLDERS and target.is_file()):
            return folder
    return None


def _is_database(path: Path) -> bool:
    if not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        return file.read(len(_SQLITE_MAGIC)) == _SQLITE_MAGIC


def _identity(path: Path) -> tuple[int, int] | None:
    """Return what all names of one file share, or None if there is no such file."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _video_paths(project: Project) -> Iterable[Path]:
    root = project.video_root
    for video in videos.list_all(project.db, with_archived=True):
        if video.path and video.path_at_import:
            yield root / video.path
            yield Path(video.path_at_import)
    for path, path_at_import in sources.all_places(project.db):
        yield root / path
        yield Path(path_at_import)
