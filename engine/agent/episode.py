"""One question's course: the context stage, and then a turn at a time until the agent answers."""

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
from cfgtui.engine.formats.readers.rows import to_json_value
from cfgtui.engine.models.interface import Prompt, Reply, object_schema
from cfgtui.engine.models.replies import parse_json_object
from cfgtui.engine.prompts import Template
from cfgtui.engine.video.sampling import Frames
from cfgtui.store.dataset.content import OPTION_LETTERS
from cfgtui.store.evaluation.answers import Outcome, Usage, sum_usage
from cfgtui.store.evaluation.traces import TraceStep

_NOTE = {"type": "string", "maxLength": 300}


@dataclass(frozen=True)
class AgentConfig:
    """All that an agent needs besides its model. It can be sent to another process."""

    workshop: PrimitivesConfig
    template: Template
    composites: Mapping[str, str]
    """Each one's code."""
    max_turns: int
    min_calls: int

    def signatures(self) -> dict[str, Signature]:
        own = (
            static_checks.signature_of(static_checks.parse_tool(code))
            for code in self.composites.values()
        )
        return {
            each.name: each
            for each in (*available_primitives(web=self.workshop.settings.web), *own)
        }


@dataclass(frozen=True)
class EpisodeResult:
    reply: Reply
    outcome: Outcome | None
    """None where it follows from the reply."""
    trace: tuple[TraceStep, ...]


class Episode:
    def __init__(
        self,
        kit: AgentConfig,
        tools: Mapping[str, Signature],
        question: Prompt,
        options: Sequence[str],
        overview: Frames,
        primitives: Primitives,
    ) -> None:
        self._kit, self._tools, self._question, self._options = kit, tools, question, options
        self._overview, self._primitives = overview, primitives
        self._steps: list[TraceStep] = []
        self._usages: list[Usage] = []
        """Of its turns. Those of its tools are with the primitives."""
        self._calls = 0
        self._tool_seconds = 0.0

    def prompt(self) -> Prompt:
        turn, like = len(self._usages), self._question
        text = self._kit.template.render(
            tools=self._tools.values(),
            seconds=self._overview.seconds,
            question=like.text,
            steps=self._steps,
            may_answer=self._may_answer,
            turns_left=self._kit.max_turns - turn,
        )
        schema = object_schema(
            {"thought" if turn else CONTEXT: _NOTE, "call": self._calls_schema()}
        )
        return replace(like.reseeded(turn), text=text, schema=schema)

    def take(self, reply: Reply) -> EpisodeResult | None:
        """Act on a turn's reply. None means that it goes on."""
        if reply.error:
            return EpisodeResult(reply, None, ())
        first = not self._usages
        self._usages.append(reply.usage)
        step, notes = _step_in(reply)
        if first:  # the context bears the cost of the turn that wrote it
            costs = {"tokens": step.tokens, "seconds": step.seconds}
            seen = self._overview.times_in_video
            self._steps.append(
                TraceStep(tool=CONTEXT, result=notes, looked_at=seen).model_copy(update=costs)
            )
            step = step.model_copy(update=dict.fromkeys(costs, 0))
        if step.tool == ANSWER:
            if self._may_answer:
                return self._end(step, reply, str(step.arguments["text"]))
            step = step.model_copy(update={"result": "Call a tool first.", "failed": True})
        if len(self._usages) > self._kit.max_turns:
            unmet = step.model_copy(update={"result": "No turn was left.", "failed": True})
            return self._end(unmet, reply, "", Outcome.OUT_OF_TURNS)
        try:
            self._steps.append(step if step.failed else self._carry_out(step))
        except ModelError as error:
            return EpisodeResult(Reply(error=str(error)), None, ())
        return None

    @property
    def _may_answer(self) -> bool:
        return self._calls >= self._kit.min_calls

    def _calls_schema(self) -> dict[str, Any]:
        letters = list(OPTION_LETTERS[: len(self._options)])
        said = {"enum": letters} if letters else {"type": "string", "maxLength": 600}
        arguments = {ANSWER: object_schema({"text": said})} if self._may_answer else {}
        arguments |= {name: _bounded(each.schema) for name, each in self._tools.items()}
        calls = (
            object_schema({"tool": {"const": n}, "arguments": a}) for n, a in arguments.items()
        )
        return {"anyOf": list(calls)}

    def _carry_out(self, step: TraceStep) -> TraceStep:
        primitives, name, began = self._primitives, step.tool, monotonic()
        done, spent = len(primitives.steps), len(primitives.usages)
        self._calls += 1
        try:
            if name not in self._tools:
                raise ToolError(
                    f"There is no tool {name!r}. Use {', '.join([*self._tools, ANSWER])}."
                )
            arguments = self._tools[name].checked(step.arguments)
            if code := self._kit.composites.get(name):
                found = sandbox.run_tool(code, name, arguments, primitives.call)
            else:
                found = primitives.call(name, arguments)
            result, failed = as_observation(found), False
        except ToolError as error:
            result, failed = str(error), True
        inner, seconds = primitives.steps[done:], monotonic() - began
        if len(primitives.usages) == spent:  # else its model's time counts, without any queueing
            self._tool_seconds += seconds
        return step.model_copy(
            update={
                "result": result,
                "failed": failed,
                "tokens": sum_usage([Usage(tokens=step.tokens), *primitives.usages[spent:]]).tokens,
                "seconds": (step.seconds or 0) + seconds,
                "looked_at": tuple(sorted({time for each in inner for time in each.looked_at})),
                "inner": tuple(inner) if name in self._kit.composites else (),
            }
        )

    def _end(
        self, step: TraceStep, last: Reply, text: str, outcome: Outcome | None = None
    ) -> EpisodeResult:
        usage = sum_usage([*self._usages, *self._primitives.usages])
        usage = replace(
            usage,
            turns=len(self._usages),
            tool_calls=self._calls,
            primitive_ops=len(self._primitives.steps),
            seconds=usage.seconds and usage.seconds + self._tool_seconds,
        )
        return EpisodeResult(
            Reply(text, usage=usage, path=last.path), outcome, (*self._steps, step)
        )


def _step_in(reply: Reply) -> tuple[TraceStep, str]:
    """The call that a reply makes, and the context that it writes down."""
    step = TraceStep(tool="(unreadable)", tokens=reply.usage.tokens, seconds=reply.usage.seconds)
    try:
        if reply.cut_off:
            raise ValueError("it was cut off")
        said = to_json_value(parse_json_object(reply.text))
        call = said.get("call")
        if not isinstance(call, dict) or not isinstance(given := call.get("arguments", {}), dict):
            raise ValueError('it has no "call" with "tool" and "arguments"')
        if call.get("tool") == ANSWER and given.get("text") is None:
            raise ValueError('the answer has no "text"')
    except ValueError as error:
        fault = {"result": f"That reply cannot be used: {error}.", "failed": True}
        return step.model_copy(update=fault | {"thought": reply.text[:500]}), ""
    read = {
        "tool": str(call.get("tool")),
        "arguments": given,
        "thought": str(said.get("thought") or ""),
    }
    return step.model_copy(update=read), str(said.get(CONTEXT) or "")


def _bounded(schema: Any) -> Any:
    """Numbers get few digits, or a small model may never end one."""
    if not isinstance(schema, dict):
        return schema
    inner = {key: _bounded(value) for key, value in schema.items()}
    if schema.get("type") in ("number", "integer"):
        limits = {"minimum": -100_000, "maximum": 100_000}
        return limits | ({"multipleOf": 0.001} if schema["type"] == "number" else {}) | inner
    return inner
