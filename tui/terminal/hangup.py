"""Exit cleanly when the terminal goes away, with or without a signal.

Textual can block for ever on writing to a terminal that has closed. So a separate thread watches
the terminal, and ends the process without the event loop's help.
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
_GRACE_SECONDS = 1.0  # This gives the app time to save what was typed just before.
_HANGUP_EVENTS = select.POLLHUP | select.POLLERR | select.POLLNVAL
_STDOUT, _STDERR = 1, 2


@contextmanager
def exit_on_hangup(clean_up: Callable[[], None]) -> Iterator[None]:
    """Within the block, answer a closed terminal or SIGHUP by calling `clean_up` and exiting."""
    signalled = threading.Event()
    block_ended = threading.Event()
    terminal = select.poll()
    terminal.register(sys.stdin, _HANGUP_EVENTS)

    def watch_terminal() -> None:
        while not (terminal.poll(_POLL_MILLISECONDS) or signalled.is_set()):
            if block_ended.is_set():
                return
        # Further output is discarded, so that writing it can neither fail nor block.
        null_device = os.open(os.devnull, os.O_WRONLY)
        os.dup2(null_device, _STDOUT)
        os.dup2(null_device, _STDERR)
        time.sleep(_GRACE_SECONDS)
        try:
            clean_up()
        finally:
            os._exit(1)

    previous_handler = signal.signal(signal.SIGHUP, lambda *_: signalled.set())
    threading.Thread(target=watch_terminal, daemon=True).start()
    try:
        yield
    finally:
        block_ended.set()
        signal.signal(signal.SIGHUP, previous_handler)
