"""Build a request's body, and adapt it to the parameters that a server refuses."""

import json
import re
import threading
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from cfgtui.engine.models.interface import Prompt
from cfgtui.engine.models.served.errors import ErrorKind, ServerError
from cfgtui.engine.models.served.frames import EncodedFrames
from cfgtui.engine.models.served.schemas import SchemaLevel, response_format
from cfgtui.store.folder.settings import ModelSpec

_LIMIT_NAMES = ("max_tokens", "max_completion_tokens")
_REQUIRED_LIMIT = 4096  # for a server that insists on a limit, when the prompt sets none

_UNSUPPORTED = re.compile(
    r"unsupported|not (supported|permitted|allowed)|n[o']t support|unknown|unrecognized|unexpected"
)
_LIMIT_REQUIRED = re.compile(r"max_tokens\W+(field |is )?required")
_LIMIT_TOO_HIGH = re.compile(r"max_(completion_|output_)?tokens.*(too large|maximum|at most|range)")
# The optional parameters, with the words in an error that point to each.
_OPTIONAL_PARAMETERS = {
    "temperature": re.compile(r"\btemperature\b"),
    "seed": re.compile(r"\bseed\b"),
    "response_format": re.compile(r"response_format|schema|structured|grammar|json.(mode|object)"),
}

_DROPPED_WARNINGS = {
    "temperature": "The server refused the temperature, so it sampled at its own default.",
    "seed": "The server refused the seed, so its replies may differ when they are asked for again.",
}
_SCHEMA_WARNINGS = {
    SchemaLevel.WITHOUT_BOUNDS: "The server refused the JSON schema's bounds on lengths and "
    "numbers, so only its structure was sent.",
    SchemaLevel.ANY_JSON: "The server refused the JSON schema, so it was asked for any JSON.",
    SchemaLevel.NOTHING: "The server refused structured output, so only the prompt asked for JSON.",
}
_LIMIT_WARNING = (
    f"The server requires a token limit, so {_REQUIRED_LIMIT} was sent. --max-tokens sets another."
)


@dataclass(frozen=True)
class Adaptations:
    """How a request departs from the usual one, because the server has refused that."""

    dropped: frozenset[str] = frozenset()
    limit_name: str = "max_tokens"
    """The older name comes first, as a server that lacks the newer one may silently ignore it."""
    needs_limit: bool = False
    schema_level: SchemaLevel = SchemaLevel.WHOLE


@dataclass(frozen=True)
class ChatRequest:
    """One prompt with its frames, as it is sent to a server."""

    spec: ModelSpec
    prompt: Prompt
    frames: EncodedFrames
    estimated_input_tokens: int
    adaptations: Adaptations = Adaptations()

    @property
    def body(self) -> dict[str, Any]:
        """The request's JSON. The fields of `extra_body` win over all others."""
        text, parts = self.prompt.text, self.frames.parts
        content = [*parts, {"type": "text", "text": text}] if parts else text
        body = {
            "model": self.spec.id,
            "messages": [{"role": "user", "content": content}],
            **self._own_parameters(),
        }
        return body | _merge(self.frames.request_fields, self.spec.extra_body)

    @property
    def token_limit(self) -> int | None:
        """The reply's token limit as it is sent, under either name."""
        fields = self._own_parameters() | self.spec.extra_body
        limits = (fields.get(name) for name in _LIMIT_NAMES)
        return next((limit for limit in limits if isinstance(limit, int) and limit > 0), None)

    @property
    def warnings(self) -> tuple[str, ...]:
        """A sentence for each adaptation that may change the reply."""
        adaptations = self.adaptations
        warnings = [_DROPPED_WARNINGS[name] for name in sorted(adaptations.dropped)]
        if adaptations.schema_level in _SCHEMA_WARNINGS:
            warnings.append(_SCHEMA_WARNINGS[adaptations.schema_level])
        if adaptations.needs_limit and not self.prompt.max_tokens:
            warnings.append(_LIMIT_WARNING)
        return tuple(warnings)

    def adapted_to(self, error: ServerError) -> "ChatRequest | None":
        """Return the request without what the error refuses, or None if it refuses no parameter."""
        adaptations = self.adaptations
        sent = self._own_parameters()
        blamed = _blamed_parameter(error, sent)
        # Some servers report a schema that they cannot compile with 500.
        schema_failed = error.status == 500 and blamed == "response_format"
        if error.kind is not ErrorKind.BAD_REQUEST and not schema_failed:
            return None
        if "max_tokens" in sent and _is_unsupported("max_tokens", error):
            adaptations = replace(adaptations, limit_name="max_completion_tokens")
        elif _LIMIT_REQUIRED.search(error.details) and not self.token_limit:
            adaptations = replace(adaptations, needs_limit=True)
        elif blamed == "response_format":
            level = SchemaLevel(adaptations.schema_level + 1)
            adaptations = replace(adaptations, schema_level=level)
        elif blamed:
            adaptations = replace(adaptations, dropped=adaptations.dropped | {blamed})
        return None if adaptations == self.adaptations else replace(self, adaptations=adaptations)

    def refused_setting(self, error: ServerError) -> str | None:
        """If a bad request is due to a setting that every request has, say what to change."""
        for name in self.spec.extra_body:
            if _names_parameter(error, name) or _is_unsupported(name, error):
                return f"Change or remove {name} in the model's extra_body."
        if _LIMIT_TOO_HIGH.search(error.details):
            return "Lower --max-tokens, or max_tokens in the model's entry."
        return None

    def _own_parameters(self) -> dict[str, Any]:
        """The optional parameters that are neither dropped nor set by `extra_body`."""
        prompt, adaptations, extra = self.prompt, self.adaptations, self.spec.extra_body
        parameters: dict[str, Any] = {"temperature": prompt.temperature, "seed": prompt.seed}
        limit = prompt.max_tokens or (_REQUIRED_LIMIT if adaptations.needs_limit else None)
        if limit and not extra.keys() & _LIMIT_NAMES:
            parameters[adaptations.limit_name] = limit
        if prompt.schema and (wanted := response_format(prompt.schema, adaptations.schema_level)):
            parameters["response_format"] = wanted
        left_out = adaptations.dropped | extra.keys()
        return {name: value for name, value in parameters.items() if name not in left_out}


class LearnedAdaptations:
    """The adaptations with which a server has replied, so that later requests begin with them."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._shared = Adaptations()
        self._schema_levels: dict[str, SchemaLevel] = {}
        """Kept for each schema, as a server may refuse one and enforce another."""

    def apply(self, request: ChatRequest) -> ChatRequest:
        """Return the request with the adaptations that it is known to need."""
        level = self._schema_levels.get(json.dumps(request.prompt.schema), SchemaLevel.WHOLE)
        return replace(request, adaptations=replace(self._shared, schema_level=level))

    def remember(self, request: ChatRequest) -> None:
        """Keep the adaptations of a request that succeeded, which shows that they were needed."""
        adaptations = request.adaptations
        with self._lock:
            self._schema_levels[json.dumps(request.prompt.schema)] = adaptations.schema_level
            self._shared = replace(adaptations, dropped=adaptations.dropped | self._shared.dropped)


def _blamed_parameter(error: ServerError, sent: Mapping[str, Any]) -> str | None:
    """The optional parameter that an error names first. It may go on to quote the whole request."""
    positions = {}
    for name, words in _OPTIONAL_PARAMETERS.items():
        if name in sent and _names_parameter(error, name):
            return name
        if name in sent and (match := words.search(error.message.lower())):
            positions[name] = match.start()
    return min(positions, key=positions.__getitem__, default=None)


def _names_parameter(error: ServerError, name: str) -> bool:
    return error.parameter.partition(".")[0] == name


def _is_unsupported(name: str, error: ServerError) -> bool:
    is_named = re.search(rf"\b{re.escape(name.lower())}\b", error.details)
    return bool(is_named and _UNSUPPORTED.search(error.details))


def _merge(base: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """Lay one JSON object over another, at every depth."""
    merged = dict(base)
    for name, value in overrides.items():
        both_objects = isinstance(value, Mapping) and isinstance(merged.get(name), Mapping)
        merged[name] = _merge(merged[name], value) if both_objects else value
    return merged
