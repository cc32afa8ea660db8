"""Unix permissions by which a group shares a project, whatever each member's umask."""

import grp
import os
import pwd
import shutil
import stat
from functools import cache
from pathlib import Path

from cfgtui.store.errors import UserError

_SHARED_FOLDER_BITS = stat.S_ISGID | stat.S_IRWXG
_FOLDER_MODE = 0o2770  # never sticky: SQLite must be able to remove another member's journal
_FILE_MODE = 0o660


def group_id(name: str) -> int:
    """Return the id of a Unix group, if this account may give files to it."""
    try:
        gid = grp.getgrnam(name).gr_gid
    except KeyError:
        raise UserError(f"There is no Unix group {name!r}. `id -Gn` lists yours.") from None
    is_root = os.geteuid() == 0
    if not is_root and gid not in (os.getegid(), *os.getgroups()):
        raise UserError(f"{unix_account()} is not in the group {name!r}. `id -Gn` lists yours.")
    return gid


def give_to_group(path: Path, gid: int) -> None:
    """Make the group own a file or a folder, and let its members write there."""
    shutil.chown(path, group=gid)
    path.chmod(_FOLDER_MODE if path.is_dir() else _FILE_MODE)


def is_shared(folder: Path) -> bool:
    """Say whether a group may write in the folder, and owns whatever is made in it."""
    return folder.stat().st_mode & _SHARED_FOLDER_BITS == _SHARED_FOLDER_BITS


def inherit_group_access(path: Path) -> None:
    """Open a file or folder of ours to the group, if its parent folder is shared."""
    if is_shared(path.parent) and path.stat().st_uid == os.geteuid():
        path.chmod(_FOLDER_MODE if path.is_dir() else _FILE_MODE)


def make_folder(path: Path) -> None:
    """Make a folder and its missing parents, each as shared as the folder above it."""
    if not path.is_dir():
        make_folder(path.parent)
        path.mkdir(exist_ok=True)
        inherit_group_access(path)


def is_closed_to_group(path: Path, gid: int) -> bool:
    """Say whether a path's group or mode would keep the group's members from using it."""
    stat_result = path.stat()
    needed = _SHARED_FOLDER_BITS if path.is_dir() else stat.S_IRGRP | stat.S_IWGRP
    lacks_access = stat_result.st_mode & needed != needed
    is_sticky = bool(stat_result.st_mode & stat.S_ISVTX)
    return stat_result.st_gid != gid or lacks_access or is_sticky


def unix_account() -> str:
    """Return the account that this process runs as, whatever $USER claims."""
    return _account_name(os.getuid())


@cache  # the system reads a file for it, and an import asks at every row
def _account_name(uid: int) -> str:
    try:
        return pwd.getpwuid(uid).pw_name
    except KeyError:
        return f"uid{uid}"
