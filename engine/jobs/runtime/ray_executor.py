"""Perform jobs on Ray actors, each with its own copy of a local model."""

import logging
import os
import threading
from collections.abc import Iterator, Sequence, Sized
from contextlib import contextmanager, suppress
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError

from cfgtui.engine import models
from cfgtui.engine.jobs.runtime.executor import JobResult, LocalExecutor, ProcessDiedError
from cfgtui.engine.models import consent
from cfgtui.engine.models.backend import MAX_LOCAL_JOBS
from cfgtui.engine.models.interface import HaltedError
from cfgtui.store.errors import UserError, shorten_error
from cfgtui.store.folder.settings import ModelSpec
from cfgtui.store.job_queue.jobs import JobKind

_POLL_SECONDS = 2

log = logging.getLogger("cfgtui.engine")


class _Actor(LocalExecutor):
    def prepare(self) -> str:
        """Load the model, and say where it runs."""
        self.load()
        node: str = ray.get_runtime_context().get_node_id()
        return f"process {os.getpid()} on node {node[:8]}"

    def _require_consent(self) -> None:
        """Leave this to the engine, as a node need not have the person's home folder."""


class RayExecutor:
    """Spreads jobs over a cluster's actors.

    Each node has one actor for every `gpus` GPUs, or just one if the cluster has no GPUs.
    """

    def __init__(self, spec: ModelSpec, address: str) -> None:
        self.spec = spec
        self._address = address
        self._jobs_per_actor = models.backend_of(spec).capacity(spec).jobs
        self._state_changed = threading.Condition()
        self._actors: list[Any] = []
        self._job_counts: dict[Any, int] = {}
        """How many jobs each actor is running. An actor appears once its model is loaded."""
        self._job_limits: dict[Any, int] = {}
        """How many jobs each actor can take, as it last said."""
        self._startup_error: Exception | None = None
        self._halted = False
        self._closed = threading.Event()
        threading.Thread(target=self._maintain_actors, daemon=True).start()

    def has_room(self, remaining: Sequence[int]) -> bool:
        """Whether an actor can take another job. One job may wait for the first actor."""
        with self._state_changed:
            return len(remaining) < max(1, sum(map(self._job_limit, self._job_counts)))

    def is_writing(self) -> bool:
        """Return False, as only a result tells how far an actor is."""
        return False

    def perform(self, kind: JobKind, inputs: Sized) -> Iterator[JobResult]:
        """Yield a job's results, from the actor that has the most room."""
        with self._least_busy_actor() as actor:
            try:
                for reference in actor.perform.remote(kind, inputs):
                    yield ray.get(reference)
            except RayError as error:
                raise self._handle_actor_error(error, actor) from error

    def set_halted(self, halted: bool) -> None:
        """Halt or resume every actor's jobs."""
        with self._state_changed:
            self._halted = halted
            self._state_changed.notify_all()
            calls = [actor.set_halted.remote(halted) for actor in self._job_counts]
        if calls:
            ray.wait(calls, num_returns=len(calls), timeout=_POLL_SECONDS)

    def close(self) -> None:
        """Kill the actors."""
        with self._state_changed:
            self._closed.set()
            while self._actors:
                ray.kill(self._actors.pop())

    def _job_limit(self, actor: Any) -> int:
        return self._job_limits.get(actor, self._jobs_per_actor)

    def _load_of(self, actor: Any) -> float:
        return self._job_counts[actor] / self._job_limit(actor)

    def _update_job_limits(self) -> None:
        with self._state_changed:
            calls = {actor.capacity.remote(): actor for actor in self._job_counts}
        answered, _ = ray.wait(list(calls), num_returns=len(calls), timeout=_POLL_SECONDS)
        for call in answered:
            with suppress(RayError):  # An actor's death is dealt with by its jobs.
                self._job_limits[calls[call]] = ray.get(call).jobs

    @contextmanager
    def _least_busy_actor(self) -> Iterator[Any]:
        with self._state_changed:
            self._state_changed.wait_for(
                lambda: self._job_counts or self._startup_error or self._halted
            )
            if self._halted or not self._job_counts:
                raise self._startup_error or HaltedError
            actor = min(self._job_counts, key=self._load_of)
            self._job_counts[actor] += 1
        try:
            yield actor
        finally:
            with self._state_changed:
                if actor in self._job_counts:
                    self._job_counts[actor] -= 1

    def _maintain_actors(self) -> None:
        """Keep starting actors where there is room, as nodes may come and go while jobs run."""
        try:
            consent.require_consent(self.spec)
            _connect(self._address)
            while not self._closed.is_set():
                self._start_actors()
                if self._job_counts:
                    self._update_job_limits()
                self._closed.wait(_POLL_SECONDS)
        except Exception as error:  # noqa: BLE001 - the jobs that wait for an actor raise it
            self._stop_starting_actors(error)

    def _start_actors(self) -> None:
        node_gpus = [int(node["Resources"].get("GPU", 0)) for node in ray.nodes() if node["Alive"]]
        if any(node_gpus) and self.spec.device != "cpu":
            gpus = self.spec.gpus
            max_actors = sum(count // gpus for count in node_gpus)
        else:
            gpus = 0
            max_actors = len(node_gpus)
        if not max_actors:
            raise UserError(f"No node of the Ray cluster has the {gpus} GPUs that `gpus` asks for.")
        actor_class: Any = ray.remote(
            num_gpus=gpus,
            num_cpus=1,
            # There are two more for the calls that halt it and ask for its capacity.
            max_concurrency=max(self._jobs_per_actor, MAX_LOCAL_JOBS) + 2,
            scheduling_strategy="SPREAD",
        )(_Actor)
        with self._state_changed:
            while len(self._actors) < max_actors:
                if self._closed.is_set() or self._startup_error:
                    return
                actor = actor_class.remote(self.spec)
                self._actors.append(actor)
                threading.Thread(target=self._wait_until_ready, args=(actor,), daemon=True).start()

    def _wait_until_ready(self, actor: Any) -> None:
        try:
            log.info("%s is ready in %s.", self.spec.label, ray.get(actor.prepare.remote()))
        except RayError as error:
            cause = self._handle_actor_error(error, actor)
            if isinstance(cause, ProcessDiedError):
                message = " ".join(str(error).split())[-200:]
                cause = UserError(f"A Ray actor died as it loaded {self.spec.label}: {message}")
            if not self._closed.is_set():
                log.error("%s", cause)
                self._stop_starting_actors(cause)
        else:
            with self._state_changed:
                self._job_counts[actor] = 0
                self._state_changed.notify_all()

    def _stop_starting_actors(self, cause: Exception) -> None:
        """Record why actors cannot start. The jobs fail only if no actor is left to do them."""
        with self._state_changed:
            self._startup_error = cause
            self._state_changed.notify_all()

    def _handle_actor_error(self, error: RayError, actor: Any) -> Exception:
        """Return the exception that the actor raised. If it died instead, remove it."""
        if isinstance(error, RayTaskError) and isinstance(error.cause, Exception):
            return error.cause
        with self._state_changed:
            self._job_counts.pop(actor, None)
            if actor in self._actors:
                self._actors.remove(actor)
                ray.kill(actor)
        return ProcessDiedError()


def _connect(address: str) -> None:
    if ray.is_initialized():
        return
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    options: dict[str, Any] = {}
    if address == "local":
        options = {"include_dashboard": False, "_node_ip_address": "127.0.0.1"}
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **options)
    except (ConnectionError, ValueError, RuntimeError) as error:
        raise UserError(
            f"Cannot join the Ray cluster at {address!r}: {shorten_error(error)}"
        ) from error


def disconnect() -> None:
    """Leave the cluster, and shut it down if this process started it."""
    ray.shutdown()
