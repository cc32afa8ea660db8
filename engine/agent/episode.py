"""An agent's work on one question: one call on each turn, until it answers or has no turn left."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from time import monotonic
from typing import Any

from cfgtui.engine.agent import sandbox, static_checks
from cfgtui.engine.agent.primitives import (
    NoReplyError,
    Primitives,
    PrimitivesConfig,
    as_observation,
)
from cfgtui.engine.agent.signatures import (
    ANSWER,
    CONTEXT,
    Signature,
    ToolError,
    available_primitives,
)
from cfgtui.engine.agent.turns import parse_turn, turn_schema
from cfgtui.engine.models.interface import ExecutionMode, Prompt, Reply, with_reasoning
from cfgtui.engine.models.reasoning import without_reasoning
from cfgtui.engine.prompts import Template
from cfgtui.engine.video.sampling import Frames
from cfgtui.store.evaluation.answers import Outcome, Usage, sum_usage
from cfgtui.store.evaluation.traces import TraceStep

# This is not in a template, since a run can tell only that the templates it began with changed.
_FRAMES_NOTE = "The frames above are from your latest call to {tool}, and are at {times} s."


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
        config = self.primitives_config
        signatures = available_primitives(config.signatures, web=config.settings.web)
        for code in self.composites.values():
            signatures.append(static_checks.signature_of(static_checks.parse_tool(code)))
        return {signature.name: signature for signature in signatures}


@dataclass(frozen=True)
class EpisodeResult:
    """How an episode ended: the final answer with the total usage, and the steps to it."""

    reply: Reply
    outcome: Outcome | None
    """Set when the agent gave no answer. Otherwise the caller derives it from the reply."""
    trace: tuple[TraceStep, ...]


class Episode:
    """The state of an agent on one question.

    The caller sends `next_prompt()` and `frames` to the model, and passes the reply to
    `process_reply()`, until that returns a result. This lets several episodes take turns together.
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
        self.frames: Frames | None = overview
        """What the next turn sees. After the first, it is the latest frames that a tool gave."""
        self._frames_note = ""
        self._config = config
        self._version = config.primitives_config.version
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
        self._any_cut_off = False
        self._path: ExecutionMode | None = None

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
        if self._frames_note:
            text = f"{self._frames_note}\n\n{text}"
        schema = turn_schema(
            self._tools, self._options, first_turn=turn == 0, may_answer=self._may_answer
        )
        return replace(self._question.reseeded(turn), text=text, schema=schema)

    def process_reply(self, reply: Reply) -> EpisodeResult | None:
        """Act on one turn's reply. Return the result if the episode is over, and None if not."""
        if reply.error:
            return EpisodeResult(reply, None, ())
        self._turn_usages.append(reply.usage)
        self._any_cut_off |= reply.cut_off
        step, notes = parse_turn(reply)
        if len(self._turn_usages) == 1:
            self._path = reply.path  # Only this turn is sure to have frames.
            self.frames = None
            # The first turn's cost goes to the step for its notes, and must not count twice.
            self._record_notes(notes, step)
            step = step.model_copy(update={"tokens": 0, "seconds": 0})

        if reply.cut_off and self._version > 1:
            return self._finish(step, without_reasoning(reply.text), outcome=Outcome.CUT_OFF)
        if step.tool == ANSWER:
            if self._may_answer:
                return self._finish(step, str(step.arguments["text"]))
            step = _mark_failed(step, "Call a tool first.")
        if len(self._turn_usages) > self._config.max_turns:
            # Version 1 goes on after a reply is cut off, and so may spend its turns on such ones.
            cut_off = self._any_cut_off or self._primitives.any_cut_off
            outcome = Outcome.CUT_OFF if cut_off else Outcome.OUT_OF_TURNS
            return self._finish(_mark_failed(step, "No turn was left."), outcome=outcome)
        if step.failed:
            self._steps.append(step)
            return None
        return self._execute(step)

    @property
    def _may_answer(self) -> bool:
        return self._tool_calls >= self._config.min_calls

    def _record_notes(self, notes: str, first_step: TraceStep) -> None:
        step = TraceStep(tool=CONTEXT, result=notes, looked_at=self._overview.times_in_video)
        costs = {"tokens": first_step.tokens, "seconds": first_step.seconds}
        self._steps.append(step.model_copy(update=costs))

    def _execute(self, step: TraceStep) -> EpisodeResult | None:
        """Run the step's call, and record it. Return a result if the model failed inside it."""
        steps_before = len(self._primitives.steps)
        usages_before = len(self._primitives.usages)
        started = monotonic()
        self._tool_calls += 1
        cut_off = False
        try:
            result = as_observation(self._call_tool(step.tool, step.arguments))
            step = step.model_copy(update={"result": result})
        except ToolError as error:
            step = _mark_failed(step, str(error))
        except NoReplyError as error:
            if error.reply.error:
                return EpisodeResult(error.reply, None, ())
            step = _mark_failed(step, str(error))
            cut_off = True

        inner_steps = self._primitives.steps[steps_before:]
        if self._version > 1 and not step.failed:
            self._show_frames(step.tool, inner_steps)
        usages = self._primitives.usages[usages_before:]
        step = self._with_work_done(step, inner_steps, usages, monotonic() - started)
        if cut_off:
            return self._finish(step, outcome=Outcome.CUT_OFF)
        self._steps.append(step)
        return None

    def _show_frames(self, tool: str, inner_steps: Sequence[TraceStep]) -> None:
        """Show later turns the frames that a call gave. If it gave none, the earlier ones stay."""
        if frames := self._primitives.frames_given_by(inner_steps):
            self.frames = frames
            times = ", ".join(f"{seconds:.2f}" for seconds in frames.times)
            self._frames_note = _FRAMES_NOTE.format(tool=tool, times=times)

    def _with_work_done(
        self,
        step: TraceStep,
        inner_steps: Sequence[TraceStep],
        model_usages: Sequence[Usage],
        seconds: float,
    ) -> TraceStep:
        """Add to a step what its tool's primitives saw, thought and cost."""
        # A tool that asks the model is timed by the model's usage, which leaves out queueing.
        if not model_usages:
            self._tool_seconds += seconds
        frame_times = {time for inner in inner_steps for time in inner.looked_at}
        # A lone primitive repeats its step, unless the model reasoned inside it.
        keeps_inner = step.tool in self._config.composites or any(
            inner.reasoning for inner in inner_steps
        )
        return step.model_copy(
            update={
                "tokens": sum_usage([Usage(tokens=step.tokens), *model_usages]).tokens,
                "seconds": (step.seconds or 0) + seconds,
                "looked_at": tuple(sorted(frame_times)),
                "inner": tuple(inner_steps) if keeps_inner else (),
            }
        )

    def _call_tool(self, name: str, arguments: Mapping[str, Any]) -> Any:
        if name not in self._tools:
            raise ToolError(f"There is no tool {name!r}. Use {', '.join([*self._tools, ANSWER])}.")
        arguments = self._tools[name].validate_arguments(arguments)
        if code := self._config.composites.get(name):
            signatures = self._config.primitives_config.signatures
            return sandbox.run_tool(code, name, arguments, self._primitives.call, signatures)
        return self._primitives.call(name, arguments)

    def _finish(
        self, last_step: TraceStep, answer: str = "", *, outcome: Outcome | None = None
    ) -> EpisodeResult:
        usage = replace(
            sum_usage([*self._turn_usages, *self._primitives.usages]),
            turns=self._count_turns(outcome),
            tool_calls=self._tool_calls,
            primitive_ops=len(self._primitives.steps),
        )
        if usage.seconds:
            usage = replace(usage, seconds=usage.seconds + self._tool_seconds)
        if self.frames and not last_step.looked_at:
            last_step = last_step.model_copy(update={"looked_at": self.frames.times_in_video})
        text = with_reasoning(last_step.reasoning, answer)
        reply = Reply(text, cut_off=outcome is Outcome.CUT_OFF, usage=usage, path=self._path)
        return EpisodeResult(reply, outcome, (*self._steps, last_step))

    def _count_turns(self, outcome: Outcome | None) -> int:
        """Count turns as SAGE's `num_turns` does, so that its results compare with these.

        It leaves out the first, and includes the turn that an agent is refused when it runs out.
        Version 1 counts every reply.
        """
        replies = len(self._turn_usages)
        if self._version == 1:
            return replies
        return self._config.max_turns + 1 if outcome is Outcome.OUT_OF_TURNS else replies - 1


def _mark_failed(step: TraceStep, reason: str) -> TraceStep:
    return step.model_copy(update={"result": reason, "failed": True})
