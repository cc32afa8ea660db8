"""Hidden folders in which output is prepared, so that it appears whole or not at all."""

import errno
import fcntl
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from cfgtui.store import permissions
from cfgtui.store.errors import UserError

_PREFIX = ".partial-"
_LOCK_FILE = "lock"
_STAGED = "copy"
# Earlier releases staged a merged model as "model", and each exported file beside its target.
_OWN_CONTENTS = {_LOCK_FILE, _STAGED, "model"}
_STAGED_FILE = re.compile(r"\..+\.(?P<pid>\d{1,7})\.partial")
_OUT_OF_SPACE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def staging_folder(parent: Path) -> Iterator[Path]:
    """Yield an empty folder inside `parent`, and remove it afterwards unless it was renamed.

    What a killed process left in `parent` is cleared first. A lock, which ends with its process,
    tells that from the work of one that is still writing.
    """
    permissions.make_folder(parent)
    clear_abandoned(parent)
    scratch = Path(tempfile.mkdtemp(dir=parent, prefix=_PREFIX))
    try:
        permissions.inherit_group_access(scratch)
        with (scratch / _LOCK_FILE).open("a") as lock:
            permissions.inherit_group_access(scratch / _LOCK_FILE)
            with suppress(OSError):  # Where there are no locks, nothing is cleared either.
                fcntl.flock(lock, fcntl.LOCK_EX)
            (scratch / _STAGED).mkdir()
            permissions.inherit_group_access(scratch / _STAGED)
            yield scratch / _STAGED
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def clear_abandoned(parent: Path) -> None:
    """Remove the partial output of processes that have ended, as far as permissions allow."""
    for scratch in parent.glob(f"{_PREFIX}*"):
        with suppress(OSError):
            contents = {path.name for path in scratch.iterdir()}
            # Until it holds a copy, its process may be about to take the lock.
            if scratch.is_symlink() or contents <= {_LOCK_FILE} or not contents <= _OWN_CONTENTS:
                continue
            with (scratch / _LOCK_FILE).open("a") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            shutil.rmtree(scratch)
    for path in parent.glob(".*.partial"):
        import psutil

        match = _STAGED_FILE.fullmatch(path.name)
        if match and not psutil.pid_exists(int(match["pid"])):
            with suppress(OSError):
                path.unlink()


@contextmanager
def errors_naming(destination: Path) -> Iterator[None]:
    """Report a failure to write as one of `destination`, and not of its source or a hidden copy."""
    try:
        yield
    except OSError as error:
        if error.errno in _OUT_OF_SPACE:
            remedy = "Free some disk space there, or choose another place."
        elif _PREFIX in str(error.filename):
            remedy = "Check its name, and the permissions of its folder."
        else:
            raise
        raise UserError(f"{destination} cannot be written: {error.strerror}. {remedy}") from error
