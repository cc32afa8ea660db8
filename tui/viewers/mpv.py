"""Control mpv, which plays a video in real time and with sound."""

import logging
import os
import re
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

from cfgtui.engine.video.display import is_mirrored
from cfgtui.engine.video.index import read_first_frame
from cfgtui.engine.video.video_file import VideoFile
from cfgtui.engine.video.writer import playable_file
from cfgtui.store.errors import UserError
from cfgtui.tui.viewers.position import Position

CONNECTION_ERRORS = (MPVError, OSError)
"""What a command raises once mpv has quit."""
BLOCKS_OUTPUT = "tct"
"""mpv's video output that draws with coloured block characters."""

_OPTIONS = (
    "--idle=yes",
    "--keep-open=always",
    "--pause",
    "--hr-seek=yes",
    "--osd-fractions",
    "--resume-playback=no",
    "--save-position-on-quit=no",
    "--access-references=no",
    # Without this, mpv shows the frames that an edit list hides.
    "--demuxer-lavf-o-add=advanced_editlist=1",
)
_TIMEOUT_SECONDS = 20
_TERMINATE_TIMEOUT_SECONDS = 2
_POLL_SECONDS = 0.005
_EVENT_WAIT_SECONDS = 0.05
# An exact seek stops at the first frame that is at most 5 ms before its target. So the target is
# put this far after the frame's time.
_SEEK_OFFSET_SECONDS = 0.004
# mpv may report a time slightly before the frame's time in the index.
_TIME_TOLERANCE_SECONDS = 0.002
# A seek in the file can land on a key frame just after its target, so it starts this much earlier.
_SEEK_LEAD_SECONDS = 1
# Earlier versions turn a mirrored video by its display matrix, but leave out the flip.
_FIRST_VERSION_THAT_MIRRORS = (0, 41)
_MIRROR_FILTER = "@mirror:lavfi=[vflip]"

# Without a handler, the library's log messages would be printed over the app's screen.
logging.getLogger("mpv-jsonipc").addHandler(logging.NullHandler())


def find_executable() -> str:
    """Return the path of the mpv executable, or raise a UserError that says how to install it."""
    if path := shutil.which("mpv"):
        return path
    raise UserError(
        "mpv is not installed. "
        "Install it with `apt install mpv`, `brew install mpv` or from https://mpv.io."
    )


def has_display() -> bool:
    """Return whether mpv can open a window, under X11 or Wayland."""
    return bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


def choose_terminal_output(renderer: str) -> str:
    """Return mpv's video output of the same name as the renderer, or its blocks if it has none."""
    listing = subprocess.run(
        [find_executable(), "--vo=help"],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    outputs = {line.split()[0] for line in listing.stdout.splitlines() if line.strip()}
    return renderer if renderer in outputs else BLOCKS_OUTPUT


def play_in_terminal(position: Position, video_output: str) -> int | UserError:
    """Play in the terminal until the person quits mpv, and return the frame that they reached.

    An error is returned and not raised, because Textual does not resume after an exception.
    """
    options = [f"--vo={video_output}", "--really-quiet", "--profile=sw-fast"]
    frame = position.frame
    try:
        with closing(Mpv(options, in_terminal=True)) as mpv, suppress(*CONNECTION_ERRORS):
            mpv.go_to(position)
            frame = mpv.wait_for_quit()
    except UserError as error:
        return error
    return frame


class Mpv:
    """One mpv process, controlled over its socket in the frame numbers of the index."""

    def __init__(self, options: Sequence[str], *, in_terminal: bool = False) -> None:
        command = [find_executable(), *_OPTIONS, *options]
        # The socket accepts any command, so it lives in a folder that only this user can enter.
        self._socket_folder = TemporaryDirectory()
        socket_path = Path(self._socket_folder.name, "ipc")
        streams = None if in_terminal else subprocess.DEVNULL
        self._process = subprocess.Popen(
            [*command, f"--input-ipc-server={socket_path}"],
            stdin=streams,
            stdout=streams,
            stderr=streams,
        )
        self._video: VideoFile | None = None
        self._first_frame_time = 0.0
        """The time that mpv reports at frame 0."""
        self._last_known_frame = 0
        self._ipc: Any = None
        self._playback_restarted = threading.Event()
        try:
            self._wait_until(lambda: _accepts_connections(socket_path), "start")
            self._ipc = MPV(start_mpv=False, ipc_socket=str(socket_path))
            self._ipc.bind_event("playback-restart", lambda _: self._playback_restarted.set())
            with suppress(MPVError):  # An mpv that was built without Lua has no such option.
                self.command("set_property", "ytdl", False)
        except BaseException:
            self.close()
            raise

    @property
    def running(self) -> bool:
        """Whether the process is still alive."""
        return self._process.poll() is None

    def command(self, *arguments: object) -> Any:
        """Run one of mpv's input commands, and return its result."""
        return self._ipc.command(*arguments)

    def command_and_wait(self, *arguments: object) -> None:
        """Run a command that loads or seeks, and wait until mpv shows the new frame."""
        self._playback_restarted.clear()
        self.command(*arguments)
        self._wait_until(
            lambda: self._playback_restarted.wait(_EVENT_WAIT_SECONDS), "show the video"
        )

    def pause(self) -> None:
        """Pause at the current frame."""
        self.command("set_property", "pause", True)

    def go_to(self, position: Position) -> None:
        """Show the position's video and frame, at its speed, playing or paused as it says."""
        video = position.video
        self.pause()
        if self._video is not video:
            self._load(video)
        if self.frame() != position.frame:
            frame_time = self._first_frame_time + video.index.time_of(position.frame)
            self.command_and_wait("seek", frame_time + _SEEK_OFFSET_SECONDS, "absolute+exact")
        self.command("set_property", "speed", position.speed)
        self.command("set_property", "pause", not position.playing)

    def frame(self) -> int:
        """Return the number of the frame that mpv shows."""
        self._record_time(self.command("get_property", "time-pos"))
        return self._last_known_frame

    def is_still(self) -> bool:
        """Return whether mpv is paused and has finished seeking."""
        paused = self.command("get_property", "pause")
        seeking = self.command("get_property", "seeking")
        return bool(paused and not seeking)

    def wait_for_quit(self) -> int:
        """Wait until the person quits, and return the frame that they had reached."""
        self._record_time(self.command("get_property", "time-pos"))
        self._ipc.bind_property_observer("time-pos", lambda _, seconds: self._record_time(seconds))
        self._process.wait()
        self._ipc.terminate()  # This first delivers the events that mpv has already sent.
        return self._last_known_frame

    def close(self) -> None:
        """End the process, by force if need be, and remove its socket."""
        self._process.terminate()
        try:
            self._process.wait(_TERMINATE_TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        if self._ipc:
            self._ipc.terminate()
        self._socket_folder.cleanup()

    def _load(self, video: VideoFile) -> None:
        path = playable_file(video)
        needs_flip = not self._mirrors_by_itself() and is_mirrored(read_first_frame(path))
        self.command("change-list", "vf", "add" if needs_flip else "remove", _MIRROR_FILTER)
        self.command_and_wait("loadfile", path.as_uri())
        self._first_frame_time = self.command("get_property", "time-pos")
        self._video = video
        # If timestamps do not identify the frames, mpv too must decode from the very start.
        lead_seconds = _SEEK_LEAD_SECONDS if video.index.seekable else video.index.seconds
        self.command("set_property", "hr-seek-demuxer-offset", lead_seconds)

    def _mirrors_by_itself(self) -> bool:
        version = re.search(r"(\d+)\.(\d+)", self.command("get_property", "mpv-version"))
        return version is None or (int(version[1]), int(version[2])) >= _FIRST_VERSION_THAT_MIRRORS

    def _record_time(self, seconds: float | None) -> None:
        """Update the last known frame. mpv reports no time while it loads or quits."""
        if self._video and seconds is not None:
            elapsed = seconds - self._first_frame_time + _TIME_TOLERANCE_SECONDS
            self._last_known_frame = self._video.index.frame_at(elapsed)

    def _wait_until(self, is_done: Callable[[], bool], action: str) -> None:
        deadline = time.monotonic() + _TIMEOUT_SECONDS
        while not is_done():
            if not self.running or time.monotonic() > deadline:
                raise UserError(f"mpv did not {action}. Run it on the file yourself to see why.")
            time.sleep(_POLL_SECONDS)


def _accepts_connections(socket_path: Path) -> bool:
    """Try to connect, since the socket's file appears a moment before mpv listens on it."""
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(str(socket_path)) == 0
