"""Run the app in a pseudo-terminal, behind a simulated network link like that of an SSH session."""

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
from typing import NamedTuple

import pexpect
import psutil

from cfgtui.tui.terminal.flow_control import STATUS_REPLY, STATUS_REQUEST

# This matches the status request that follows each picture, or the timeline's "▶ 12/300  0.4 s".
_MARKER = re.compile(rb"\x1b\[5n|(?P<play_sign> |\xe2\x96\xb6) +(?P<frame>\d+)/\d+ +[\d.]+ s")
_MAX_MARKER_BYTES = 40
_AT_FULL_SIZE = (
    "-c",
    "from cfgtui.tui import commands; from cfgtui.tui.terminal import flow_control; "
    "flow_control._SCALES = (1.0,); commands.main()",
)
_PACKET_BYTES = 1400
_POLL_SECONDS = 0.02
_TIMEOUT_SECONDS = 120


@dataclass(frozen=True)
class Link:
    """A network link. The rate limits the app's output, and the delay applies in each direction."""

    bytes_per_second: float
    delay_seconds: float


LOCAL_LINK = Link(bytes_per_second=math.inf, delay_seconds=0)


@dataclass(frozen=True)
class Picture:
    """A video frame that has reached the user's terminal."""

    arrived_at: float
    size_bytes: int


class _Packet(NamedTuple):
    arrives_at: float
    data: bytes


class RemoteApp:
    """The annotate screen, as a user at the other end of a link sees it.

    The app's output is read at once, as sshd does, and is then delivered at the link's rate. Data
    moves only during `wait_until` and `rest`. `frame` and `playing` are what the timeline shows at
    the user's end.
    """

    def __init__(self, folder: Path, renderer: str, link: Link, *, full_size: bool = False) -> None:
        """With `full_size`, the app may not shrink its pictures to suit the link."""
        started_at = time.perf_counter()
        environment = os.environ | {
            "TERM": "xterm-256color",
            "COLORTERM": "truecolor",
            "CFGTUI_RENDERER": renderer,
        }
        environment.pop("TMUX", None)
        self._child = pexpect.spawn(
            sys.executable,
            [
                *(_AT_FULL_SIZE if full_size else ("-m", "cfgtui.tui")),
                "annotate",
                "--project",
                str(folder),
            ],
            dimensions=(36, 120),
            env=environment,
        )
        self.process = psutil.Process(self._child.pid)
        self._link = link
        self._link_free_at = 0.0
        self._to_user: deque[_Packet] = deque()
        self._to_app: deque[_Packet] = deque()
        self._unparsed = b""
        self.pictures: list[Picture] = []
        self.frame: int | None = None
        self.playing = False
        self.wait_until(lambda: self.frame is not None)
        self.seconds_to_open = time.perf_counter() - started_at
        self.rest(3)

    def send(self, keys: str) -> None:
        """Type keys, which reach the app after the link's delay."""
        self._to_app.append(_Packet(time.perf_counter() + self._link.delay_seconds, keys.encode()))

    def key_to_picture(self, keys: str) -> float:
        """Type keys, and return the seconds until the next picture has arrived."""
        pressed_at = time.perf_counter()
        earlier_pictures = len(self.pictures)
        self.send(keys)
        self.wait_until(lambda: len(self.pictures) > earlier_pictures)
        return self.pictures[earlier_pictures].arrived_at - pressed_at

    def rest(self, seconds: float) -> None:
        """Wait, while the link goes on moving data."""
        end = time.perf_counter() + seconds
        self.wait_until(lambda: time.perf_counter() >= end)

    def wait_until(self, is_done: Callable[[], bool]) -> None:
        """Move data both ways until `is_done` returns True."""
        deadline = time.perf_counter() + _TIMEOUT_SECONDS
        terminal = self._child.child_fd
        while not is_done():
            now = time.perf_counter()
            if now > deadline:
                raise TimeoutError("The app never got there.")
            while self._to_app and self._to_app[0].arrives_at <= now:
                os.write(terminal, self._to_app.popleft().data)
            readable, _, _ = select.select([terminal], [], [], self._seconds_to_next_packet(now))
            if readable:
                self._transmit(os.read(terminal, 1 << 16))
            while self._to_user and self._to_user[0].arrives_at <= time.perf_counter():
                self._receive(self._to_user.popleft().data)

    def cpu_seconds(self) -> float:
        """Return the processor time that the app has used so far."""
        times = self.process.cpu_times()
        return times.user + times.system

    def close(self) -> None:
        """End the app."""
        self._child.close(force=True)

    def _seconds_to_next_packet(self, now: float) -> float:
        """Return the time until a packet arrives at either end, up to the polling interval."""
        waits = [queue[0].arrives_at - now for queue in (self._to_app, self._to_user) if queue]
        return max(0, min([_POLL_SECONDS, *waits]))

    def _transmit(self, output: bytes) -> None:
        """Put the app's output on the link, in packets that queue behind each other."""
        rate = self._link.bytes_per_second
        packet_size = _PACKET_BYTES if math.isfinite(rate) else len(output)
        for start in range(0, len(output), packet_size):
            data = output[start : start + packet_size]
            self._link_free_at = max(self._link_free_at, time.perf_counter()) + len(data) / rate
            self._to_user.append(_Packet(self._link_free_at + self._link.delay_seconds, data))

    def _receive(self, data: bytes) -> None:
        """Act as the user's terminal: acknowledge each picture, and read the timeline."""
        # The earlier bytes were searched already, but a marker may have begun in the last few.
        search_from = max(0, len(self._unparsed) - _MAX_MARKER_BYTES)
        self._unparsed += data
        parsed_to = 0
        for marker in _MARKER.finditer(self._unparsed, search_from):
            if marker[0] == STATUS_REQUEST.encode():
                self.pictures.append(Picture(time.perf_counter(), marker.end() - parsed_to))
                self.send(STATUS_REPLY)
            else:
                self.playing = marker["play_sign"] != b" "
                self.frame = int(marker["frame"])
            parsed_to = marker.end()
        self._unparsed = self._unparsed[parsed_to:]
