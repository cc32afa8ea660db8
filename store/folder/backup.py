"""Copy a project while it is in use."""

import shutil
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from cfgtui.store import permissions
from cfgtui.store.database.connection import Database
from cfgtui.store.errors import UserError
from cfgtui.store.folder.project import (
    DATABASE_FILE,
    PROMPTS_FOLDER,
    RELEASES_FOLDER,
    SETTINGS_FILE,
    Project,
)
from cfgtui.store.job_queue import engines, jobs
from cfgtui.store.review import claims

_DATABASE_SUFFIXES = (".db", ".sqlite", ".sqlite3")


def back_up(project: Project, out: Path, *, frozen: bool = False) -> None:
    """Write a folder that opens as a project, or the database alone if `out` is named like one.

    It appears whole and checked, or not at all. A frozen copy has no jobs and no releases.
    """
    out = out.resolve()
    database_only = out.suffix in _DATABASE_SUFFIXES and not frozen
    if out.exists() and (database_only or not out.is_dir() or any(out.iterdir())):
        raise UserError(f"{out} already exists, and a backup replaces nothing. Give a new name.")
    permissions.make_folder(out.parent)
    with TemporaryDirectory(dir=out.parent, prefix=".partial-") as scratch:
        permissions.inherit_group_access(Path(scratch))
        copy = Path(scratch, "copy")
        permissions.make_folder(copy)
        _copy_database(project.db, copy / DATABASE_FILE, frozen=frozen)
        prompts = (project.folder / PROMPTS_FOLDER).glob("*.jinja")
        kept = () if frozen or database_only else (DATABASE_FILE, SETTINGS_FILE, "*/*.jinja")
        released = (f for name in kept for f in project.folder.glob(f"{RELEASES_FOLDER}/*/{name}"))
        for source in (project.folder / SETTINGS_FILE, *prompts, *released):
            target = copy / source.relative_to(project.folder)
            permissions.make_folder(target.parent)
            permissions.inherit_group_access(shutil.copyfile(source, target))
        (copy / DATABASE_FILE if database_only else copy).replace(out)


def _copy_database(db: Database, path: Path, *, frozen: bool) -> None:
    db.copy_to(path)
    permissions.inherit_group_access(path)
    with closing(Database(path)) as copy:
        if damage := copy.integrity_problems():
            raise UserError(f"{db.path} is damaged ({damage[0]}), so no backup was made.")
        claims.release_all(copy)
        for engine in engines.list_all(copy):
            engines.unregister(copy, engine.account)
        if frozen:
            jobs.delete_all(copy)
