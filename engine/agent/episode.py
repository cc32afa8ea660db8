"""An agent's work on one question: one call on each turn, until it answers or has no turn left."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from time import monotonic
from typing import Any

from cfgtui.engine.agent import sandbox, static_checks
from cfgtui.engine.agent.primitives import ModelError, Primitives, PrimitivesConfig, as_observation
from cfgtui.engine.agent.signatures import (
    ANSWER,
    CONTEXT,
    Signature,
    ToolError,
    available_primitives,
)
from cfgtui.engine.agent.turns import parse_turn, turn_schema
from cfgtui.engine.models.interface import Prompt, Reply
from cfgtui.engine.prompts import Template
from cfgtui.engine.video.sampling import Frames
from cfgtui.store.evaluation.answers import Outcome, Usage, sum_usage
from cfgtui.store.evaluation.traces import TraceStep


@dataclass(frozen=True)
class AgentConfig:
    """Everything that an agent needs besides its model. It can be sent to another process."""

    primitives_config: PrimitivesConfig
    template: Template
    """The prompt of each turn."""
    composites: Mapping[str, str]
    """The source code of each composite tool, by name."""
    max_turns: int
    """How many turns may follow the first."""
    min_calls: int
    """How many tool calls the agent must make before it may answer."""

    def signatures(self) -> dict[str, Signature]:
        """Return the tools that the agent is offered, by name, with the primitives first."""
        signatures = available_primitives(web=self.primitives_config.settings.web)
        for code in self.composites.values():
            signatures.append(static_checks.signature_of(static_checks.parse_tool(code)))
        return {signature.name: signature for signature in signatures}


@dataclass(frozen=True)
class EpisodeResult:
    """How an episode ended: the final answer with the total usage, and the steps to it."""

    reply: Reply
    outcome: Outcome | None
    """Set when the agent ran out of turns. Otherwise the caller derives it from the reply."""
    trace: tuple[TraceStep, ...]


class Episode:
    """The state of an agent on one question.

    The caller sends `next_prompt()` to the model and passes the reply to `process_reply()`, until
    that returns a result. This lets the turns of several episodes share one batch.
    """

    def __init__(
        self,
        config: AgentConfig,
        tools: Mapping[str, Signature],
        question: Prompt,
        options: Sequence[str],
        overview: Frames,
        primitives: Primitives,
    ) -> None:
        """`overview` is the frames sampled from the question's clip, which the first turn sees."""
        self._config = config
        self._tools = tools
        self._question = question
        self._options = options
        self._overview = overview
        self._primitives = primitives
        self._steps: list[TraceStep] = []
        # The model calls that tools make are not here, but in `primitives.usages`.
        self._turn_usages: list[Usage] = []
        self._tool_calls = 0
        self._tool_seconds = 0.0

    def next_prompt(self) -> Prompt:
        """Return the next turn's prompt, which shows the question and every step so far."""
        turn = len(self._turn_usages)
        text = self._config.template.render(
            tools=self._tools.values(),
            seconds=self._overview.seconds,
            question=self._question.text,
            steps=self._steps,
            may_answer=self._may_answer,
            turns_left=self._config.max_turns - turn,
        )
        schema = turn_schema(
            self._tools, self._options, first_turn=turn == 0, may_answer=self._may_answer
        )
        return replace(self._question.reseeded(turn), text=text, schema=schema)

    def process_reply(self, reply: Reply) -> EpisodeResult | None:
        """Act on one turn's reply. Return the result if the episode is over, and None if not."""
        if reply.error:
            return EpisodeResult(reply, None, ())
        self._turn_usages.append(reply.usage)
        step, notes = parse_turn(reply)
        if len(self._turn_usages) == 1:
            # The first turn's cost goes to the step for its notes, and must not count twice.
            self._record_notes(notes, step)
            step = step.model_copy(update={"tokens": 0, "seconds": 0})

        if step.tool == ANSWER:
            if self._may_answer:
                return self._finish(step, reply, str(step.arguments["text"]))
            step = _mark_failed(step, "Call a tool first.")
        if len(self._turn_usages) > self._config.max_turns:
            step = _mark_failed(step, "No turn was left.")
            return self._finish(step, reply, "", Outcome.OUT_OF_TURNS)
        if not step.failed:
            try:
                step = self._execute(step)
            except ModelError as error:
                return EpisodeResult(Reply(error=str(error)), None, ())
        self._steps.append(step)
        return None

    @property
    def _may_answer(self) -> bool:
        return self._tool_calls >= self._config.min_calls

    def _record_notes(self, notes: str, first_step: TraceStep) -> None:
        step = TraceStep(tool=CONTEXT, result=notes, looked_at=self._overview.times_in_video)
        costs = {"tokens": first_step.tokens, "seconds": first_step.seconds}
        self._steps.append(step.model_copy(update=costs))

    def _execute(self, step: TraceStep) -> TraceStep:
        """Run the step's call, and return the step with its result and its costs filled in."""
        steps_before = len(self._primitives.steps)
        usages_before = len(self._primitives.usages)
        started = monotonic()
        self._tool_calls += 1
        try:
            result = as_observation(self._call_tool(step.tool, step.arguments))
            failed = False
        except ToolError as error:
            result = str(error)
            failed = True
        seconds = monotonic() - started

        inner_steps = self._primitives.steps[steps_before:]
        model_usages = self._primitives.usages[usages_before:]
        # A tool that asks the model is timed by the model's usage, which leaves out queueing.
        if not model_usages:
            self._tool_seconds += seconds
        frame_times = {time for inner in inner_steps for time in inner.looked_at}
        return step.model_copy(
            update={
                "result": result,
                "failed": failed,
                "tokens": sum_usage([Usage(tokens=step.tokens), *model_usages]).tokens,
                "seconds": (step.seconds or 0) + seconds,
                "looked_at": tuple(sorted(frame_times)),
                "inner": tuple(inner_steps) if step.tool in self._config.composites else (),
            }
        )

    def _call_tool(self, name: str, arguments: Mapping[str, Any]) -> Any:
        if name not in self._tools:
            raise ToolError(f"There is no tool {name!r}. Use {', '.join([*self._tools, ANSWER])}.")
        arguments = self._tools[name].validate_arguments(arguments)
        if code := self._config.composites.get(name):
            return sandbox.run_tool(code, name, arguments, self._primitives.call)
        return self._primitives.call(name, arguments)

    def _finish(
        self, last_step: TraceStep, last_reply: Reply, answer: str, outcome: Outcome | None = None
    ) -> EpisodeResult:
        usage = replace(
            sum_usage([*self._turn_usages, *self._primitives.usages]),
            turns=len(self._turn_usages),
            tool_calls=self._tool_calls,
            primitive_ops=len(self._primitives.steps),
        )
        if usage.seconds:
            usage = replace(usage, seconds=usage.seconds + self._tool_seconds)
        reply = Reply(answer, usage=usage, path=last_reply.path)
        return EpisodeResult(reply, outcome, (*self._steps, last_step))


def _mark_failed(step: TraceStep, reason: str) -> TraceStep:
    return step.model_copy(update={"result": reason, "failed": True})
