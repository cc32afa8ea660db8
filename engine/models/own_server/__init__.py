"""A served model whose server the engine starts and stops itself, as `--serve` asks."""

import threading
from collections.abc import Iterator, Sequence

from cfgtui.engine.models import consent, served
from cfgtui.engine.models.interface import HaltedError, Model, Prompt, Reply, UnavailableError
from cfgtui.engine.models.own_server.server_process import ServerProcess
from cfgtui.engine.video.sampling import Frames
from cfgtui.store.errors import UserError
from cfgtui.store.folder.settings import ModelSpec

_MAX_DEATHS = 3  # in a row, with no reply between them
_POLL_SECONDS = 0.05
_REMEDY = "`cfgtui engine logs` has all of its output."


class OwnServerModel:
    """Starts its server when it is first asked, and again whenever the server has died."""

    def __init__(self, spec: ModelSpec, halted: threading.Event) -> None:
        self._spec = spec
        self._halted = halted
        self._command = consent.server_command(spec)
        self._lock = threading.Lock()
        self._running: tuple[ServerProcess, Model] | None = None
        """The latest server, and the client for its port."""
        self._closed = False
        self._has_worked = False
        self._starts_without_reply = 0

    def ask(self, prompts: Sequence[Prompt], frames: Frames | None) -> Iterator[tuple[int, Reply]]:
        """Yield the replies. Prompts that were lost with a server are sent to the next one."""
        unanswered = dict(enumerate(prompts))
        while unanswered:
            server, client = self._wait_until_ready()
            positions = list(unanswered)
            # A dying server fails its requests, so errors count only once it is known to work.
            errors: list[tuple[int, Reply]] = []
            outage = None
            try:
                for index, reply in client.ask(list(unanswered.values()), frames):
                    position = positions[index]
                    if reply.error and not (reply.too_many_frames or reply.content_filtered):
                        errors.append((position, reply))
                        continue
                    self._starts_without_reply = 0
                    del unanswered[position]
                    yield position, reply
            except UnavailableError as error:
                outage = error
            if (errors or outage) and server.is_working(self._halted):
                if self._halted.is_set():
                    raise HaltedError
                yield from errors
                if outage:
                    raise outage
                return

    def close(self) -> None:
        """Stop the server, and wait until its processes are gone."""
        with self._lock:
            self._closed = True
        if self._running:
            self._running[0].stop()

    def _wait_until_ready(self) -> tuple[ServerProcess, Model]:
        while True:
            with self._lock:
                if self._closed or self._halted.is_set():
                    raise HaltedError
                if self._running is None or self._running[0].has_ended:
                    self._running = self._start_server()
                server, client = self._running
            if server.was_ready:
                self._has_worked = True
                return server, client
            self._halted.wait(_POLL_SECONDS)

    def _start_server(self) -> tuple[ServerProcess, Model]:
        """Start a server, unless the way that the last ones ended shows that it is no use."""
        if self._running:
            failure = self._running[0].failure
            if not (self._has_worked or self._running[0].was_ready):
                raise UserError(
                    f"The server of --serve did not start: it {failure}\n"
                    f"Give --serve a command that serves in the foreground. {_REMEDY}"
                )
            if self._starts_without_reply >= _MAX_DEATHS:
                raise UserError(
                    f"The server of --serve died {_MAX_DEATHS} times without a reply. "
                    f"The last time, it {failure}\n{_REMEDY}"
                )
        self._starts_without_reply += 1
        server = ServerProcess(self._command)
        endpoint = {"base_url": server.base_url, "server_id": None}
        try:
            return server, served.load(self._spec.model_copy(update=endpoint), self._halted)
        except BaseException:
            server.stop()
            raise


def load(spec: ModelSpec, halted: threading.Event) -> OwnServerModel:
    """Look up the server's command, without starting it yet."""
    return OwnServerModel(spec, halted)
