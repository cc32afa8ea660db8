"""A one-page viewer on loopback, for full quality and sound through `ssh -L`.

Every address begins with a random token, and the only file served is the video that the app shows.
"""

import io
import json
import mimetypes
import os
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

from cfgtui.engine.video.reader import FrameReader, VideoFile
from cfgtui.store.errors import UserError
from cfgtui.store.permissions import unix_account
from cfgtui.tui.viewers.position import Position, SeekRequest

_PAGE = Path(__file__).with_name("browser.html")
_FIRST_PORT = 8700
_WAIT_SECONDS = 20
_POLICY = (
    "default-src 'self'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; "
    "frame-ancestors 'none'"
)


class BrowserViewer:
    def __init__(self, ask: Callable[[SeekRequest], None]) -> None:
        self.token = secrets.token_urlsafe(12)
        self.ask = ask
        self.position: Position | None = None
        self._version = 0
        self._changed = threading.Condition()
        self._decoding = threading.Lock()
        self._reader: tuple[VideoFile, FrameReader] | None = None
        try:  # the same port each day, so that one line in ~/.ssh/config serves
            self._server = _Server(self, _FIRST_PORT + os.getuid() % 1000)
        except OSError:
            self._server = _Server(self, 0)
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self._server.server_port}/{self.token}/"

    @property
    def tunnel(self) -> str:
        """The command that makes the URL work on a person's own computer."""
        port, host, options = self._server.server_port, socket.gethostname(), ""
        if len(came_by := os.environ.get("SSH_CONNECTION", "").split()) == 4:
            host, options = came_by[2], f" -p {came_by[3]}" * (came_by[3] != "22")
        return f"ssh -N -L {port}:127.0.0.1:{port}{options} {unix_account()}@{host}"

    def follow(self, position: Position | None) -> None:
        with self._changed:
            self.position, self._version = position, self._version + 1
            self._changed.notify_all()

    def close(self) -> None:
        self.follow(None)
        self._server.shutdown()
        self._server.server_close()
        with self._decoding:
            if self._reader:
                self._reader[1].close()

    def state_after(self, version: int) -> dict[str, object]:
        """Waits a while for one that the page has not seen."""
        with self._changed:
            self._changed.wait_for(lambda: self._version != version, _WAIT_SECONDS)
            position, state = self.position, {"version": self._version}
        if position is None:
            return {**state, "video": None}
        return {
            **state,
            "video": position.video.fingerprint,
            "name": position.video.path.name,
            "frame": position.frame,
            "first": position.frames[0],
            "last": position.frames[-1],
            "seconds": position.video.index.time_of(position.frame),
            "playing": position.playing,
            "speed": position.speed,
        }

    def jpeg_of(self, video: VideoFile, number: int) -> bytes:
        with self._decoding:
            if self._reader is None or self._reader[0] is not video:
                if self._reader:
                    self._reader[1].close()
                self._reader = (video, FrameReader(video, (video.index.width, video.index.height)))
            self._reader[1].read(number).save(jpeg := io.BytesIO(), "JPEG", quality=92)
        return jpeg.getvalue()


class _Server(ThreadingHTTPServer):
    def __init__(self, viewer: BrowserViewer, port: int) -> None:
        self.viewer = viewer
        super().__init__(("127.0.0.1", port), _Handler)

    def handle_error(self, request: Any, client_address: Any) -> None:
        """Browsers drop requests all the time, and a traceback would land on the app's screen."""


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    timeout = 60

    def do_GET(self) -> None:
        viewer, route = self.server.viewer, self._route()
        if route == "":
            self._send(_PAGE.read_bytes(), "text/html; charset=utf-8")
        elif match := re.fullmatch(r"state/(-?\d{1,12})", route or ""):
            self._send(json.dumps(viewer.state_after(int(match[1]))).encode(), "application/json")
        elif (video := self._video_in(route, r"video")) is not None:
            self._send_file(video[0].path)
        elif (frame := self._video_in(route, r"frame/(\d{1,9})")) is not None:
            try:
                self._send(viewer.jpeg_of(*frame), "image/jpeg")
            except UserError:
                self._refuse()
        else:
            self._refuse()

    def do_POST(self) -> None:
        route = self._route()
        if found := self._video_in(route, r"(?:play|seek)/(\d{1,9})"):
            self.server.viewer.ask(SeekRequest(*found, playing="/play/" in (route or "")))
            self._send(b"", "text/plain")
        else:
            self._refuse()

    def log_message(self, format: str, *args: Any) -> None:
        """The app has the terminal."""

    def _route(self) -> str | None:
        """What follows the token. None if that is missing or wrong."""
        token, slash, route = self.path.removeprefix("/").partition("/")
        right = secrets.compare_digest(token.encode(), self.server.viewer.token.encode())
        return route if right and slash else None

    def _video_in(self, route: str | None, rest: str) -> tuple[VideoFile, int] | None:
        """The app's video and one of its frames, if the route names them."""
        position = self.server.viewer.position
        if position and (
            match := re.fullmatch(f"{position.video.fingerprint}/{rest}", route or "")
        ):
            number = int(match[1]) if match.groups() else 0
            return (position.video, number) if number < len(position.video.index) else None
        return None

    def _send_file(self, path: Path) -> None:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            status, start, end = HTTPStatus.OK, 0, size
            headers = {"Accept-Ranges": "bytes"}
            if asked := re.fullmatch(r"bytes=(\d{0,18})-(\d{0,18})", self.headers.get("Range", "")):
                if asked[1]:
                    start, end = int(asked[1]), min(size, int(asked[2] or size) + 1)
                else:
                    start = max(0, size - int(asked[2] or 0))
                if start >= end:
                    self._refuse(HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE)
                    return
                status = HTTPStatus.PARTIAL_CONTENT
                headers["Content-Range"] = f"bytes {start}-{end - 1}/{size}"
            kind = mimetypes.guess_type(path)[0] or ""
            self._head(
                status, kind if kind.startswith("video/") else "video/mp4", end - start, headers
            )
            with suppress(ConnectionError):
                self.connection.sendfile(file, start, end - start)

    def _send(self, body: bytes, kind: str) -> None:
        self._head(HTTPStatus.OK, kind, len(body), {})
        self.wfile.write(body)

    def _refuse(self, status: HTTPStatus = HTTPStatus.NOT_FOUND) -> None:
        self._head(status, "text/plain", 0, {})

    def _head(self, status: HTTPStatus, kind: str, length: int, more: dict[str, str]) -> None:
        self.send_response(status)
        headers = {
            "Content-Type": kind,
            "Content-Length": str(length),
            "Cache-Control": "no-store",
            "Content-Security-Policy": _POLICY,
            "Referrer-Policy": "no-referrer",
            "X-Content-Type-Options": "nosniff",
        }
        for name, value in (headers | more).items():
            self.send_header(name, value)
        self.end_headers()
