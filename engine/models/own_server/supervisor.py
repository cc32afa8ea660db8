"""A small process that runs a server, and ends it with all its children once the engine is gone.

The engine holds the other end of this process's standard input, and the system closes that however
the engine ends, even by `kill -9`. The first line of the input says what to run. The exit status
is the server's, as a shell would give it.

This file is run as a script, and imports nothing of cfgtui so that it starts at once.
"""

import ctypes
import fcntl
import json
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import IO

import psutil

_POLL_SECONDS = 0.05
_KILL_SECONDS = 30  # for the system to free what killed processes held
_CANNOT_RUN = 127
_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36


def main() -> int:
    """Run the server until it exits or is no longer wanted, and return its exit status."""
    order = json.loads(sys.stdin.readline())
    unwanted = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: unwanted.set())
    threading.Thread(target=_set_at_end_of_input, args=(unwanted,), daemon=True).start()
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)  # orphans become our children, and so are still found

    with Path(order["lock_file"]).open("a") as lock_file:
        # The project's last server may still be giving up the GPU, as after a crash of the engine.
        while not _try_lock(lock_file):
            if unwanted.wait(_POLL_SECONDS):
                return 0
        try:
            server = subprocess.Popen(
                order["arguments"],
                cwd=order["folder"],
                env=order["environment"],
                stdin=subprocess.DEVNULL,
                preexec_fn=lambda: _prctl(_PR_SET_PDEATHSIG, signal.SIGTERM),
            )
        except OSError as error:
            print(f"Cannot run it: {error.strerror}: {error.filename}")
            return _CANNOT_RUN
        while server.poll() is None and not unwanted.is_set():
            time.sleep(_POLL_SECONDS)
        _end_all_processes(order["grace_seconds"])
        status = server.poll() or 0
    return status if status >= 0 else 128 - status


def _set_at_end_of_input(event: threading.Event) -> None:
    while os.read(sys.stdin.fileno(), 1):
        pass
    event.set()


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, ctypes.c_ulong(value), 0, 0, 0)


def _try_lock(file: IO[str]) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    except OSError:
        return True  # some network file systems have no locks
    return True


def _end_all_processes(grace_seconds: float) -> None:
    """Ask the server and its children to end, and kill those that are left after a while."""
    kill_at = time.monotonic() + grace_seconds
    _send(signal.SIGTERM, _server_processes())
    while (processes := _server_processes()) and time.monotonic() < kill_at + _KILL_SECONDS:
        if time.monotonic() > kill_at:
            _send(signal.SIGKILL, processes)
        time.sleep(_POLL_SECONDS)


def _server_processes() -> list[psutil.Process]:
    """Our descendants that have not ended."""
    processes = []
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            # A process shows as a zombie while its other threads still hold its memory.
            if process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1:
                processes.append(process)
    return processes


def _send(signal_number: int, processes: list[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.send_signal(signal_number)


if __name__ == "__main__":
    sys.exit(main())
