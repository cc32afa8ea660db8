"""Copy a project while it is in use."""

import shutil
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

from cfgtui.store import permissions
from cfgtui.store.database.connection import Database
from cfgtui.store.errors import UserError
from cfgtui.store.folder.project import (
    DATABASE_FILE,
    GUIDELINES_FILE,
    PROMPTS_FOLDER,
    RELEASE_FILE,
    RELEASES_FOLDER,
    SETTINGS_FILE,
    Project,
)
from cfgtui.store.folder.protection import check_outputs
from cfgtui.store.folder.staging import errors_naming, staging_folder
from cfgtui.store.job_queue import engines, jobs
from cfgtui.store.review import claims

_DATABASE_SUFFIXES = (".db", ".sqlite", ".sqlite3")
_OTHER_FILES = (SETTINGS_FILE, GUIDELINES_FILE, f"{PROMPTS_FOLDER}/*.jinja")


def back_up(project: Project, out: Path, *, release_files: Mapping[str, str] | None = None) -> None:
    """Write a folder that opens as a project, or only the database if `out` is named like one.

    The copy appears whole and checked, or not at all. With `release_files`, the texts of further
    files by their paths, it is a release, which has no jobs and no releases of its own.
    """
    out = out.resolve()
    frozen = release_files is not None
    database_only = out.suffix in _DATABASE_SUFFIXES and not frozen
    if out.exists() and (database_only or not out.is_dir() or any(out.iterdir())):
        raise UserError(f"{out} already exists, and a backup replaces nothing. Give a new name.")
    check_outputs([out])
    with errors_naming(out), staging_folder(out.parent) as copy:
        try:
            _copy_database(project.db, copy / DATABASE_FILE, frozen=frozen)
        except UserError as error:
            raise UserError(str(error).replace(str(copy / DATABASE_FILE), str(out))) from error
        files = [file for pattern in _OTHER_FILES for file in project.folder.glob(pattern)]
        if not (frozen or database_only):
            for pattern in (DATABASE_FILE, RELEASE_FILE, *_OTHER_FILES):
                files += project.folder.glob(f"{RELEASES_FOLDER}/*/{pattern}")
        for source in files:
            target = copy / source.relative_to(project.folder)
            permissions.make_folder(target.parent)
            permissions.inherit_group_access(shutil.copyfile(source, target))
        for file, text in (release_files or {}).items():
            permissions.make_folder((copy / file).parent)
            (copy / file).write_text(text, encoding="utf-8")
            permissions.inherit_group_access(copy / file)
        (copy / DATABASE_FILE if database_only else copy).replace(out)


def _copy_database(db: Database, path: Path, *, frozen: bool) -> None:
    """Copy and check the database, leaving out the claims and engines of the original."""
    db.copy_to(path)
    permissions.inherit_group_access(path)
    with closing(Database(path)) as copy:
        if problems := copy.integrity_problems():
            raise UserError(f"{db.path} is damaged ({problems[0]}), so no backup was made.")
        claims.release_all(copy)
        for engine in engines.list_all(copy):
            engines.unregister(copy, engine.account)
        if frozen:
            jobs.delete_all(copy)
