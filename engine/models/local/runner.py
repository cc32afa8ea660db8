"""Answer prompts with a loaded model: in batches on a shared prefix, or else one by one."""

import logging
import threading
from collections.abc import Callable, Sequence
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
from cfgtui.engine.models.local import loading, own_code
from cfgtui.engine.models.local.chat import EncodedPrompts
from cfgtui.engine.models.local.context import refuse_too_long
from cfgtui.engine.models.local.grammar import Grammar, GrammarAfterReasoning
from cfgtui.engine.models.local.memory import (
    RESERVED_OUTPUT_TOKENS,
    MemoryMonitor,
    is_out_of_memory,
)
from cfgtui.engine.models.local.prefix import SharedPrefix, common_length, shareable_length
from cfgtui.engine.models.local.sampler import Sampler
from cfgtui.engine.video.sampling import Frames
from cfgtui.store.folder.settings import ModelSpec

_OUT_OF_MEMORY = Reply(error="Out of memory. Use fewer --frames or --max-pixels.")
_CONTEXT_FULL = (
    "A reply was cut off at the end of the model's context, so a higher --max-tokens would not "
    "help it. Fewer frames or a shorter prompt would."
)

log = logging.getLogger("cfgtui.engine")

_Finish = Callable[[int, Reply], None]
"""Takes a prompt's position and its reply."""


@dataclass(frozen=True)
class _PrefixCost:
    """What each prompt is charged for the shared prefix."""

    seconds: float
    peak_mb: float


class ModelRunner:
    """Generates replies with a transformers model. Only one thread may use it."""

    def __init__(self, spec: ModelSpec, halted: threading.Event) -> None:
        self._spec = spec
        self._halted = halted
        self._model, self._chat = loading.load(spec)
        self._memory = MemoryMonitor(self._model)
        self._sees_frames = False
        shares = spec.shared_prefix and not own_code.is_own_code(self._model, self._chat.processor)
        self._shareable_length = shareable_length(self._model.config) if shares else 0
        self._eos_ids = loading.eos_token_ids(self._model, self._chat)
        self._penalty = self._model.generation_config.repetition_penalty or 1
        # A model's own sampling defaults, such as Qwen's top_k of 1, would undo a run's settings.
        self._model.generation_config = transformers.GenerationConfig(
            eos_token_id=self._eos_ids, pad_token_id=next(iter(self._eos_ids), None)
        )

    @torch.inference_mode()
    def run(
        self,
        prompts: Sequence[Prompt],
        frames: Frames | None,
        deliver: Callable[[tuple[int, Reply]], None],
    ) -> None:
        """Pass each prompt's position and reply to `deliver`, as soon as the reply is complete."""
        if frames and not self._sees_frames:
            loading.require_vision(self._spec, self._model, self._chat)
            self._sees_frames = True
        self._raise_if_stopped()
        waiting = dict(enumerate(prompts))

        def finish(position: int, reply: Reply) -> None:
            del waiting[position]
            deliver((position, reply))

        started = monotonic()
        encoded = self._encode_for_sharing(prompts, frames)
        if encoded:
            lengths = [len(ids) for ids in encoded.ids]
        else:
            lengths = [self._chat.count_tokens(prompt.text, frames) for prompt in prompts]
        for position, refusal in refuse_too_long(self._chat, prompts, lengths, frames).items():
            finish(position, refusal)
        for position, prompt in waiting.items():
            room = self._chat.context_length - lengths[position]
            waiting[position] = replace(prompt, max_tokens=min(prompt.max_tokens or room, room))

        ran_out_of_memory = False
        sharing = {
            position: prompt
            for position, prompt in waiting.items()
            if lengths[position] < self._shareable_length
        }
        if encoded and sharing:
            arguments = (encoded, sharing, finish, started)
            ran_out_of_memory = not _try_within_memory(self._run_on_shared_prefix, *arguments)
        for position, prompt in list(waiting.items()):
            if ran_out_of_memory or not _try_within_memory(
                self._run_alone, position, prompt, frames, finish
            ):
                finish(position, _OUT_OF_MEMORY)

    def _encode_for_sharing(
        self, prompts: Sequence[Prompt], frames: Frames | None
    ) -> EncodedPrompts | None:
        """Encode the prompts together, or return None if they cannot share a prefix."""
        if not (prompts and self._shareable_length):
            return None
        return self._chat.encode_together([prompt.text for prompt in prompts], frames)

    def _run_on_shared_prefix(
        self, encoded: EncodedPrompts, waiting: dict[int, Prompt], finish: _Finish, started: float
    ) -> None:
        """Run the prefix once and the prompts in batches, which are halved if memory runs out.

        A reply that grows too long to share the prefix is left unfinished.
        """
        self._memory.reset_peak()
        inputs = encoded.first_inputs.to(self._model.device)
        prefix = SharedPrefix(self._model, inputs, common_length(encoded.ids))
        peak_mb = self._memory.peak_mb()
        prefix_cost = _PrefixCost((monotonic() - started) / len(waiting), peak_mb)
        max_batch_size = len(waiting)
        while waiting:
            sizes = [
                (len(encoded.ids[position]) - prefix.length, prompt.max_tokens or 0)
                for position, prompt in waiting.items()
            ]
            batch_size = min(max_batch_size, self._memory.batch_size(prefix.length, sizes))
            batch = list(waiting)[:batch_size]
            samplers = {
                position: self._make_sampler(waiting[position], encoded.ids[position])
                for position in batch
            }
            if not _try_within_memory(self._run_batch, prefix, samplers, prefix_cost, finish):
                log.warning("Out of memory with a batch of %d.", len(batch))
                if len(batch) > 1:
                    max_batch_size = len(batch) // 2
                    batch = [position for position in batch if samplers[position].done]
                else:
                    finish(batch[0], _OUT_OF_MEMORY)
            for position in batch:
                del waiting[position]
            prefix.rewind()

    def _run_batch(
        self,
        prefix: SharedPrefix,
        samplers: dict[int, Sampler],
        prefix_cost: _PrefixCost,
        finish: _Finish,
    ) -> None:
        """Generate a batch's replies, one token of each at a step.

        A step's time is divided among its tokens, and the batch's memory among its prompts.
        """
        base_mb = self._memory.reset_peak()
        step_started = monotonic()
        seconds = dict.fromkeys(samplers, prefix_cost.seconds)
        step_tokens = {
            position: sampler.input_ids[prefix.length :] for position, sampler in samplers.items()
        }
        step = 0
        while step_tokens:
            self._raise_if_stopped()
            step += 1
            if step % RESERVED_OUTPUT_TOKENS == 0:
                self._check_room_to_go_on(len(step_tokens), len(samplers))
            logits = prefix.extend(step_tokens)
            for position, row in zip(step_tokens, logits, strict=True):
                samplers[position].choose(row)
            now = monotonic()
            seconds_per_token = (now - step_started) / sum(map(len, step_tokens.values()))
            step_started = now
            next_tokens: dict[int, Sequence[int]] = {}
            for position, tokens in step_tokens.items():
                seconds[position] += seconds_per_token * len(tokens)
                sampler = samplers[position]
                if sampler.done:
                    own_mb = (self._memory.peak_mb() - base_mb) / len(samplers)
                    peak_mb = max(prefix_cost.peak_mb, base_mb + own_mb)
                    mode = ExecutionMode.SHARED_PREFIX
                    finish(position, self._make_reply(sampler, mode, seconds[position], peak_mb))
                elif sampler.length < self._shareable_length:
                    next_tokens[position] = sampler.output_ids[-1:]
            step_tokens = next_tokens

    def _check_room_to_go_on(self, unfinished: int, batch_size: int) -> None:
        """Give up a batch of long replies before memory is full, which can kill the process."""
        if batch_size > 1 and not self._memory.has_room_for(unfinished * RESERVED_OUTPUT_TOKENS):
            raise MemoryError

    def _run_alone(
        self, position: int, prompt: Prompt, frames: Frames | None, finish: _Finish
    ) -> None:
        """Generate one reply with transformers' `generate`, but with our sampler's tokens."""
        self._raise_if_stopped()
        started = monotonic()
        self._memory.reset_peak()
        inputs = own_code.to_model(self._chat.encode(prompt.text, frames), self._model)
        sampler = self._make_sampler(prompt, inputs["input_ids"][0].tolist())

        def force_sampled_token(_: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
            self._raise_if_stopped()
            token = 0 if sampler.done else sampler.choose(scores[0])
            forced = torch.full_like(scores, -torch.inf)
            forced[0, token] = 0
            return forced

        processors: Any = [force_sampled_token]
        self._model.generate(
            **inputs, max_new_tokens=prompt.max_tokens, logits_processor=processors
        )
        peak_mb = self._memory.peak_mb()
        seconds = monotonic() - started
        finish(position, self._make_reply(sampler, ExecutionMode.PLAIN, seconds, peak_mb))

    def _make_sampler(self, prompt: Prompt, input_ids: Sequence[int]) -> Sampler:
        reasoning = self._chat.reasoning
        grammar: Grammar | None = None
        if prompt.schema and (reasoning.opened_by_prompt or reasoning.may_open(prompt.text)):
            grammar = GrammarAfterReasoning(self._grammar_tokenizer, prompt.schema, reasoning)
        elif prompt.schema:
            grammar = Grammar(self._grammar_tokenizer, prompt.schema)
        return Sampler(prompt, input_ids, self._eos_ids, self._penalty, grammar)

    def _make_reply(
        self, sampler: Sampler, mode: ExecutionMode, seconds: float, peak_mb: float
    ) -> Reply:
        input_tokens, output_tokens = len(sampler.input_ids), len(sampler.output_ids)
        warnings = self._chat.warnings
        if not sampler.reached_eos and sampler.length == self._chat.context_length:
            warnings += (_CONTEXT_FULL,)
        return Reply(
            text=self._chat.reasoning.reply_text(sampler.output_ids),
            cut_off=not sampler.reached_eos,
            usage=make_usage(self._spec, input_tokens, output_tokens, seconds, peak_mb),
            path=mode,
            warnings=warnings,
        )

    def _raise_if_stopped(self) -> None:
        if self._halted.is_set():
            raise HaltedError

    @cached_property
    def _grammar_tokenizer(self) -> LLTokenizer:
        return llguidance.hf.from_tokenizer(self._chat.tokenizer, eos_token=self._eos_ids)


def _try_within_memory(function: Callable[..., None], *arguments: object) -> bool:
    """Call a function, and return False if memory ran out. Its tensors are then free again."""
    try:
        function(*arguments)
    except (RuntimeError, MemoryError) as error:
        if not is_out_of_memory(error):
            raise
        return False
    return True
