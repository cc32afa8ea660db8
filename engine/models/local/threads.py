"""The threads of a local model: one that runs it, and some that prepare its inputs ahead."""

import os
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue

import torch

from cfgtui.engine.models.backend import MAX_LOCAL_JOBS, Capacity
from cfgtui.engine.models.interface import HaltedError, Prompt, Reply
from cfgtui.engine.models.local.batching.requests import Request
from cfgtui.engine.models.local.runner import ModelRunner, Recipient
from cfgtui.engine.video.sampling import Frames
from cfgtui.store.folder.settings import ModelSpec

_CORES_PER_PREPARING_THREAD = 4
_MAX_PREPARING_THREADS = 4
_SECONDS_AHEAD = 5
"""Inputs are prepared for this much of the model's work,"""
_BYTES_AHEAD = 2 * 2**30
"""as long as their frames and tensors fit in this much memory."""
_BYTES_PER_PIXEL = 4

_Outcomes = SimpleQueue[tuple[int, Reply] | Exception]


class LocalModel:
    """A model that runs on a thread of its own, whichever threads ask it.

    Every thread that called torch would otherwise get its own pool of OpenMP threads.
    """

    def __init__(self, spec: ModelSpec, halted: threading.Event) -> None:
        self._halted = halted
        self._model_thread = ThreadPoolExecutor(1, "model")
        self._runner = self._model_thread.submit(ModelRunner, spec, halted).result()
        self._preparing_threads = self._model_thread
        if count := _count_preparing_threads(self._runner):
            self._preparing_threads = ThreadPoolExecutor(count, "prepare")
        self._is_advancing = False
        self._largest_request_bytes = 1

    def ask(self, prompts: Sequence[Prompt], frames: Frames | None) -> Iterator[tuple[int, Reply]]:
        """Start on the prompts, and yield each one's position with its reply once it is written."""
        outcomes: _Outcomes = SimpleQueue()

        def submit(threads: ThreadPoolExecutor, work: Callable[[], None]) -> None:
            @torch.inference_mode()
            def run() -> None:
                try:
                    work()
                except Exception as error:  # noqa: BLE001 - the thread that asked raises it
                    outcomes.put(error)

            threads.submit(run)

        def run_alone(unbatched: Mapping[int, Prompt]) -> None:
            for position, prompt in unbatched.items():
                recipient.reply(position, self._runner.run_alone(prompt, frames))

        def prepare() -> None:
            if request := self._runner.prepare(prompts, frames, recipient):
                self._note_size(request, frames)
                self._model_thread.submit(self._enqueue, request)

        recipient = Recipient(
            reply=lambda position, reply: outcomes.put((position, reply)),
            error=outcomes.put,
            run_alone=lambda unbatched: submit(self._model_thread, lambda: run_alone(unbatched)),
        )
        submit(self._preparing_threads, prepare)
        return _read(outcomes, len(prompts))

    @property
    def is_writing(self) -> bool:
        """Whether a reply in its batch has begun."""
        return bool(self._runner.scheduler and self._runner.scheduler.is_writing)

    def capacity(self) -> Capacity:
        """How many jobs it can use now: those in its batch, and those to prepare meanwhile."""
        scheduler = self._runner.scheduler
        if scheduler is None or not scheduler.last_prefill_seconds:
            return Capacity()
        ahead = min(
            _SECONDS_AHEAD / scheduler.last_prefill_seconds,
            _BYTES_AHEAD / self._largest_request_bytes,
        )
        return Capacity(jobs=min(len(scheduler.running) + max(2, int(ahead)), MAX_LOCAL_JOBS))

    def _note_size(self, request: Request, frames: Frames | None) -> None:
        pixels = sum(picture.width * picture.height for picture in frames.pictures) if frames else 0
        size = _BYTES_PER_PIXEL * pixels + (request.inputs.bytes if request.inputs else 0)
        self._largest_request_bytes = max(self._largest_request_bytes, size)

    def _enqueue(self, request: Request) -> None:
        assert self._runner.scheduler
        self._runner.scheduler.waiting.append(request)
        if not self._is_advancing:
            self._advance()

    @torch.inference_mode()
    def _advance(self) -> None:
        """Do one piece of the batch's work, and queue the next behind whatever has come in."""
        scheduler = self._runner.scheduler
        assert scheduler
        try:
            if self._halted.is_set():
                scheduler.fail_all(HaltedError())
            else:
                scheduler.advance()
        except Exception as error:  # noqa: BLE001 - or else those that asked would wait for ever
            scheduler.fail_all(error)
        self._is_advancing = bool(scheduler.running or scheduler.waiting)
        if self._is_advancing:
            self._model_thread.submit(self._advance)


def _count_preparing_threads(runner: ModelRunner) -> int:
    # On a CPU the model keeps every core busy, and a checkpoint's own code may not be safe.
    if runner.is_on_cpu or runner.has_own_code:
        return 0
    count = (os.cpu_count() or 1) // _CORES_PER_PREPARING_THREAD
    return min(max(1, count), _MAX_PREPARING_THREADS)


def _read(outcomes: _Outcomes, count: int) -> Iterator[tuple[int, Reply]]:
    for _ in range(count):
        outcome = outcomes.get()
        if isinstance(outcome, Exception):
            raise outcome
        yield outcome
