"""Unix permissions by which a group shares a project, whatever each member's umask."""

import grp
import os
import pwd
import shutil
import stat
from functools import cache
from pathlib import Path

from cfgtui.store.errors import UserError

_SHARED = stat.S_ISGID | stat.S_IRWXG
_FOLDER = 0o2770  # never sticky: SQLite must be able to remove another member's journal
_FILE = 0o660


def group_id(name: str) -> int:
    """The id of a group that this account may give files to."""
    try:
        gid = grp.getgrnam(name).gr_gid
    except KeyError:
        raise UserError(f"There is no Unix group {name!r}. `id -Gn` lists yours.") from None
    if os.geteuid() and gid not in (os.getegid(), *os.getgroups()):
        raise UserError(f"{unix_account()} is not in the group {name!r}. `id -Gn` lists yours.")
    return gid


def give_to_group(path: Path, gid: int) -> None:
    shutil.chown(path, group=gid)
    path.chmod(_FOLDER if path.is_dir() else _FILE)


def is_shared(folder: Path) -> bool:
    return folder.stat().st_mode & _SHARED == _SHARED


def inherit_group_access(path: Path) -> None:
    """Open a file or folder of ours to the group, if the folder that holds it is shared."""
    if is_shared(path.parent) and path.stat().st_uid == os.geteuid():
        path.chmod(_FOLDER if path.is_dir() else _FILE)


def make_folder(path: Path) -> None:
    if not path.is_dir():
        make_folder(path.parent)
        path.mkdir(exist_ok=True)
        inherit_group_access(path)


def is_closed_to_group(path: Path, gid: int) -> bool:
    found = path.stat()
    needed = _SHARED if path.is_dir() else stat.S_IRGRP | stat.S_IWGRP
    return found.st_gid != gid or found.st_mode & (needed | stat.S_ISVTX) != needed


def unix_account() -> str:
    """The account that this process runs as, whatever $USER claims."""
    return _account_name(os.getuid())


@cache  # the system reads a file for it, and an import asks at every row
def _account_name(uid: int) -> str:
    try:
        return pwd.getpwuid(uid).pw_name
    except KeyError:
        return f"uid{uid}"
