"""A one-page viewer on loopback, for full quality and sound through `ssh -L`.

Every address begins with a random token, and the only file served is the video that the app shows.
These routes follow the token:

    GET   (nothing)            the page
    GET   state/VERSION        the player's state, once it differs from that version
    GET   FINGERPRINT/video    the video file
    GET   FINGERPRINT/frame/N  a frame as a JPEG
    POST  FINGERPRINT/seek/N   pause the app at a frame
    POST  FINGERPRINT/play/N   play from a frame
"""

import io
import json
import mimetypes
import os
import pwd
import re
import secrets
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from cfgtui.engine.video.reader import FrameReader, open_reader
from cfgtui.engine.video.video_file import VideoFile
from cfgtui.engine.video.writer import playable_file
from cfgtui.store.errors import UserError
from cfgtui.tui.viewers.position import Position, SeekRequest

_PAGE = Path(__file__).with_name("browser.html")
_FIRST_PORT = 8700
_PORT_COUNT = 1000
_ANY_FREE_PORT = 0
_DEFAULT_SSH_PORT = "22"
_LONG_POLL_SECONDS = 20
_JPEG_QUALITY = 92
_SECURITY_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": (
        "default-src 'self'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; "
        "frame-ancestors 'none'"
    ),
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class BrowserViewer:
    """Runs a web server whose page mirrors the app's player."""

    def __init__(self, request_seek: Callable[[SeekRequest], None]) -> None:
        self.token = secrets.token_urlsafe(12)
        self.request_seek = request_seek
        self.position: Position | None = None
        self._version = 0
        self._changed = threading.Condition()
        self._reader_lock = threading.Lock()
        self._reader: FrameReader | None = None
        self._reader_video: VideoFile | None = None
        # A user gets the same port whenever it is free, so one line in ~/.ssh/config is enough.
        try:
            self._server = _Server(self, _FIRST_PORT + os.getuid() % _PORT_COUNT)
        except OSError:
            self._server = _Server(self, _ANY_FREE_PORT)
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    @property
    def url(self) -> str:
        """The address of the page, including the token."""
        return f"http://127.0.0.1:{self._server.server_port}/{self.token}/"

    @property
    def tunnel_command(self) -> str:
        """The ssh command that makes the URL work on a person's own computer."""
        port = self._server.server_port
        command = f"ssh -N -L {port}:127.0.0.1:{port}"
        host = socket.gethostname()
        match os.environ.get("SSH_CONNECTION", "").split():
            case [_client_address, _client_port, server_address, ssh_port]:
                host = server_address
                if ssh_port != _DEFAULT_SSH_PORT:
                    command += f" -p {ssh_port}"
        return f"{command} {_account_name()}@{host}"

    def follow(self, position: Position | None) -> None:
        """Publish a new position, which answers the page's waiting request for the state."""
        with self._changed:
            self.position = position
            self._version += 1
            self._changed.notify_all()

    def close(self) -> None:
        """Stop the server."""
        self.follow(None)
        self._server.shutdown()
        self._server.server_close()
        with self._reader_lock:
            if self._reader:
                self._reader.close()

    def wait_for_state(self, known_version: int) -> dict[str, object]:
        """Return the state for the page, once it differs from that version or after a timeout."""
        with self._changed:
            self._changed.wait_for(lambda: self._version != known_version, _LONG_POLL_SECONDS)
            position = self.position
            version = self._version
        if position is None:
            return {"version": version, "video": None}
        return {
            "version": version,
            "video": position.video.fingerprint,
            "name": position.video.name or position.video.path.name,
            "frame": position.frame,
            "first": position.frames[0],
            "last": position.frames[-1],
            "seconds": position.video.index.time_of(position.frame),
            "playing": position.playing,
            "speed": position.speed,
        }

    def read_jpeg(self, video: VideoFile, number: int) -> bytes:
        """Decode a frame at the source's full size, and return it as a JPEG."""
        jpeg = io.BytesIO()
        with self._reader_lock:
            if self._reader is None or self._reader_video is not video:
                if self._reader:
                    self._reader.close()
                self._reader = open_reader(video, (video.index.width, video.index.height))
                self._reader_video = video
            self._reader.read(number).save(jpeg, "JPEG", quality=_JPEG_QUALITY)
        return jpeg.getvalue()


def _account_name() -> str:
    """Return the name of the account that runs the app, which $USER may not be."""
    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:  # In a container, the account may have no name.
        return f"uid{os.getuid()}"


class _Server(ThreadingHTTPServer):
    def __init__(self, viewer: BrowserViewer, port: int) -> None:
        self.viewer = viewer
        super().__init__(("127.0.0.1", port), _Handler)

    def handle_error(self, request: Any, client_address: Any) -> None:
        """Print nothing. Browsers often drop requests, and a traceback would spoil the screen."""


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    timeout = 60

    def do_GET(self) -> None:
        """Serve the page, the state, the video or a frame."""
        route = self._route()
        if route is None:
            self._send_error()
        elif route == "":
            self._send_body(_PAGE.read_bytes(), "text/html; charset=utf-8")
        elif match := re.fullmatch(r"state/(-?\d{1,12})", route):
            state = self.server.viewer.wait_for_state(int(match[1]))
            self._send_body(json.dumps(state).encode(), "application/json")
        elif video := self._current_video():
            self._send_video_or_frame(route, video)
        else:
            self._send_error()

    def do_POST(self) -> None:
        """Ask the app to pause at a frame, or to play from it."""
        route = self._route()
        video = self._current_video()
        if route and video:
            for action in ("seek", "play"):
                number = _parse_frame_route(route, video, action)
                if number is not None:
                    request = SeekRequest(video, number, playing=action == "play")
                    self.server.viewer.request_seek(request)
                    self._send_body(b"", "text/plain")
                    return
        self._send_error()

    def log_message(self, format: str, *args: Any) -> None:
        """Print nothing, because the app is using the terminal."""

    def _route(self) -> str | None:
        """Return the part of the path after the token, or None if the token is missing or wrong."""
        token, slash, route = self.path.removeprefix("/").partition("/")
        authorised = secrets.compare_digest(token.encode(), self.server.viewer.token.encode())
        return route if authorised and slash else None

    def _current_video(self) -> VideoFile | None:
        position = self.server.viewer.position
        return position.video if position else None

    def _send_video_or_frame(self, route: str, video: VideoFile) -> None:
        frame_number = _parse_frame_route(route, video, "frame")
        if frame_number is not None:
            self._send_frame(video, frame_number)
        elif route == f"{video.fingerprint}/video":
            self._send_video(playable_file(video))
        else:
            self._send_error()

    def _send_frame(self, video: VideoFile, number: int) -> None:
        try:
            self._send_body(self.server.viewer.read_jpeg(video, number), "image/jpeg")
        except UserError:
            self._send_error()

    def _send_video(self, path: Path) -> None:
        """Send the file, or the range of it that the browser asks for in order to seek."""
        content_type = mimetypes.guess_type(path)[0] or ""
        if not content_type.startswith("video/"):
            content_type = "video/mp4"
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            byte_range = _parse_byte_range(self.headers.get("Range", ""), size)
            headers = {"Accept-Ranges": "bytes"}
            if byte_range is None:
                status = HTTPStatus.OK
                byte_range = range(size)
            elif len(byte_range) == 0:
                self._send_error(HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE)
                return
            else:
                status = HTTPStatus.PARTIAL_CONTENT
                headers["Content-Range"] = f"bytes {byte_range[0]}-{byte_range[-1]}/{size}"
            self._send_headers(status, content_type, len(byte_range), headers)
            with suppress(ConnectionError):
                self.connection.sendfile(file, byte_range.start, len(byte_range))

    def _send_body(self, body: bytes, content_type: str) -> None:
        self._send_headers(HTTPStatus.OK, content_type, len(body), {})
        self.wfile.write(body)

    def _send_error(self, status: HTTPStatus = HTTPStatus.NOT_FOUND) -> None:
        self._send_headers(status, "text/plain", 0, {})

    def _send_headers(
        self, status: HTTPStatus, content_type: str, length: int, extra_headers: dict[str, str]
    ) -> None:
        self.send_response(status)
        headers = {"Content-Type": content_type, "Content-Length": str(length)}
        for name, value in (headers | _SECURITY_HEADERS | extra_headers).items():
            self.send_header(name, value)
        self.end_headers()


def _parse_frame_route(route: str, video: VideoFile, action: str) -> int | None:
    """Return N if the route is FINGERPRINT/ACTION/N for this video, and it has such a frame."""
    match = re.fullmatch(rf"{video.fingerprint}/{action}/(\d{{1,9}})", route)
    if match and int(match[1]) < len(video.index):
        return int(match[1])
    return None


def _parse_byte_range(header: str, size: int) -> range | None:
    """Return the bytes of a file that a Range header asks for, or None if it names no range."""
    match = re.fullmatch(r"bytes=(\d{0,18})-(\d{0,18})", header)
    if match is None:
        return None
    first, last = match.groups()
    if not first:  # "bytes=-5" means the last five bytes.
        return range(max(0, size - int(last or 0)), size)
    return range(int(first), min(size, int(last or size) + 1))
