"""The app in a pseudo-terminal, seen from the far end of a link with a rate and a delay."""

import math
import os
import re
import select
import sys
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pexpect
import psutil

from cfgtui.tui.terminal.flow_control import REPLY, REQUEST

_TOKEN = re.compile(rb"\x1b\[5n|( |\xe2\x96\xb6) +(\d+)/\d+ +[\d.]+ s")
_PACKET = 1400


@dataclass(frozen=True)
class Picture:
    arrived: float
    size: int


class Remote:
    """It takes the app's output at once, as sshd does, and delivers it at the link's pace."""

    def __init__(
        self, folder: Path, renderer: str, rate: float = math.inf, delay: float = 0
    ) -> None:
        self.began = time.perf_counter()
        environment = {
            "TERM": "xterm-256color",
            "COLORTERM": "truecolor",
            "CFGTUI_RENDERER": renderer,
        }
        self._child = pexpect.spawn(
            sys.executable,
            ["-m", "cfgtui.tui", "annotate", "--project", str(folder)],
            dimensions=(36, 120),
            env={k: v for k, v in os.environ.items() if k != "TMUX"} | environment,
        )
        self.process = psutil.Process(self._child.pid)
        self._rate, self._delay, self._free = rate, delay, 0.0
        self._down: deque[tuple[float, bytes]] = deque()
        self._up: deque[tuple[float, bytes]] = deque()
        self._unread = b""
        self.pictures: list[Picture] = []
        self.frame: int | None = None
        self.playing = False
        """Both as the timeline says at the far end."""
        self.until(lambda: self.frame is not None)
        self.opened = time.perf_counter() - self.began
        self.rest(3)

    def send(self, keys: str) -> None:
        self._up.append((time.perf_counter() + self._delay, keys.encode()))

    def key_to_picture(self, keys: str) -> float:
        began, count = time.perf_counter(), len(self.pictures)
        self.send(keys)
        self.until(lambda: len(self.pictures) > count)
        return self.pictures[count].arrived - began

    def rest(self, seconds: float) -> None:
        end = time.perf_counter() + seconds
        self.until(lambda: time.perf_counter() >= end)

    def until(self, done: Callable[[], object]) -> None:
        deadline, line = time.perf_counter() + 120, self._child.child_fd
        while not done():
            now = time.perf_counter()
            if now > deadline:
                raise TimeoutError("The app never got there.")
            while self._up and self._up[0][0] <= now:
                os.write(line, self._up.popleft()[1])
            due = [queue[0][0] - now for queue in (self._up, self._down) if queue]
            if select.select([line], [], [], max(0, min([0.02, *due])))[0]:
                self._carry(os.read(line, 1 << 16))
            while self._down and self._down[0][0] <= time.perf_counter():
                self._receive(self._down.popleft()[1])

    def close(self) -> None:
        self._child.close(force=True)

    def _carry(self, data: bytes) -> None:
        step = _PACKET if math.isfinite(self._rate) else len(data)
        for packet in (data[at : at + step] for at in range(0, len(data), step)):
            self._free = max(self._free, time.perf_counter()) + len(packet) / self._rate
            self._down.append((self._free + self._delay, packet))

    def _receive(self, data: bytes) -> None:
        start, self._unread, end = max(0, len(self._unread) - 40), self._unread + data, 0
        for token in _TOKEN.finditer(self._unread, start):
            if token[0] == REQUEST.encode():
                self.pictures.append(Picture(time.perf_counter(), token.end() - end))
                self.send(REPLY)
            else:
                self.playing, self.frame = token[1] != b" ", int(token[2])
            end = token.end()
        self._unread = self._unread[end:]
