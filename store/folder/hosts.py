"""Keep a project to one host at a time, as SQLite's locks do not hold between hosts."""

import os
import pwd
import secrets
import socket
import threading
from contextlib import suppress
from pathlib import Path

import psutil

from cfgtui.store import permissions
from cfgtui.store.errors import UserError

IN_USE_FOLDER = ".in-use"
LEASE_SECONDS = 120

_NETWORK_FILE_SYSTEMS = (
    "nfs",
    "cifs",
    "smb",
    "afs",
    "afpfs",
    "9p",
    "lustre",
    "gpfs",
    "ceph",
    "beegfs",
    "panfs",
    "weka",
    "fuse.sshfs",
    "fuse.glusterfs",
    "fuse.ceph",
    "fuse.juicefs",
)


class ProjectInUseError(UserError):
    """Another host has the project open."""

    def __init__(self, project_folder: Path, host: str, account: str) -> None:
        super().__init__(
            f"{project_folder} is in use on {host} by {account}, and only one host can use it at a "
            f"time. Work there, or close it there. After a crash, wait {LEASE_SECONDS} s."
        )
        self.host = host
        self.account = account


def network_file_system(folder: Path) -> str | None:
    """Return the type of the folder's file system if it is a networked one, or None."""
    real_path = folder.resolve()
    mounts = [
        mount
        for mount in psutil.disk_partitions(all=True)
        if real_path.is_relative_to(mount.mountpoint)
    ]
    # Of two mounts on one folder, as under an automounter, the later one is in effect.
    nearest = max(reversed(mounts), key=lambda mount: len(mount.mountpoint), default=None)
    return nearest.fstype if nearest and nearest.fstype.startswith(_NETWORK_FILE_SYSTEMS) else None


class HostLock:
    """A file that says "this host has the project open", which a thread touches until release.

    It is not a row of the database, because a second host must learn of it before it opens the
    database.
    """

    def __init__(self, project_folder: Path) -> None:
        self._host = socket.gethostname()
        self._path = project_folder / IN_USE_FOLDER / f"{secrets.token_hex(6)}@{self._host}"
        self._released = threading.Event()
        if not os.access(project_folder, os.W_OK):
            return  # A process that cannot write here cannot harm another host's work.
        permissions.make_folder(self._path.parent)
        # Looking first keeps a host that is waiting from turning away the holder's own commands.
        self._require_no_other_host()
        try:
            self._path.touch()
            permissions.inherit_group_access(self._path)
            self._require_no_other_host()  # Another may have come at the same moment.
        except BaseException:
            self.release()
            raise
        threading.Thread(target=self._renew_until_released, daemon=True).start()

    def release(self) -> None:
        """Remove the file, so that another host can open the project."""
        self._released.set()
        with suppress(OSError):
            self._path.unlink()

    def _require_no_other_host(self) -> None:
        """Raise ProjectInUseError if another host holds a lock. Remove locks that have run out."""
        folder = self._path.parent
        os.utime(folder)
        now = folder.stat().st_mtime  # This is the file server's clock, like the locks' times.
        for path in sorted(folder.glob("*@*")):
            with suppress(FileNotFoundError):
                status = path.stat()
                if now - status.st_mtime > LEASE_SECONDS:
                    path.unlink()
                elif (host := path.name.partition("@")[2]) != self._host:
                    raise ProjectInUseError(folder.parent, host, _account_name(status.st_uid))

    def _renew_until_released(self) -> None:
        while not self._released.wait(LEASE_SECONDS / 4):
            with suppress(OSError):
                self._path.touch()


def _account_name(uid: int) -> str:
    try:
        return pwd.getpwuid(uid).pw_name
    except KeyError:
        return f"user {uid}"
