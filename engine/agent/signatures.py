"""What a tool is called, what it takes and what it says of itself."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from cfgtui.store.errors import describe_validation_error

MAX_FRAMES = 8
MAX_TEXT_LENGTH = 300

Seconds = Annotated[float, Field(ge=0, le=100_000)]
ShortText = Annotated[str, Field(min_length=1, max_length=MAX_TEXT_LENGTH)]


class ToolError(Exception):
    """A call that could not be carried out. The agent is told why, and goes on."""


@dataclass(frozen=True)
class Signature:
    name: str
    about: str
    parameters: type[BaseModel]
    returns: str = ""

    @classmethod
    def of(cls, name: str, about: str, returns: str, parameters: Mapping[str, Any]) -> "Signature":
        """Each parameter is a type, or a type and its default."""
        config = ConfigDict(extra="forbid", allow_inf_nan=False)
        # Under aliases, as a parameter may be named like one of pydantic's own attributes.
        fields: dict[str, Any] = {
            f"field_{number}": (kind, Field(default, alias=alias, title=alias))
            for number, (alias, given) in enumerate(parameters.items())
            for kind, default in [given if isinstance(given, tuple) else (given, ...)]
        }
        return cls(name, about, create_model(name, __config__=config, **fields), returns)

    @property
    def schema(self) -> dict[str, Any]:
        return self.parameters.model_json_schema()

    @property
    def heading(self) -> str:
        """As Python would have it."""
        parts = [
            f"{name}: {_type_of(kind)}" + (f" = {kind['default']!r}" if "default" in kind else "")
            for name, kind in self.schema["properties"].items()
        ]
        return f"{self.name}({', '.join(parts)})" + f" -> {self.returns}" * bool(self.returns)

    def checked(self, named: Mapping[str, Any], unnamed: Sequence[Any] = ()) -> dict[str, Any]:
        names = [field.alias for field in self.parameters.model_fields.values()]
        if len(unnamed) > len(names) or named.keys() & names[: len(unnamed)]:
            raise ToolError(f"Too many arguments for {self.heading}.")
        try:
            given = self.parameters.model_validate(
                dict(zip(names, unnamed, strict=False)) | dict(named)
            )
        except ValidationError as error:
            raise ToolError(
                f"Bad arguments for {self.heading}: {describe_validation_error(error)}."
            ) from error
        return given.model_dump(by_alias=True)


def _type_of(schema: Mapping[str, Any]) -> str:
    if "enum" in schema:
        return " | ".join(map(json.dumps, schema["enum"]))
    if schema["type"] == "array":
        return f"list[{_type_of(schema['items'])}]"
    return {"string": "str", "integer": "int", "number": "float", "boolean": "bool"}[schema["type"]]


PRIMITIVES = {
    each.name: each
    for each in (
        Signature.of(
            "extract_frames",
            "Cut out the sub-clip between two times in seconds, and give the times of its frames.",
            "list[float]",
            {
                "start": Seconds,
                "end": Seconds,
                "count": (Annotated[int, Field(ge=1, le=MAX_FRAMES)], 4),
            },
        ),
        Signature.of(
            "reason_over_frames",
            "Look at the frames at these times, to observe what the query is about or answer it.",
            "str",
            {
                "times": Annotated[list[Seconds], Field(min_length=1, max_length=MAX_FRAMES)],
                "query": ShortText,
                "mode": (Literal["observe", "answer"], "observe"),
            },
        ),
        Signature.of(
            "locate_event",
            "Find when something happens.",
            '{"found": bool, "start": float, "end": float}',
            {"event": ShortText},
        ),
        Signature.of(
            "transcribe",
            "Give the speech between two times in seconds.",
            'list[{"start": float, "end": float, "text": str}]',
            {"start": Seconds, "end": Seconds},
        ),
        Signature.of(
            "search_web",
            "Search the web.",
            'list[{"title": str, "url": str, "text": str}]',
            {"query": ShortText},
        ),
        Signature.of(
            "read_page",
            "Give the text of a web page.",
            "str",
            {"url": Annotated[str, Field(max_length=2000)]},
        ),
    )
}
WEB = ("search_web", "read_page")
ANSWER = "answer"
CONTEXT = "context"


def available_primitives(*, web: bool) -> list[Signature]:
    return [each for name, each in PRIMITIVES.items() if web or name not in WEB]
