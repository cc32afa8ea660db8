"""Install the extra for local models while the demo is open, and then start its live run."""

import importlib
import importlib.metadata
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from textwrap import shorten

_EXTRA_MARKER = "extra == 'local'"
_LINE_WIDTH = 90


def pip_command() -> list[str]:
    """Return the command that adds the extra's packages, and leaves cfgtui itself alone."""
    requirements = (text.partition(";") for text in importlib.metadata.requires("cfgtui") or ())
    packages = [name.strip() for name, _, marker in requirements if marker.strip() == _EXTRA_MARKER]
    options = ["--no-compile", "--no-input", "--disable-pip-version-check"]
    return [sys.executable, "-m", "pip", "install", *options, *packages]


class LocalInstall:
    """A pip that runs in the background until it ends or is closed."""

    def __init__(self, when_done: Callable[[], str]) -> None:
        """`when_done` is called in another thread, and returns what to tell the user then."""
        self._started_at = time.monotonic()
        self._last_line = ""
        self._outcome: str | None = None
        self._pip = subprocess.Popen(
            pip_command(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self._follower = threading.Thread(target=self._follow, args=[when_done])
        self._follower.start()

    def status(self) -> str:
        """Say how far the install has come, or how it ended."""
        minutes, seconds = divmod(int(time.monotonic() - self._started_at), 60)
        return self._outcome or (
            f"Installing PyTorch for a live run, which takes some minutes and 6 GB "
            f"({minutes}:{seconds:02} so far). {self._last_line}"
        )

    def close(self) -> None:
        """Interrupt pip, which the next install takes up again."""
        self._pip.send_signal(signal.SIGINT)
        self._follower.join()

    def _follow(self, when_done: Callable[[], str]) -> None:
        assert self._pip.stdout
        with self._pip:
            for line in self._pip.stdout:
                self._last_line = shorten(line, _LINE_WIDTH, placeholder=" …") or self._last_line
        if self._pip.returncode:
            self._outcome = f"There is no live run, as pip failed. {self._last_line}"
        else:
            importlib.invalidate_caches()
            self._outcome = when_done()
