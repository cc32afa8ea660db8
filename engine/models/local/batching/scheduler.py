"""Decide what the model runs next: a new prefix, or one step of all the sequences in the batch."""

import logging
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from time import monotonic
from typing import Any

from cfgtui.engine.models.local import sampler
from cfgtui.engine.models.local.batching.architectures import batchable_length
from cfgtui.engine.models.local.batching.forward import BatchedModel
from cfgtui.engine.models.local.batching.kv_cache import KVCache
from cfgtui.engine.models.local.batching.requests import Ending, Request, Sequence
from cfgtui.engine.models.local.batching.step import Chunk
from cfgtui.engine.models.local.memory import MB, MemoryMonitor, is_out_of_memory

_STEP_TIME_SHARE = 0.1
"""While prefixes are waiting, steps get this much time for each second that prefixes get.

A step costs about the same for few sequences as for many, so the batch grows until its replies
end as fast as new ones join.
"""
_RESERVED_REPLY_TOKENS = 128
"""A sequence begins with room for this much of its reply. Its span doubles whenever it is full."""
_MIN_STEP_TOKENS = 16

log = logging.getLogger("cfgtui.engine")


@dataclass
class _Limit:
    """A limit that is halved when memory runs out, and recovers slowly."""

    largest: int
    smallest: int = 1

    def __post_init__(self) -> None:
        self.value = self.largest

    def halve(self, reached: int) -> None:
        self.value = max(self.smallest, min(self.value, reached) // 2)

    def recover(self) -> None:
        self.value = min(self.largest, self.value + self.smallest)


class Scheduler:
    """Keeps the batch as full as memory allows. Only one thread may use it."""

    def __init__(self, model: Any, memory: MemoryMonitor, *, cuda_kernels: bool) -> None:
        self._memory = memory
        self._cache = KVCache(model, self._spare_bytes)
        self.model = BatchedModel(model, self._cache, cuda_kernels=cuda_kernels)
        self.batchable_length = batchable_length(model.config)
        self.waiting: deque[Request] = deque()
        self.running: list[Request] = []
        self.last_prefill_seconds = 0.0
        self.is_writing = False
        """Whether a step has run since the batch was last empty."""
        self._max_sequences = _Limit(512 if self.model.uses_flash else 64)
        self._max_step_tokens = _Limit(8192 if self.model.uses_flash else 1024, _MIN_STEP_TOKENS)
        self._largest_prefill_bytes = 0
        self._step_credit = 0.0
        """The seconds that steps may take before the next prefix runs."""

    def advance(self) -> None:
        """Run one prefix or one step. An error goes to the requests that it concerns."""
        had_memory_to_itself = not self._cache.capacity
        admitted = None
        try:
            if self._find_room_for_sequences() and (admitted := self._admit()):
                self._prefill(admitted)
            else:
                self._step()
            return
        except Exception as error:  # noqa: BLE001 - the threads that asked raise it
            if not is_out_of_memory(error):
                self._fail([admitted] if admitted else self.running or [self.waiting[0]], error)
                return
        # Only here has the error let go of the failed pass's tensors.
        if admitted and had_memory_to_itself:
            self._give_up(admitted, admitted.sequences)
        elif admitted:
            self._max_sequences.halve(len(list(self._batch())) or self._max_sequences.value)
            self.running.insert(0, self.running.pop())
        else:
            self._shrink_steps()
        self._start_again()

    def fail_all(self, error: Exception) -> None:
        """End every request with this error."""
        self._fail([*self.running, *self.waiting], error)

    def _batch(self) -> Iterator[tuple[Request, Sequence]]:
        for request in self.running:
            yield from ((request, sequence) for sequence in request.sequences if sequence.span)

    def _find_room_for_sequences(self) -> bool:
        """Give a span to each sequence that needs one, and return whether more could join."""
        count = 0
        all_have_room = True
        for request, sequence in self._batch():
            count += 1
            assert sequence.span
            if request.own_length(sequence) > len(sequence.span):
                alone = len(list(self._batch())) == 1
                if larger := self._cache.allocate(2 * len(sequence.span), force=alone):
                    self._cache.move(sequence.span, larger)
                    sequence.span = larger
                else:
                    all_have_room = False  # It sits out until another has ended.
        if not all_have_room:
            return False
        for request in self.running:
            for sequence in request.sequences:
                if not sequence.span:
                    if count >= self._max_sequences.value:
                        return False
                    reply = min(sequence.sampler.tokens_left, _RESERVED_REPLY_TOKENS)
                    length = request.own_length(sequence) + reply
                    sequence.span = self._cache.allocate(length, force=not count)
                    if not sequence.span:
                        return False
                    count += 1
        return count < self._max_sequences.value

    def _admit(self) -> Request | None:
        """Let the first waiting request run, if it is a prefix's turn and the cache has room."""
        if not self.waiting or (self.running and self._step_credit > 0):
            return None
        length = max(1, self.waiting[0].prefix_length)  # Its start tells it from other prefixes.
        if not (span := self._cache.allocate(length, force=not self.running)):
            return None
        request = self.waiting.popleft()
        request.span = span
        self.running.append(request)
        return request

    def _prefill(self, request: Request) -> None:
        inputs, request.inputs = request.inputs or request.encode_again(), None
        request.position_shift = inputs.position_shift
        started = monotonic()
        with self._memory.gpu_working_memory() as working:
            self.model.prefill(inputs, request.span.start)
        request.prefill_bytes = working.bytes
        self._largest_prefill_bytes = max(self._largest_prefill_bytes, working.bytes)
        self.last_prefill_seconds = seconds = monotonic() - started
        self._step_credit += _STEP_TIME_SHARE * seconds
        for sequence in request.sequences:
            sequence.seconds += seconds / len(request.sequences)

    def _next_chunks(self) -> list[tuple[Request, Sequence, Chunk]]:
        chunks = []
        tokens_left = self._max_step_tokens.value
        for request, sequence in self._batch():
            assert sequence.span
            if tokens_left and request.own_length(sequence) <= len(sequence.span):
                chunk = request.next_chunk(sequence, tokens_left)
                chunks.append((request, sequence, chunk))
                tokens_left -= len(chunk.tokens)
        return chunks

    def _step(self) -> None:
        started = monotonic()
        chunks = self._next_chunks()
        if not chunks:
            raise MemoryError  # Every sequence waits for room that only another could free.
        logits = self.model.step([chunk for _, _, chunk in chunks])
        # A long prompt takes several steps, and its reply begins only after the last.
        rows = [
            row
            for row, (request, sequence, chunk) in enumerate(chunks)
            if sequence.cached + len(chunk.tokens) == request.own_length(sequence)
        ]
        if rows:
            samplers = [chunks[row][1].sampler for row in rows]
            sampler.choose_tokens(samplers, logits if len(rows) == len(chunks) else logits[rows])
        self.is_writing = True
        seconds = monotonic() - started
        self._step_credit = max(self._step_credit, 0) - seconds
        seconds_per_token = seconds / sum(len(chunk.tokens) for _, _, chunk in chunks)
        for request, sequence, chunk in chunks:
            sequence.cached += len(chunk.tokens)
            sequence.seconds += seconds_per_token * len(chunk.tokens)
            if sequence.sampler.done:
                self._end(request, sequence, Ending.DONE)
            elif sequence.sampler.length >= self.batchable_length:
                self._end(request, sequence, Ending.TOO_LONG_TO_BATCH)

    def _end(self, request: Request, sequence: Sequence, ending: Ending) -> None:
        cache_bytes = sequence.sampler.length * self._cache.bytes_per_token
        own_bytes = max(request.prefill_bytes, cache_bytes)
        sequence.peak_mb = (self._memory.weights_bytes + own_bytes) / MB
        request.sequences.remove(sequence)
        if sequence.span:
            self._cache.release(sequence.span)
        if not request.sequences:
            self._remove(request)
            self._max_sequences.recover()
            self._max_step_tokens.recover()
        request.on_end(sequence, ending)

    def _fail(self, requests: list[Request], error: Exception) -> None:
        for request in list(requests):
            self._remove(request)
            request.on_error(error)
        if not self.running:  # The error may have left the cache half grown.
            self.model.release_memory()

    def _remove(self, request: Request) -> None:
        if request in self.waiting:
            self.waiting.remove(request)
            return
        self.running.remove(request)
        self.is_writing &= bool(self.running)
        for span in (request.span, *(sequence.span for sequence in request.sequences)):
            if span:
                self._cache.release(span)

    def _shrink_steps(self) -> None:
        """Lower the limits after a step ran out of memory, or give up what did not fit alone."""
        sequences = len(list(self._batch()))
        tokens = sum(len(chunk.tokens) for _, _, chunk in self._next_chunks())
        if tokens > max(sequences, _MIN_STEP_TOKENS):
            self._max_step_tokens.halve(tokens)
        elif sequences > 1 or len(self.running) > 1:
            self._max_sequences.halve(sequences)
        elif self.running:
            self._give_up(self.running[0], self.running[0].sequences[:1])

    def _give_up(self, request: Request, sequences: list[Sequence]) -> None:
        for sequence in list(sequences):
            self._end(request, sequence, Ending.OUT_OF_MEMORY)
        for limit in (self._max_sequences, self._max_step_tokens):
            limit.value = limit.largest  # The batch was not to blame.

    def _start_again(self) -> None:
        """Empty the cache. Its requests run their prefixes again, and keep their replies so far."""
        log.warning(
            "Out of memory. Going on with at most %d replies and %d tokens a step.",
            self._max_sequences.value,
            self._max_step_tokens.value,
        )
        for _, sequence in list(self._batch()):
            sequence.span, sequence.cached = None, 0
        self.waiting.extendleft(reversed(self.running))
        self.running = []
        self.model.release_memory()

    def _spare_bytes(self) -> int:
        """How much the cache may grow, and still leave room to run a prefix."""
        return max(0, self._memory.spare_bytes() - self._largest_prefill_bytes)
