"""An mpv window that stays in step with the app's player."""

import threading
from collections.abc import Callable
from contextlib import closing, suppress

from cfgtui.store.errors import UserError
from cfgtui.tui.viewers.mpv import CONNECTION_ERRORS, Mpv, find_executable
from cfgtui.tui.viewers.position import Position, SeekRequest

_OPTIONS = ("--no-terminal", "--force-window=yes", "--title=cfgtui")
_POLL_SECONDS = 0.05
_CLOSE_TIMEOUT_SECONDS = 3


class MpvWindow:
    """Follows the app. When a person pauses or closes the window, the app moves to its frame.

    Both callbacks run on the window's own thread. `on_exit` is called if mpv ends without `close`,
    with an error message, or with "" if the person quit.
    """

    def __init__(
        self, request_seek: Callable[[SeekRequest], None], on_exit: Callable[[str], None]
    ) -> None:
        find_executable()  # If mpv is missing, the caller gets the error.
        self._request_seek = request_seek
        self._on_exit = on_exit
        self._app_position: Position | None = None
        self._changed = threading.Event()
        self._closed = False
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def follow(self, position: Position | None) -> None:
        """Hand the app's position to the window's thread."""
        self._app_position = position
        self._changed.set()

    def close(self) -> None:
        """Close the window, and wait briefly for mpv to end."""
        self._closed = True
        self._changed.set()
        self._thread.join(_CLOSE_TIMEOUT_SECONDS)

    def _run(self) -> None:
        error_message = ""
        try:
            with closing(Mpv(_OPTIONS)) as mpv:
                self._synchronise(mpv)
        except UserError as error:
            error_message = str(error)
        if not self._closed:
            self._on_exit(error_message)

    def _synchronise(self, mpv: Mpv) -> None:
        """Send the app's moves to mpv, and mpv's moves to the app, until either one closes."""
        previous: Position | None = None
        mpv_frame = 0
        synced_frame = 0  # The last frame at which the app and mpv were known to agree.
        with suppress(*CONNECTION_ERRORS):
            while mpv.running and not self._closed:
                self._changed.wait(_POLL_SECONDS)
                self._changed.clear()
                position = self._app_position
                if position is None:
                    if previous and previous.playing:
                        mpv.pause()
                    previous = None
                elif previous is None or _needs_update(previous, position):
                    previous = position
                    mpv.go_to(position)
                    mpv_frame = synced_frame = mpv.frame()
                else:
                    previous = position
                    still = mpv.is_still()
                    mpv_frame = mpv.frame()
                    moved_or_paused = still and (mpv_frame != synced_frame or position.playing)
                    # If the app has moved in the meantime, its move wins.
                    if moved_or_paused and not self._changed.is_set():
                        synced_frame = mpv_frame
                        self._request_seek(SeekRequest(position.video, mpv_frame))
        if previous and mpv_frame != synced_frame and not self._closed:
            self._request_seek(SeekRequest(previous.video, mpv_frame))


def _needs_update(previous: Position, current: Position) -> bool:
    """Return whether mpv must be told of this change in the app's position.

    While both play, each keeps its own time, unless the app jumps back, as it does in a loop.
    """
    if (
        current.video is not previous.video
        or current.playing != previous.playing
        or current.speed != previous.speed
    ):
        return True
    if current.playing:
        return current.frame < previous.frame
    return current.frame != previous.frame
