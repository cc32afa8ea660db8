"""The project folder: making, finding and opening it."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from cfgtui.store import permissions
from cfgtui.store.authors import Author, make_person
from cfgtui.store.database.connection import Database
from cfgtui.store.database.migrations import BACKUPS_FOLDER, migrate
from cfgtui.store.dataset import items
from cfgtui.store.errors import UserError
from cfgtui.store.folder import hosts, settings
from cfgtui.store.folder.settings import EvaluationProtocol, Settings

SETTINGS_FILE = "cfgtui.toml"
DATABASE_FILE = "cfgtui.db"
GUIDELINES_FILE = "guidelines.md"
RELEASE_FILE = "release.json"
PROMPTS_FOLDER = "prompts"
LOGS_FOLDER = "logs"
CACHE_FOLDER = "cache"
RELEASES_FOLDER = "releases"
MODELS_FOLDER = "models"


@dataclass(frozen=True)
class Project:
    """An open project. Use it in a `with` block, or call `close`."""

    folder: Path
    settings: Settings
    db: Database
    network_file_system: str | None
    host_lock: hosts.HostLock | None
    """It is None in a child process, for which the parent holds the lock."""
    user: str | None = None
    """The name to work under, for people who share an account."""

    @property
    def person(self) -> Author:
        """The person who has the project open, and who is the author of its changes."""
        return make_person(self.user)

    @property
    def video_root(self) -> Path:
        """The folder to which the videos' paths are relative."""
        return (self.folder / Path(self.settings.video_root).expanduser()).resolve()

    def close_connection(self) -> None:
        """Close the calling thread's connection to the database. The project stays open."""
        self.db.close()

    def cancel_long_reads(self) -> None:
        """Make the reading of whole runs, in any thread, end with `CancelledError`."""
        self.db.cancel_batches()

    def close(self) -> None:
        """Close this thread's connection, and let other hosts open the project."""
        self.db.close()
        if self.host_lock:
            self.host_lock.release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def create(
    folder: Path,
    *,
    solo: bool = False,
    group: str | None = None,
    protocol: EvaluationProtocol | None = None,
) -> None:
    """Make a project in a folder. With `solo`, one approval is enough to verify an item."""
    if (folder / DATABASE_FILE).exists():
        raise UserError(f"{folder} already holds a project. Choose another folder.")
    if group is not None:
        permissions.group_id(group)  # This refuses a bad group before anything is made.
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / SETTINGS_FILE).exists():
        text = settings.TEMPLATE.read_text(encoding="utf-8")
        if solo:
            text = text.replace("approvals = 2", "approvals = 1")
        if protocol:
            text = text.replace('# protocol = "cfg-bench"', f'protocol = "{protocol}"')
        (folder / SETTINGS_FILE).write_text(text, encoding="utf-8")
    elif protocol and settings.read(folder / SETTINGS_FILE).protocol is not protocol:
        raise UserError(
            f'{folder / SETTINGS_FILE} exists and is kept. Set protocol = "{protocol}" in it.'
        )
    # SQLite would make the file 0644 whatever the umask, and its WAL files copy that mode.
    (folder / DATABASE_FILE).touch(0o666)
    if group is not None:
        share(folder, group)
    load(folder).close()


def share(folder: Path, group: str) -> None:
    """Let a Unix group use a project."""
    gid = permissions.group_id(group)
    if os.geteuid() not in (0, folder.stat().st_uid):
        raise UserError(f"Only the owner of {folder}, {folder.owner()}, can share it.")
    for path in managed_paths(folder):
        permissions.give_to_group(path, gid)


def managed_paths(folder: Path) -> list[Path]:
    """Return the folder and all that cfgtui keeps in it, which never includes a video."""
    paths = [folder, folder / SETTINGS_FILE, *folder.glob(f"{DATABASE_FILE}*")]
    for name in (
        GUIDELINES_FILE,
        PROMPTS_FOLDER,
        LOGS_FOLDER,
        CACHE_FOLDER,
        BACKUPS_FOLDER,
        RELEASES_FOLDER,
        MODELS_FOLDER,
        hosts.IN_USE_FOLDER,
    ):
        paths += [folder / name, *(folder / name).rglob("*")]
    return [path for path in paths if path.exists() and not path.is_symlink()]


def locate(folder: Path | None = None) -> Path | None:
    """Return the given folder, else $CFGTUI_PROJECT, else the nearest project upward from here."""
    if named := folder or os.environ.get("CFGTUI_PROJECT"):
        return Path(named).resolve()
    cwd = Path.cwd()
    return next((path for path in (cwd, *cwd.parents) if (path / SETTINGS_FILE).is_file()), None)


def load(folder: Path) -> Project:
    """Open the project in a folder, and migrate its database if that has an older format."""
    for name in (SETTINGS_FILE, DATABASE_FILE):
        if not (folder / name).is_file():
            raise UserError(f"{folder} has no {name}. Make a project with `cfgtui init`.")
    project = Project(
        folder=folder,
        settings=settings.read(folder / SETTINGS_FILE),
        db=Database(folder / DATABASE_FILE),
        network_file_system=hosts.network_file_system(folder),
        host_lock=hosts.HostLock(folder),
    )
    try:
        # WAL mode needs shared memory, which a network file system does not provide.
        project.db.use_journal("delete" if project.network_file_system else "wal")
        migrate(project.db)
    except BaseException:
        project.close()
        raise
    return project


def sync_policy(project: Project, rubric_hash: str) -> None:
    """Copy to the database the settings that its views depend on, if they have changed."""
    db = project.db
    columns = "approvals, overlap, pass_mark, rubric_hash"
    current = (
        project.settings.approvals,
        project.settings.overlap,
        project.settings.pass_mark,
        rubric_hash,
    )
    (stored,) = db.rows(f"SELECT {columns} FROM policy")
    if tuple(stored) != current:
        with db.write():
            db.execute(f"UPDATE policy SET ({columns}) = (?, ?, ?, ?)", *current)
            items.refresh_states(db)
