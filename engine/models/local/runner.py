"""Answer prompts with a loaded model: in batches on a shared prefix, or else one by one."""

import logging
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from time import monotonic
from typing import Any

import llguidance.hf
import torch
import transformers
from llguidance import LLTokenizer

from cfgtui.engine.models.costs import make_usage
from cfgtui.engine.models.interface import ExecutionMode, HaltedError, Prompt, Reply
from cfgtui.engine.models.local import loading
from cfgtui.engine.models.local.chat import EncodedPrompts
from cfgtui.engine.models.local.memory import MemoryMonitor, is_out_of_memory
from cfgtui.engine.models.local.prefix import SharedPrefix, can_share, common_length
from cfgtui.engine.models.local.sampler import Grammar, Sampler
from cfgtui.engine.video.sampling import Frames
from cfgtui.store.errors import UserError
from cfgtui.store.folder.settings import ModelSpec

_OUT_OF_MEMORY = Reply(error="Out of memory. Use fewer --frames or --max-pixels.")

log = logging.getLogger("cfgtui.engine")

Deliver = Callable[[tuple[int, Reply]], None]


@dataclass(frozen=True)
class _Share:
    """What each question bears of the prefix."""

    seconds: float
    peak_mb: float


class ModelRunner:
    def __init__(self, spec: ModelSpec, halted: threading.Event) -> None:
        self._spec, self._halted = spec, halted
        self._model, self._chat = loading.load(spec)
        self._memory = MemoryMonitor(self._model)
        usual, self._ends = (
            self._model.generation_config,
            loading.eos_token_ids(self._model, self._chat),
        )
        self._penalty = usual.repetition_penalty or 1
        # A model's own sampling defaults, such as Qwen's top_k of 1, would undo a run's settings.
        self._model.generation_config = transformers.GenerationConfig(
            eos_token_id=self._ends, pad_token_id=next(iter(self._ends), None)
        )

    @torch.inference_mode()
    def run(self, prompts: Sequence[Prompt], frames: Frames | None, deliver: Deliver) -> None:
        if frames and not self._chat.multimodal:
            raise UserError(f"{self._spec.label} reads only text, and this job shows it frames.")
        self._raise_if_stopped()
        waiting = dict(enumerate(prompts))

        def settle(position: int, reply: Reply) -> None:
            del waiting[position]
            deliver((position, reply))

        started = monotonic()
        if encoded := self._to_share(prompts, frames):
            _within_memory(self._together, encoded, waiting, settle, started)
        else:
            for position, prompt in enumerate(prompts):
                _within_memory(self._alone, position, prompt, frames, settle)
        for position in list(waiting):
            settle(position, _OUT_OF_MEMORY)

    def _to_share(self, prompts: Sequence[Prompt], frames: Frames | None) -> EncodedPrompts | None:
        if not (prompts and self._spec.shared_prefix and can_share(self._model.config, 0)):
            return None
        encoded = self._chat.encode_together([prompt.text for prompt in prompts], frames)
        if encoded is None:
            return None
        longest = max(map(len, encoded.ids)) + max(prompt.max_tokens for prompt in prompts)
        return encoded if can_share(self._model.config, longest) else None

    def _together(
        self,
        encoded: EncodedPrompts,
        waiting: dict[int, Prompt],
        settle: Callable[[int, Reply], None],
        started: float,
    ) -> None:
        self._memory.mark()
        prefix = SharedPrefix(
            self._model, encoded.first.to(self._model.device), common_length(encoded.ids)
        )
        peak = self._memory.peak()
        share = _Share((monotonic() - started) / len(waiting), peak)
        most = len(waiting)
        while waiting:
            sizes = [
                (len(encoded.ids[n]) - prefix.length, p.max_tokens) for n, p in waiting.items()
            ]
            batch = list(waiting)[: min(most, self._memory.batch_size(prefix.length, sizes))]
            writers = {n: self._writer(waiting[n], encoded.ids[n]) for n in batch}
            if not _within_memory(self._batch, prefix, writers, share, settle):
                log.warning("Out of memory with a batch of %d.", len(batch))
                most = max(1, len(batch) // 2)
                if len(batch) == 1:
                    settle(batch[0], _OUT_OF_MEMORY)
            prefix.rewind()

    def _batch(
        self,
        prefix: SharedPrefix,
        writers: dict[int, Sampler],
        share: _Share,
        settle: Callable[[int, Reply], None],
    ) -> None:
        """Each step's time is divided among its tokens, and the batch's memory among its rows."""
        held, then = self._memory.mark(), monotonic()
        seconds = dict.fromkeys(writers, share.seconds)
        tokens = {number: writer.read[prefix.length :] for number, writer in writers.items()}
        while tokens:
            self._raise_if_stopped()
            logits = prefix.extend(tokens)
            chosen = {n: writers[n].choose(row) for n, row in zip(tokens, logits, strict=True)}
            now = monotonic()
            each, then = (now - then) / sum(map(len, tokens.values())), now
            for number, its in tokens.items():
                seconds[number] += each * len(its)
                if (writer := writers[number]).done:
                    peak = max(share.peak_mb, held + (self._memory.peak() - held) / len(writers))
                    settle(
                        number,
                        self._reply(writer, ExecutionMode.SHARED_PREFIX, seconds[number], peak),
                    )
            tokens = {n: [token] for n, token in chosen.items() if not writers[n].done}

    def _alone(
        self,
        position: int,
        prompt: Prompt,
        frames: Frames | None,
        settle: Callable[[int, Reply], None],
    ) -> None:
        self._raise_if_stopped()
        started = monotonic()
        self._memory.mark()
        inputs = self._chat.encode(prompt.text, frames).to(self._model.device)
        writer = self._writer(prompt, inputs["input_ids"][0].tolist())

        def only_the_chosen(_: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
            self._raise_if_stopped()
            forced = torch.full_like(scores, -torch.inf)
            forced[0, 0 if writer.done else writer.choose(scores[0])] = 0
            return forced

        choosing: Any = [only_the_chosen]
        self._model.generate(**inputs, max_new_tokens=prompt.max_tokens, logits_processor=choosing)
        peak = self._memory.peak()
        settle(position, self._reply(writer, ExecutionMode.PLAIN, monotonic() - started, peak))

    def _writer(self, prompt: Prompt, read: Sequence[int]) -> Sampler:
        grammar = Grammar(self._grammar_tokenizer, prompt.schema) if prompt.schema else None
        return Sampler(prompt, read, self._ends, self._penalty, grammar)

    def _reply(self, writer: Sampler, path: ExecutionMode, seconds: float, peak_mb: float) -> Reply:
        return Reply(
            text=self._chat.tokenizer.decode(writer.written, skip_special_tokens=True),
            cut_off=not writer.ended,
            usage=make_usage(self._spec, len(writer.read), len(writer.written), seconds, peak_mb),
            path=path,
        )

    def _raise_if_stopped(self) -> None:
        if self._halted.is_set():
            raise HaltedError

    @cached_property
    def _grammar_tokenizer(self) -> LLTokenizer:
        return llguidance.hf.from_tokenizer(self._chat.tokenizer, eos_token=self._ends)


def _within_memory(work: Callable[..., None], *arguments: object) -> bool:
    """Say whether the work had enough. Its tensors are free again when this returns."""
    try:
        work(*arguments)
    except (RuntimeError, MemoryError) as error:
        if not is_out_of_memory(error):
            raise
        return False
    return True
