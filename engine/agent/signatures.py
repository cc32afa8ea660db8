"""A tool's name, description and typed parameters, and those of the six primitives."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from cfgtui.store.errors import describe_validation_error

MAX_FRAMES = 8
MAX_TEXT_LENGTH = 300

ANSWER = "answer"
"""The name of the call that ends an episode. No tool may take it."""
CONTEXT = "context"
"""The name of a trace's first step, the agent's notes on the video. No tool may take it."""

Seconds = Annotated[float, Field(ge=0, le=100_000)]
ShortText = Annotated[str, Field(min_length=1, max_length=MAX_TEXT_LENGTH)]

_PYTHON_TYPE_NAMES = {
    "string": "str",
    "integer": "int",
    "number": "float",
    "boolean": "bool",
    "null": "None",
}


class ToolError(Exception):
    """A tool or a call to it is faulty. The model is shown the message, and may try again."""


@dataclass(frozen=True)
class Signature:
    """How a tool is described to a model, and which arguments it accepts."""

    name: str
    about: str
    """What the tool is for. Prompt templates show this and `heading`."""
    parameters: type[BaseModel]
    returns: str = ""

    @classmethod
    def create(
        cls, name: str, *, about: str, parameters: Mapping[str, Any], returns: str = ""
    ) -> "Signature":
        """Build a signature. Each parameter's name maps to a type, or to (type, default)."""
        fields: dict[str, Any] = {}
        for position, (parameter, declaration) in enumerate(parameters.items()):
            if isinstance(declaration, tuple):
                annotation, default = declaration
            else:
                annotation, default = declaration, ...  # To pydantic, `...` means required.
            # The real name is only an alias, as it may clash with an attribute of BaseModel.
            field = Field(default, alias=parameter, title=parameter)
            fields[f"field_{position}"] = (annotation, field)
        config = ConfigDict(extra="forbid", allow_inf_nan=False)
        return cls(name, about, create_model(name, __config__=config, **fields), returns)

    @property
    def schema(self) -> dict[str, Any]:
        """The JSON schema of the tool's arguments."""
        return self.parameters.model_json_schema()

    @property
    def heading(self) -> str:
        """The signature in Python's syntax, such as `read_page(url: str) -> str`."""
        parameters = []
        for name, schema in self.schema["properties"].items():
            parameter = f"{name}: {_python_type(schema)}"
            if "default" in schema:
                parameter += f" = {schema['default']!r}"
            parameters.append(parameter)
        heading = f"{self.name}({', '.join(parameters)})"
        return f"{heading} -> {self.returns}" if self.returns else heading

    def validate_arguments(
        self, keywords: Mapping[str, Any], positional: Sequence[Any] = ()
    ) -> dict[str, Any]:
        """Return a call's arguments by name, converted to their types and with defaults added.

        Raises ToolError for an argument that is missing, unknown, repeated or out of range.
        """
        names = [field.alias for field in self.parameters.model_fields.values()]
        passed_twice = keywords.keys() & names[: len(positional)]
        if len(positional) > len(names) or passed_twice:
            raise ToolError(f"Too many arguments for {self.heading}.")
        arguments = dict(zip(names, positional, strict=False)) | dict(keywords)
        try:
            validated = self.parameters.model_validate(arguments)
        except ValidationError as error:
            cause = describe_validation_error(error)
            raise ToolError(f"Bad arguments for {self.heading}: {cause}.") from error
        return validated.model_dump(by_alias=True)


def _python_type(schema: Mapping[str, Any]) -> str:
    """Return the type that a JSON schema describes, written as in a Python annotation."""
    if "anyOf" in schema:
        return " | ".join(map(_python_type, schema["anyOf"]))
    if "enum" in schema:
        return " | ".join(json.dumps(value) for value in schema["enum"])
    if schema["type"] == "array":
        return f"list[{_python_type(schema['items'])}]"
    return _PYTHON_TYPE_NAMES[schema["type"]]


_PRIMITIVE_SIGNATURES = (
    Signature.create(
        "extract_frames",
        about=(
            "Cut out the sub-clip between two times in seconds, and give the times of its frames."
        ),
        parameters={
            "start": Seconds,
            "end": Seconds,
            "count": (Annotated[int, Field(ge=1, le=MAX_FRAMES)], 4),
        },
        returns="list[float]",
    ),
    Signature.create(
        "reason_over_frames",
        about="Look at the frames at these times, to observe what the query is about or answer it.",
        parameters={
            "times": Annotated[list[Seconds], Field(min_length=1, max_length=MAX_FRAMES)],
            "query": ShortText,
            "mode": (Literal["observe", "answer"], "observe"),
        },
        returns="str",
    ),
    Signature.create(
        "locate_event",
        about=(
            "Find when something happens, by looking afresh at the video between two times in "
            "seconds. Without them, look at all of it."
        ),
        parameters={"event": ShortText, "start": (Seconds, 0), "end": (Seconds | None, None)},
        returns='{"found": bool, "start": float, "end": float}',
    ),
    Signature.create(
        "transcribe",
        about="Give the speech between two times in seconds.",
        parameters={"start": Seconds, "end": Seconds},
        returns='list[{"start": float, "end": float, "text": str}]',
    ),
    Signature.create(
        "search_web",
        about="Search the web.",
        parameters={"query": ShortText},
        returns='list[{"title": str, "url": str, "text": str}]',
    ),
    Signature.create(
        "read_page",
        about="Give the text of a web page.",
        parameters={"url": Annotated[str, Field(max_length=2000)]},
        returns="str",
    ),
)
PRIMITIVES = {signature.name: signature for signature in _PRIMITIVE_SIGNATURES}
WEB_PRIMITIVES = ("search_web", "read_page")

_LOCATE_WITHOUT_WINDOW = Signature.create(
    "locate_event",
    about="Find when something happens.",
    parameters={"event": ShortText},
    returns=PRIMITIVES["locate_event"].returns,
)
VERSION_1_PRIMITIVES = PRIMITIVES | {"locate_event": _LOCATE_WITHOUT_WINDOW}
"""The primitives of a run that began with version 1 of the agent."""


def available_primitives(
    primitives: Mapping[str, Signature] = PRIMITIVES, *, web: bool
) -> list[Signature]:
    """Return the primitives to offer a model, which include the web tools only if `web` is set."""
    return [tool for tool in primitives.values() if web or tool.name not in WEB_PRIMITIVES]
