"""Turn prompts into a loaded model's work, and its tokens into replies."""

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from time import monotonic
from typing import Any

import llguidance.hf
import torch
import transformers
from llguidance import LLTokenizer

from cfgtui.engine.models.costs import make_usage
from cfgtui.engine.models.interface import ExecutionMode, HaltedError, Prompt, Reply
from cfgtui.engine.models.local import loading, own_code, sampler
from cfgtui.engine.models.local.batching import requests
from cfgtui.engine.models.local.batching.architectures import batchable_length
from cfgtui.engine.models.local.batching.forward import PrefixInputs
from cfgtui.engine.models.local.batching.requests import Ending, Request
from cfgtui.engine.models.local.batching.scheduler import Scheduler
from cfgtui.engine.models.local.chat import EncodedPrompts
from cfgtui.engine.models.local.context import refuse_too_long
from cfgtui.engine.models.local.grammar import Grammar, GrammarAfterReasoning
from cfgtui.engine.models.local.memory import MemoryMonitor, is_out_of_memory
from cfgtui.engine.models.local.sampler import Sampler
from cfgtui.engine.video.sampling import Frames
from cfgtui.store.folder.settings import ModelSpec

_OUT_OF_MEMORY = Reply(error="Out of memory. Use fewer --frames or --max-pixels.")
_CONTEXT_FULL = (
    "A reply was cut off at the end of the model's context, so a higher --max-tokens would not "
    "help it. Fewer frames or a shorter prompt would."
)


@dataclass(frozen=True)
class Recipient:
    """Where the outcomes of some prompts go. A prompt is known by its position among them."""

    reply: Callable[[int, Reply], None]
    error: Callable[[Exception], None]
    run_alone: Callable[[Mapping[int, Prompt]], None]
    """Takes the prompts that cannot be batched."""


class ModelRunner:
    """A transformers model. One thread runs it, and others may prepare its requests."""

    @torch.inference_mode()
    def __init__(self, spec: ModelSpec, halted: threading.Event) -> None:
        self._spec = spec
        self._halted = halted
        self._model, self._chat = loading.load(spec)
        self._memory = MemoryMonitor(self._model)
        self._sees_frames = False
        self._eos_ids = loading.eos_token_ids(self._model, self._chat)
        self._penalty = self._model.generation_config.repetition_penalty or 1
        # A model's own sampling defaults, such as Qwen's top_k of 1, would undo a run's settings.
        self._model.generation_config = transformers.GenerationConfig(
            eos_token_id=self._eos_ids, pad_token_id=next(iter(self._eos_ids), None)
        )
        self.has_own_code = own_code.is_own_code(self._model, self._chat.processor)
        self.is_on_cpu = self._model.device.type == "cpu"
        self.scheduler = None
        if spec.shared_prefix and not self.has_own_code and batchable_length(self._model.config):
            self.scheduler = Scheduler(self._model, self._memory, cuda_kernels=spec.cuda_kernels)

    def prepare(
        self, prompts: Sequence[Prompt], frames: Frames | None, recipient: Recipient
    ) -> Request | None:
        """Encode the prompts, and return those that can be batched. The recipient gets the rest."""
        if frames and not self._sees_frames:
            loading.require_vision(self._spec, self._model, self._chat)
            self._sees_frames = True
        self.raise_if_halted()
        texts = [prompt.text for prompt in prompts]
        encoded = self._chat.encode_together(texts, frames) if texts and self.scheduler else None
        if encoded:
            lengths = [len(ids) for ids in encoded.ids]
        else:
            lengths = [self._chat.count_tokens(text, frames) for text in texts]
        refusals = refuse_too_long(self._chat, prompts, lengths, frames)
        for position, refusal in refusals.items():
            recipient.reply(position, refusal)

        batched, alone = {}, {}
        for position, (prompt, length) in enumerate(zip(prompts, lengths, strict=True)):
            if position in refusals:
                continue
            room = self._chat.context_length - length
            prompt = replace(prompt, max_tokens=min(prompt.max_tokens or room, room))
            if encoded and self.scheduler and length < self.scheduler.batchable_length:
                batched[position] = prompt
            else:
                alone[position] = prompt
        if alone:
            recipient.run_alone(alone)
        if not (encoded and batched):
            return None
        return self._make_request(batched, encoded, texts[0], frames, recipient)

    def run_alone(self, prompt: Prompt, frames: Frames | None) -> Reply:
        """Generate one reply with transformers' `generate`, but with our sampler's tokens."""
        self.raise_if_halted()
        try:
            return self._generate(prompt, frames)
        except (RuntimeError, MemoryError) as error:
            if not is_out_of_memory(error):
                raise
            return _OUT_OF_MEMORY

    def raise_if_halted(self) -> None:
        """Raise HaltedError if the engine has told the model to stop."""
        if self._halted.is_set():
            raise HaltedError

    def _make_request(
        self,
        prompts: Mapping[int, Prompt],
        encoded: EncodedPrompts,
        first_text: str,
        frames: Frames | None,
        recipient: Recipient,
    ) -> Request:
        assert self.scheduler
        model, length = self.scheduler.model, encoded.common_length

        def encode_again() -> PrefixInputs:
            return model.prepare_prefix(self._chat.encode(first_text, frames), length)

        def on_end(sequence: requests.Sequence, ending: Ending) -> None:
            position = sequence.position
            if ending is Ending.TOO_LONG_TO_BATCH:
                recipient.run_alone({position: prompts[position]})
            elif ending is Ending.OUT_OF_MEMORY:
                recipient.reply(position, _OUT_OF_MEMORY)
            else:
                costs = (sequence.seconds, sequence.peak_mb)
                reply = self._make_reply(sequence.sampler, ExecutionMode.BATCHED, *costs)
                recipient.reply(position, reply)

        sequences = [
            requests.Sequence(position, self._make_sampler(prompt, encoded.ids[position]))
            for position, prompt in prompts.items()
        ]
        inputs = model.prepare_prefix(encoded.first_inputs, length)
        return Request(sequences, length, inputs, encode_again, on_end, recipient.error)

    def _generate(self, prompt: Prompt, frames: Frames | None) -> Reply:
        started = monotonic()
        self._memory.reset_peak()
        inputs = own_code.to_model(self._chat.encode(prompt.text, frames), self._model)
        reply = self._make_sampler(prompt, inputs["input_ids"][0].tolist())

        def force_sampled_token(_: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
            self.raise_if_halted()
            if not reply.done:
                sampler.choose_tokens([reply], scores)
            forced = torch.full_like(scores, -torch.inf)
            forced[0, reply.output_ids[-1]] = 0
            return forced

        processors: Any = [force_sampled_token]
        self._model.generate(
            **inputs, max_new_tokens=prompt.max_tokens, logits_processor=processors
        )
        peak_mb = self._memory.peak_mb()
        return self._make_reply(reply, ExecutionMode.PLAIN, monotonic() - started, peak_mb)

    def _make_sampler(self, prompt: Prompt, input_ids: Sequence[int]) -> Sampler:
        reasoning = self._chat.reasoning
        grammar: Grammar | None = None
        if prompt.schema and (reasoning.opened_by_prompt or reasoning.may_open(prompt.text)):
            grammar = GrammarAfterReasoning(self._grammar_tokenizer, prompt.schema, reasoning)
        elif prompt.schema:
            grammar = Grammar(self._grammar_tokenizer, prompt.schema)
        return Sampler(prompt, input_ids, self._eos_ids, self._penalty, grammar)

    def _make_reply(
        self, finished: Sampler, mode: ExecutionMode, seconds: float, peak_mb: float
    ) -> Reply:
        input_tokens, output_tokens = len(finished.input_ids), len(finished.output_ids)
        warnings = self._chat.warnings
        if not finished.reached_eos and finished.length == self._chat.context_length:
            warnings += (_CONTEXT_FULL,)
        return Reply(
            text=self._chat.reasoning.reply_text(finished.output_ids),
            cut_off=not finished.reached_eos,
            usage=make_usage(self._spec, input_tokens, output_tokens, seconds, peak_mb),
            path=mode,
            warnings=warnings,
        )

    @cached_property
    def _grammar_tokenizer(self) -> LLTokenizer:
        return llguidance.hf.from_tokenizer(self._chat.tokenizer, eos_token=self._eos_ids)
