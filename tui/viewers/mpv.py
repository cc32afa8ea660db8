"""mpv, for real time and sound: in a window that follows the app, or in the terminal itself."""

import logging
import os
import shutil
import socket
import subprocess
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from python_mpv_jsonipc import MPV, MPVError

from cfgtui.engine.video.reader import VideoFile
from cfgtui.store.errors import UserError
from cfgtui.tui.viewers.position import Position, SeekRequest

HOW_TO_GET = "Install it with `apt install mpv`, `brew install mpv` or from https://mpv.io."

_OPTIONS = (
    *("--idle=yes", "--keep-open=always", "--pause", "--hr-seek=yes", "--osd-fractions"),
    *("--resume-playback=no", "--save-position-on-quit=no", "--ytdl=no", "--access-references=no"),
    "--demuxer-lavf-o-add=advanced_editlist=1",  # or it shows the frames that an edit list hides
)
_PATIENCE_SECONDS = 20
_POLL_SECONDS = 0.05
_INTO_THE_FRAME = 0.004  # a seek stops at the first frame that is at most 5 ms before its target
_LEAD_SECONDS = 1  # a plain seek can land on a key frame just after its target
_GONE = (MPVError, OSError)

logging.getLogger("mpv-jsonipc").addHandler(logging.NullHandler())


def program() -> str:
    if found := shutil.which("mpv"):
        return found
    raise UserError(f"mpv is not installed. {HOW_TO_GET}")


def has_display() -> bool:
    return bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


def terminal_output(renderer: str) -> str:
    """mpv's own form of the app's renderer where this mpv has it, and else its blocks."""
    listing = subprocess.run(
        [program(), "--vo=help"],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    offered = {line.split()[0] for line in listing.stdout.splitlines() if line.split()}
    return renderer if renderer in offered else "tct"


class Mpv:
    """One mpv process, spoken to in the frame numbers of the index."""

    def __init__(self, options: Sequence[str], *, in_terminal: bool = False) -> None:
        command = [program(), *_OPTIONS, *options]
        self._folder = TemporaryDirectory()  # private, as the socket takes any command
        address = Path(self._folder.name, "ipc")
        streams = None if in_terminal else subprocess.DEVNULL
        self._process = subprocess.Popen(
            [*command, f"--input-ipc-server={address}"],
            stdin=streams,
            stdout=streams,
            stderr=streams,
        )
        self.video: VideoFile | None = None
        self._origin = 0.0
        self._frame = 0
        self._ipc: Any = None
        self._restarted = threading.Event()
        try:
            self._until(lambda: _listens(address), "start")
            self._ipc = MPV(start_mpv=False, ipc_socket=str(address))
            self._ipc.bind_event("playback-restart", lambda _: self._restarted.set())
        except BaseException:
            self.close()
            raise

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    def command(self, *words: object) -> Any:
        return self._ipc.command(*words)

    def command_and_wait(self, *words: object) -> None:
        self._restarted.clear()
        self.command(*words)
        self._until(lambda: self._restarted.wait(_POLL_SECONDS), "show the video")

    def go_to(self, position: Position) -> None:
        video = position.video
        self.command("set_property", "pause", True)
        if self.video is not video:
            self.command_and_wait("loadfile", video.path.as_uri())
            self.video, self._origin = video, self.command("get_property", "time-pos")
            # Where timestamps do not find a frame, mpv too must count from the start.
            lead = _LEAD_SECONDS if video.index.seekable else video.index.seconds
            self.command("set_property", "hr-seek-demuxer-offset", lead)
        if self.frame() != position.frame:
            seconds = self._origin + video.index.time_of(position.frame) + _INTO_THE_FRAME
            self.command_and_wait("seek", seconds, "absolute+exact")
        self.command("set_property", "speed", position.speed)
        self.command("set_property", "pause", not position.playing)

    def frame(self) -> int:
        return self._note(self.command("get_property", "time-pos"))

    def last_frame(self) -> int:
        """Wait until the person quits, and return the frame that they had reached."""
        self.frame()
        self._ipc.bind_property_observer("time-pos", lambda _, seconds: self._note(seconds))
        self._process.wait()
        self._ipc.terminate()  # which first hands over what mpv has sent
        return self._frame

    def is_still(self) -> bool:
        paused, seeking = (self.command("get_property", name) for name in ("pause", "seeking"))
        return bool(paused and not seeking)

    def close(self) -> None:
        self._process.terminate()
        try:
            self._process.wait(2)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        if self._ipc:
            self._ipc.terminate()
        self._folder.cleanup()

    def _note(self, seconds: float | None) -> int:
        """mpv has no time while it loads or quits, and the last one then stands."""
        if self.video and seconds is not None:
            self._frame = self.video.index.frame_at(seconds - self._origin + 0.002)
        return self._frame

    def _until(self, done: Callable[[], bool], what: str) -> None:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not done():
            if not self.running or time.monotonic() > deadline:
                raise UserError(f"mpv did not {what}. Run it on the file yourself to see why.")
            time.sleep(0.005)


def _listens(path: Path) -> bool:
    """Its file appears a moment before it takes a connection."""
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(str(path)) == 0


def hand_over(position: Position, output: str) -> int | UserError:
    """Play in the terminal until the person quits mpv, and return the frame that they reached.

    An error is returned, since one raised while the app is suspended would leave it so.
    """
    frame = position.frame
    try:
        options = [f"--vo={output}", "--really-quiet", "--profile=sw-fast"]
        with closing(Mpv(options, in_terminal=True)) as mpv, suppress(*_GONE):
            mpv.go_to(position)
            frame = mpv.last_frame()
    except UserError as error:
        return error
    return frame


class MpvWindow:
    """Follows the app. Where a person pauses or closes it, that position goes back to the app."""

    def __init__(self, ask: Callable[[SeekRequest], None], ended: Callable[[str], None]) -> None:
        program()
        self._ask = ask
        self._ended = ended
        self._wanted: Position | None = None
        self._changed = threading.Event()
        self._closed = False
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def follow(self, position: Position | None) -> None:
        self._wanted = position
        self._changed.set()

    def close(self) -> None:
        self._closed = True
        self._changed.set()
        self._thread.join(3)

    def _run(self) -> None:
        problem = ""
        try:
            with closing(Mpv(["--no-terminal", "--force-window=yes", "--title=cfgtui"])) as mpv:
                self._keep_together(mpv)
        except UserError as error:
            problem = str(error)
        if not self._closed:
            self._ended(problem)

    def _keep_together(self, mpv: Mpv) -> None:
        sent: Position | None = None
        seen = agreed = 0
        with suppress(*_GONE):
            while mpv.running and not self._closed:
                self._changed.wait(_POLL_SECONDS)
                self._changed.clear()
                if (wanted := self._wanted) is None:
                    if sent and sent.playing:
                        mpv.command("set_property", "pause", True)
                    sent = None
                elif sent is None or _must_be_told(sent, wanted):
                    mpv.go_to(sent := wanted)
                    seen = agreed = mpv.frame()
                else:
                    sent, still, seen = wanted, mpv.is_still(), mpv.frame()
                    if still and (seen != agreed or wanted.playing) and not self._changed.is_set():
                        self._ask(SeekRequest(wanted.video, agreed := seen))
        if sent and seen != agreed and not self._closed:
            self._ask(SeekRequest(sent.video, seen))


def _must_be_told(sent: Position, wanted: Position) -> bool:
    """While both play, each keeps its own time, until the app's goes back."""
    if wanted.video is not sent.video or (wanted.playing, wanted.speed) != (
        sent.playing,
        sent.speed,
    ):
        return True
    return wanted.frame < sent.frame if wanted.playing else wanted.frame != sent.frame
