"""The shape of the small jobs that put one question about each subject to a model, as JSON."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from cfgtui.engine.models.interface import Model, Prompt, Reply
from cfgtui.engine.models.replies import parse_json_object
from cfgtui.engine.models.retrying import retry_until_valid
from cfgtui.engine.models.video_input import VideoInput
from cfgtui.store.errors import UserError

S = TypeVar("S")
"""What is asked about, such as an answer or a question."""

SENTENCE = {"type": "string", "maxLength": 240}
"""The schema of a reason, which is bounded so that every reply ends."""


@dataclass(frozen=True)
class Inquiry(Generic[S]):
    """One prompt, whose schema the reply must meet."""

    subject: S
    prompt: Prompt
    clip: tuple[float, float] | None = None


@dataclass(frozen=True)
class Inquiries(Generic[S]):
    """One job's prompts, and the video to show with them, if any."""

    inquiries: Sequence[Inquiry[S]]
    video_input: VideoInput | None = None
    check: Callable[[S, Mapping[str, Any]], object] | None = None
    """Raises ValueError if a reply meets the schema and is unusable all the same."""

    def __len__(self) -> int:
        return len(self.inquiries)


@dataclass(frozen=True)
class Response(Generic[S]):
    """The fields of a reply, or why there are none."""

    subject: S
    fields: Mapping[str, Any]
    failure: str | None = None


def perform(inputs: Inquiries[S], model: Model) -> Iterator[Response[S]]:
    """Ask each prompt, and again if its reply is unusable."""
    by_clip = defaultdict(list)
    for inquiry in inputs.inquiries:
        by_clip[inquiry.clip].append(inquiry)
    for clip, inquiries in by_clip.items():
        try:
            frames = inputs.video_input.frames(clip) if inputs.video_input else None
        except UserError as error:
            yield from (Response(inquiry.subject, {}, str(error)) for inquiry in inquiries)
            continue

        def parse(
            position: int, reply: Reply, batch: Sequence[Inquiry[S]] = inquiries
        ) -> Response[S]:
            return _read(inputs, batch[position], reply)

        prompts = [inquiry.prompt for inquiry in inquiries]
        for _, attempts in retry_until_valid(model, prompts, frames, parse):
            yield attempts[-1]


def _read(inputs: Inquiries[S], inquiry: Inquiry[S], reply: Reply) -> Response[S]:
    if reply.error or reply.cut_off:
        return Response(
            inquiry.subject, {}, reply.error or "A reply was cut off. Raise --max-tokens."
        )
    assert inquiry.prompt.schema
    try:
        written = parse_json_object(reply.text)
        properties = inquiry.prompt.schema["properties"]
        fields = {
            name: _read_field(name, written.get(name), schema)
            for name, schema in properties.items()
        }
        if inputs.check:
            inputs.check(inquiry.subject, fields)
    except ValueError as error:
        return Response(inquiry.subject, {}, f"A reply is unusable: {error}.")
    return Response(inquiry.subject, fields)


def _read_field(name: str, value: object, schema: Mapping[str, Any]) -> object:
    """Check one field, since not every server holds a model to the schema."""
    if "enum" in schema:
        for choice in schema["enum"]:
            if isinstance(value, str) and value.strip().casefold() == choice.casefold():
                return choice
        raise ValueError(f"its {name} is none of {', '.join(schema['enum'])}")
    if schema["type"] == "string":
        return str(value or "")
    if not isinstance(value, {"boolean": bool, "array": list}[schema["type"]]):
        raise ValueError(f"its {name} is no {schema['type']}")
    if isinstance(value, list) and not all(isinstance(entry, str | int | float) for entry in value):
        raise ValueError(f"its {name} is no list of texts")
    return value
