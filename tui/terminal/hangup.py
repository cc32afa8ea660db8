"""Leave in good order when the terminal goes away, with or without a signal.

Textual can block for ever on writing to a terminal that has closed. So this watches from a thread
of its own, and ends the process without the event loop's help.
"""

import os
import select
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_POLL_MILLISECONDS = 200
_LAST_KEYS_SECONDS = 1.0
_GONE = select.POLLHUP | select.POLLERR | select.POLLNVAL


@contextmanager
def exit_on_hangup(leave: Callable[[], None]) -> Iterator[None]:
    signalled, finished = threading.Event(), threading.Event()
    terminal = select.poll()
    terminal.register(sys.stdin, _GONE)

    def watch() -> None:
        while not (terminal.poll(_POLL_MILLISECONDS) or signalled.is_set()):
            if finished.is_set():
                return
        nowhere = os.open(os.devnull, os.O_WRONLY)
        for stream in (1, 2):
            os.dup2(nowhere, stream)
        time.sleep(_LAST_KEYS_SECONDS)  # for the app to keep what was typed just before
        try:
            leave()
        finally:
            os._exit(1)

    before = signal.signal(signal.SIGHUP, lambda *_: signalled.set())
    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        finished.set()
        signal.signal(signal.SIGHUP, before)
