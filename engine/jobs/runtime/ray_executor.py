"""A crew of Ray actors, each with its own copy of a local model."""

import logging
import os
import threading
from collections.abc import Iterator, Sequence, Sized
from contextlib import contextmanager
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError

from cfgtui.engine.jobs.runtime.executor import (
    JOBS_PER_MODEL,
    JobResult,
    LocalExecutor,
    ProcessDiedError,
)
from cfgtui.engine.models.interface import HaltedError
from cfgtui.store.errors import UserError, shorten_error
from cfgtui.store.folder.settings import ModelSpec
from cfgtui.store.job_queue.jobs import JobKind

_LOOK_SECONDS = 2

log = logging.getLogger("cfgtui.engine")


class _Actor(LocalExecutor):
    def prepare(self) -> str:
        self.load()
        node: str = ray.get_runtime_context().get_node_id()
        return f"process {os.getpid()} on node {node[:8]}"


class RayExecutor:
    """It has an actor for every `gpus` GPUs of a node, or with no GPUs at all, for every node."""

    def __init__(self, spec: ModelSpec, address: str) -> None:
        self.spec = spec
        self._address = address
        self._changed = threading.Condition()
        self._actors: list[Any] = []
        self._in_hand: dict[Any, int] = {}
        """How many jobs each actor has, once its model is loaded."""
        self._fault: Exception | None = None
        self._halted = False
        self._closed = threading.Event()
        threading.Thread(target=self._keep_staffed, daemon=True).start()

    def has_room(self, wanted: Sequence[int]) -> bool:
        return len(wanted) < max(1, JOBS_PER_MODEL * len(self._in_hand))

    def perform(self, kind: JobKind, inputs: Sized) -> Iterator[JobResult]:
        with self._least_busy() as actor:
            try:
                for step in actor.perform.remote(kind, inputs):
                    yield ray.get(step)
            except RayError as error:
                raise self._meaning_of(error, actor) from error

    def halt(self, halted: bool) -> None:
        with self._changed:
            self._halted = halted
            self._changed.notify_all()
            asked = [actor.halt.remote(halted) for actor in self._in_hand]
        if asked:
            ray.wait(asked, num_returns=len(asked), timeout=_LOOK_SECONDS)

    def close(self) -> None:
        with self._changed:
            self._closed.set()
            while self._actors:
                ray.kill(self._actors.pop())

    @contextmanager
    def _least_busy(self) -> Iterator[Any]:
        with self._changed:
            self._changed.wait_for(lambda: self._in_hand or self._fault or self._halted)
            if self._halted or not self._in_hand:
                raise self._fault or HaltedError
            actor = min(self._in_hand, key=self._in_hand.__getitem__)
            self._in_hand[actor] += 1
        try:
            yield actor
        finally:
            with self._changed:
                if actor in self._in_hand:
                    self._in_hand[actor] -= 1

    def _keep_staffed(self) -> None:
        """Nodes may come and go while jobs run."""
        try:
            _connect(self._address)
            while not self._closed.is_set():
                self._start_actors()
                self._closed.wait(_LOOK_SECONDS)
        except Exception as error:  # noqa: BLE001 - the jobs that wait for an actor raise it
            self._give_up(error)

    def _start_actors(self) -> None:
        nodes = [int(node["Resources"].get("GPU", 0)) for node in ray.nodes() if node["Alive"]]
        gpus = self.spec.gpus if any(nodes) and self.spec.device != "cpu" else 0
        places = sum(count // gpus for count in nodes) if gpus else len(nodes)
        if not places:
            raise UserError(f"No node of the Ray cluster has the {gpus} GPUs that `gpus` asks for.")
        hired: Any = ray.remote(
            num_gpus=gpus,
            num_cpus=1,
            max_concurrency=JOBS_PER_MODEL + 1,  # one more, for the call that halts it
            scheduling_strategy="SPREAD",
        )(_Actor)
        with self._changed:
            while len(self._actors) < places and not (self._closed.is_set() or self._fault):
                self._actors.append(actor := hired.remote(self.spec))
                threading.Thread(target=self._await, args=(actor,), daemon=True).start()

    def _await(self, actor: Any) -> None:
        try:
            log.info("%s is ready in %s.", self.spec.label, ray.get(actor.prepare.remote()))
        except RayError as error:
            cause = self._meaning_of(error, actor)
            if isinstance(cause, ProcessDiedError):
                said = " ".join(str(error).split())[-200:]
                cause = UserError(f"A Ray actor died as it loaded {self.spec.label}: {said}")
            if not self._closed.is_set():
                log.error("%s", cause)
                self._give_up(cause)
        else:
            with self._changed:
                self._in_hand[actor] = 0
                self._changed.notify_all()

    def _give_up(self, cause: Exception) -> None:
        """Hire no more. The jobs fail only if no actor is left to do them."""
        with self._changed:
            self._fault = cause
            self._changed.notify_all()

    def _meaning_of(self, error: RayError, actor: Any) -> Exception:
        if isinstance(error, RayTaskError) and isinstance(error.cause, Exception):
            return error.cause
        with self._changed:
            self._in_hand.pop(actor, None)
            if actor in self._actors:
                self._actors.remove(actor)
                ray.kill(actor)
        return ProcessDiedError()


def _connect(address: str) -> None:
    if ray.is_initialized():
        return
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    own = (
        {"include_dashboard": False, "_node_ip_address": "127.0.0.1"} if address == "local" else {}
    )
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **own)
    except (ConnectionError, ValueError, RuntimeError) as error:
        raise UserError(
            f"Cannot join the Ray cluster at {address!r}: {shorten_error(error)}"
        ) from error


def disconnect() -> None:
    ray.shutdown()
