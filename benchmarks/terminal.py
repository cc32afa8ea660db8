"""A program in a pseudo-terminal, timed from a key to the text that it paints."""

import os
import random
import sys
import time
from contextlib import suppress
from pathlib import Path

import pexpect


class Timed:
    def __init__(self, *arguments: str, first: str) -> None:
        environment = os.environ | {"TERM": "xterm-256color", "COLORTERM": "truecolor"}
        began = time.perf_counter()
        self._child = pexpect.spawn(
            sys.executable, list(arguments), dimensions=(36, 120), env=environment, maxread=1 << 16
        )
        self._child.delaybeforesend = self._child.delayafterread = None
        self._pauses = random.Random(0)
        self._child.expect_exact(first, timeout=120)
        self.first_paint = time.perf_counter() - began
        self.rest(2)

    def press(self, key: str) -> float:
        """Gives the moment of the press. What was painted before it no longer counts as seen."""
        self._child.expect(["(?s).+", pexpect.TIMEOUT], timeout=0)
        pressed = time.perf_counter()
        self._child.send(key)
        return pressed

    def sees(self, text: str) -> None:
        if text:
            self._child.expect_exact(text, timeout=300)

    def peak_mb(self) -> float:
        status = Path(f"/proc/{self._child.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) / 1024

    def key_to_paint(self, key: str, text: str) -> float:
        """In seconds. A pause follows, as it does when a person reads."""
        began = self.press(key)
        self.sees(text)
        taken = time.perf_counter() - began
        self.rest(self._pauses.uniform(0.15, 0.25))
        return taken

    def rest(self, seconds: float) -> None:
        with suppress(pexpect.TIMEOUT):
            self._child.expect_exact("\0never", timeout=seconds)

    def close(self) -> None:
        self._child.close(force=True)
