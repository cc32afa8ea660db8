"""One start of a server: its port, its output, whether it is ready, and how it ended."""

import json
import logging
import os
import re
import signal
import socket
import subprocess
import sys
import threading
import time
from collections import deque
from contextlib import closing, suppress
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException
from pathlib import Path

from cfgtui.engine.models.consent import ServerCommand, state_folder
from cfgtui.engine.models.serve_command import HOST, parse_command
from cfgtui.store.hashing import digest

_SUPERVISOR = Path(__file__).with_name("supervisor.py")
_POLL_SECONDS = 0.1
_MAX_POLL_SECONDS = 2
_PROBE_SECONDS = 30
_START_SECONDS = 3600
_GRACE_SECONDS = 10  # between asking a server to end and killing it
_RECOVERY_SECONDS = 10  # for a server that fails its health check to exit, or to get better
_NOT_READY = (HTTPStatus.BAD_GATEWAY, HTTPStatus.SERVICE_UNAVAILABLE)
_TAIL_LINES = 8
_TAIL_CHARACTERS = 600
_TERMINAL_CODE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f]")

log = logging.getLogger("cfgtui.engine")


class ServerProcess:
    """A server that is started on a free loopback port, under a supervisor."""

    def __init__(self, command: ServerCommand) -> None:
        self._port = _free_port()
        self._command_line = parse_command(command.command, self._port)
        self._tail: deque[str] = deque(maxlen=_TAIL_LINES)
        self._stop_reason: str | None = None
        self._ended = threading.Event()
        self.was_ready = False
        """Whether it has ever been ready for requests."""

        _bypass_proxies()
        # The engine's own variables hold, such as the GPUs that Slurm has given it.
        search_path = os.pathsep.join(filter(None, [command.search_path, os.environ.get("PATH")]))
        variables = {"PATH": search_path, "PYTHONUNBUFFERED": "1", **self._command_line.variables}
        order = {
            "arguments": self._command_line.arguments,
            "folder": command.working_folder,
            "environment": {**os.environ, **variables},
            "grace_seconds": _GRACE_SECONDS,
            "lock_file": str(state_folder() / f"server-{digest(command.project_folder)}.lock"),
        }
        log.info("Starting the server of %s on port %d.", command.model_id, self._port)
        self._supervisor = subprocess.Popen(
            [sys.executable, "-P", str(_SUPERVISOR)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            start_new_session=True,  # so that it outlives a signal to the engine's process group
        )
        assert self._supervisor.stdin
        with suppress(BrokenPipeError):  # then `failure` has the reason
            print(json.dumps(order), file=self._supervisor.stdin, flush=True)
        for task in (self._follow_until_end, self._poll_until_ready):
            threading.Thread(target=task, daemon=True).start()

    @property
    def base_url(self) -> str:
        """The address of its OpenAI-compatible API."""
        return f"http://{HOST}:{self._port}/v1"

    @property
    def has_ended(self) -> bool:
        """Whether it is gone, with all its child processes."""
        return self._ended.is_set()

    @property
    def failure(self) -> str:
        """Say how it ended, with the end of its output, as the rest of a sentence about it."""
        how = self._stop_reason or _describe_status(self._supervisor.returncode)
        output = " | ".join(self._tail)[-_TAIL_CHARACTERS:]
        return f"{how}. Its output ends: {output}" if output else f"{how}, and printed nothing."

    def is_working(self, halted: threading.Event) -> bool:
        """Find out whether it still works after a request has failed. If it does not, stop it."""
        deadline = time.monotonic() + _RECOVERY_SECONDS
        while not self.has_ended:
            # No answer in time is what a busy server gives too.
            if halted.is_set() or self._probe() is not False:
                return True
            if time.monotonic() > deadline:
                self.stop("stopped answering")
            self._ended.wait(_POLL_SECONDS)
        return False

    def stop(self, reason: str = "was stopped") -> None:
        """End it with all its child processes, and wait until they are gone."""
        if not self.has_ended:
            self._stop_reason = reason
        self._close_pipe()
        self._ended.wait()

    def _close_pipe(self) -> None:
        assert self._supervisor.stdin
        with suppress(BrokenPipeError):
            self._supervisor.stdin.close()

    def _follow_until_end(self) -> None:
        reader = threading.Thread(target=self._log_output, daemon=True)
        reader.start()
        self._supervisor.wait()
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._supervisor.pid, signal.SIGKILL)  # in case the supervisor was killed
        reader.join(_MAX_POLL_SECONDS)
        self._close_pipe()
        how = self._stop_reason or _describe_status(self._supervisor.returncode)
        log.info("The server on port %d %s.", self._port, how)
        self._ended.set()

    def _log_output(self) -> None:
        assert self._supervisor.stdout
        with self._supervisor.stdout as output:
            for raw_line in output:
                # Every member can read the log, and the errors that quote it.
                line = self._command_line.hide_secrets(_TERMINAL_CODE.sub("", raw_line)).rstrip()
                if line:
                    self._tail.append(line.strip())
                    log.info("server: %s", line)

    def _poll_until_ready(self) -> None:
        started = time.monotonic()
        while not self._probe():
            seconds = time.monotonic() - started
            if seconds > _START_SECONDS:
                self.stop(f"did not answer on port {self._port} within an hour")
            if self._ended.wait(min(_POLL_SECONDS + seconds / 20, _MAX_POLL_SECONDS)):
                return
        log.info("The server is ready after %.0f s.", time.monotonic() - started)
        self.was_ready = True

    def _probe(self) -> bool | None:
        """Whether it takes requests, or None if it is too slow to say.

        vLLM refuses connections while it loads. llama.cpp and SGLang answer 503, the latter only
        at /health. Any other answer will do, as a server may lack a route or want a key for it.
        """
        for route in ("/health", "/v1/models"):
            with closing(HTTPConnection(HOST, self._port, timeout=_PROBE_SECONDS)) as connection:
                try:
                    connection.request("GET", route)
                    response = connection.getresponse()
                    response.read()
                except TimeoutError:
                    return None
                except (OSError, HTTPException):
                    return False
            if response.status in _NOT_READY:
                return False
        return True


def _free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        port: int = listener.getsockname()[1]
    return port


def _bypass_proxies() -> None:
    """Keep HTTP clients, ours and the server's own, from sending loopback requests to a proxy."""
    hosts = os.environ.get("no_proxy") or os.environ.get("NO_PROXY") or ""
    if hosts != "*" and HOST not in hosts.split(","):
        hosts = f"{hosts},{HOST}".lstrip(",")
    os.environ.update(no_proxy=hosts, NO_PROXY=hosts)


def _describe_status(status: int) -> str:
    signal_number = -status if status < 0 else status - 128
    with suppress(ValueError):
        return f"was ended by {signal.Signals(signal_number).name}"
    return f"exited with status {status}"
