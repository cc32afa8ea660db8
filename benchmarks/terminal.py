"""A program in a pseudo-terminal, timed from a key to the text that it paints."""

import os
import random
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import pexpect
import psutil


class TimedApp:
    """A Python program that has started, and has painted `first_text`."""

    def __init__(
        self, *arguments: str, first_text: str, environment: Mapping[str, str] | None = None
    ) -> None:
        terminal = {"TERM": "xterm-256color", "COLORTERM": "truecolor"}
        self.started_at = time.perf_counter()
        self._child = pexpect.spawn(
            sys.executable,
            list(arguments),
            dimensions=(36, 120),
            env={**os.environ, **terminal, **(environment or {})},
            maxread=1 << 16,
        )
        self._child.delaybeforesend = self._child.delayafterread = None
        self._pauses = random.Random(0)
        self.wait_for(first_text)
        self.first_paint = time.perf_counter() - self.started_at

    def press(self, key: str) -> float:
        """Send a key, and return the moment. What was painted before no longer counts as seen."""
        self._child.expect(["(?s).+", pexpect.TIMEOUT], timeout=0)
        pressed_at = time.perf_counter()
        self._child.send(key)
        return pressed_at

    def wait_for(self, *texts: str) -> None:
        """Return once all these texts have been painted, in any order."""
        missing = [text.encode() for text in texts]
        while missing:
            del missing[self._child.expect_exact(missing, timeout=300)]

    def has_painted(self, text: str, within_seconds: float) -> bool:
        """Say whether a text is painted within that time."""
        return self._child.expect_exact([text, pexpect.TIMEOUT], timeout=within_seconds) == 0

    def key_to_paint(self, key: str, text: str) -> float:
        """Return the seconds from a key to a text. A pause follows, as when a person reads."""
        pressed_at = self.press(key)
        self.wait_for(text)
        seconds = time.perf_counter() - pressed_at
        self.rest(self._pauses.uniform(0.15, 0.25))
        return seconds

    def key_to_exit(self, key: str) -> float:
        """Return the seconds from a key to the end of the program."""
        pressed_at = self.press(key)
        self._child.expect(pexpect.EOF, timeout=300)
        return time.perf_counter() - pressed_at

    def rest(self, seconds: float) -> None:
        """Wait, while reading what the program paints."""
        self.has_painted("\0never", seconds)

    def peak_mb(self) -> float:
        """Return the most memory that the program has had."""
        status = Path(f"/proc/{self._child.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) / 1024

    def current_mb_with_children(self) -> float:
        """Return the memory of the program and its children now. Shared pages count once."""
        program = psutil.Process(self._child.pid)
        total = 0
        for process in (program, *program.children(recursive=True)):
            with suppress(psutil.Error):
                total += process.memory_full_info().pss
        return total / 2**20

    def close(self) -> None:
        """End the program."""
        self._child.close(force=True)
