"""The JSON object that an agent replies with on each turn: its schema and its parser."""

from collections.abc import Mapping, Sequence
from typing import Any

from cfgtui.engine.agent.signatures import ANSWER, CONTEXT, Signature
from cfgtui.engine.formats.readers.rows import to_json_value
from cfgtui.engine.models.interface import Reply, object_schema
from cfgtui.engine.models.reasoning import split_reasoning
from cfgtui.engine.models.replies import parse_json_object
from cfgtui.store.dataset.content import OPTION_LETTERS
from cfgtui.store.evaluation.traces import TraceStep

_NOTE_SCHEMA = {"type": "string", "maxLength": 300}
_OPEN_ANSWER_SCHEMA = {"type": "string", "maxLength": 600}


def turn_schema(
    tools: Mapping[str, Signature], options: Sequence[str], *, first_turn: bool, may_answer: bool
) -> dict[str, Any]:
    """Return the schema of one turn's reply: a short note, and then exactly one call.

    The first turn's note describes the frames, which the agent does not see again. A later
    turn's note says why it makes its call.
    """
    argument_schemas = {}
    if may_answer:
        argument_schemas[ANSWER] = object_schema({"text": _answer_schema(options)})
    for name, signature in tools.items():
        argument_schemas[name] = _limit_digits(signature.schema)
    calls = [
        object_schema({"tool": {"const": name}, "arguments": schema})
        for name, schema in argument_schemas.items()
    ]
    note_key = CONTEXT if first_turn else "thought"
    return object_schema({note_key: _NOTE_SCHEMA, "call": {"anyOf": calls}})


def parse_turn(reply: Reply) -> tuple[TraceStep, str]:
    """Return the call that a reply makes, and its notes on the video if it has any.

    A reply that cannot be parsed becomes a failed step, whose result tells the agent why.
    """
    reasoning, text = split_reasoning(reply.text)
    step = TraceStep(
        tool="(unreadable)",
        reasoning=reasoning,
        tokens=reply.usage.tokens,
        seconds=reply.usage.seconds,
    )
    try:
        turn = _parse_json(reply)
    except ValueError as error:
        failure = {
            "result": f"That reply cannot be used: {error}.",
            "failed": True,
            "thought": text[:500],
        }
        return step.model_copy(update=failure), ""
    call = {
        "tool": str(turn["call"].get("tool")),
        "arguments": turn["call"].get("arguments", {}),
        "thought": str(turn.get("thought") or ""),
    }
    return step.model_copy(update=call), str(turn.get(CONTEXT) or "")


def _parse_json(reply: Reply) -> dict[str, Any]:
    """Return the reply's JSON object. Raises ValueError unless it has a well-formed call."""
    if reply.cut_off:
        raise ValueError("it was cut off")
    turn: dict[str, Any] = to_json_value(parse_json_object(reply.text))
    call = turn.get("call")
    if not isinstance(call, dict) or not isinstance(call.get("arguments", {}), dict):
        raise ValueError('it has no "call" with "tool" and "arguments"')
    if call.get("tool") == ANSWER and call.get("arguments", {}).get("text") is None:
        raise ValueError('the answer has no "text"')
    return turn


def _answer_schema(options: Sequence[str]) -> dict[str, Any]:
    if options:
        return {"enum": list(OPTION_LETTERS[: len(options)])}
    return _OPEN_ANSWER_SCHEMA


def _limit_digits(schema: Any) -> Any:
    """Return the schema with every number limited to a few digits.

    Without a limit, a small model may go on writing digits until it runs out of tokens. Limits
    that the schema already has are kept.
    """
    if isinstance(schema, list):
        return [_limit_digits(member) for member in schema]
    if not isinstance(schema, dict):
        return schema
    limits: dict[str, Any] = {}
    if schema.get("type") in ("number", "integer"):
        limits = {"minimum": -100_000, "maximum": 100_000}
    if schema.get("type") == "number":
        limits["multipleOf"] = 0.001
    return limits | {key: _limit_digits(value) for key, value in schema.items()}
