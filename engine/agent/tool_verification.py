"""Decide a candidate tool's fate: the static rules, a trial on stubs, wrappers and duplicates."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from cfgtui.engine.agent import sandbox, static_checks
from cfgtui.engine.agent.signatures import Signature, ToolError
from cfgtui.store.evaluation.tools import ToolCandidate, ToolStatus

_STUBS: dict[str, object] = {
    "reason_over_frames": "A hand lifts a cup.",
    "locate_event": {"found": True, "start": 1.0, "end": 3.0},
    "transcribe": [{"start": 1.0, "end": 2.0, "text": "Lift the cup."}],
    "search_web": [{"title": "Cups", "url": "https://example.org/cups", "text": "On cups."}],
    "read_page": "A page on cups.",
}


def verify_tool(
    code: str, registered: Sequence[ToolCandidate], name: str | None = None
) -> ToolCandidate:
    """With `name`, the function must be called that."""
    found = re.search(r"def (\w+)", code)
    try:
        function = static_checks.parse_tool(code)
        if name not in (None, function.name):
            raise ToolError(f"It must be named {name}.")
        calls = list(static_checks.primitive_calls(function))
        if _calls_made(code, static_checks.signature_of(function)) < 2 and len(set(calls)) < 2:
            raise ToolError("It is no more than a wrapper: it must combine two calls or more.")
    except (ToolError, RecursionError) as error:
        return ToolCandidate(
            name or (found[1] if found else "unnamed"), code, ToolStatus.REJECTED, str(error)
        )
    return mark_if_duplicate(
        ToolCandidate(function.name, code, ToolStatus.ACCEPTED, "", " ".join(calls)), registered
    )


def mark_if_duplicate(new: ToolCandidate, registered: Sequence[ToolCandidate]) -> ToolCandidate:
    for old in registered if new.fate is ToolStatus.ACCEPTED else ():
        if new.name == old.name or new.fingerprint == old.fingerprint:
            why = "It has the name of" if new.name == old.name else "It makes the same calls as"
            return replace(new, fate=ToolStatus.DUPLICATE, reason=f"{why} {old.name}.")
    return new


def _calls_made(code: str, signature: Signature) -> int:
    made = []

    def stub(name: str, arguments: Mapping[str, Any]) -> object:
        made.append(name)
        if name == "extract_frames":
            step = (arguments["end"] - arguments["start"]) / arguments["count"]
            return [max(0, arguments["start"] + step * n) for n in range(arguments["count"])]
        return _STUBS[name]

    # Numbers rise, so that an end comes after its start.
    samples = {
        name: {"string": "the cup", "boolean": True}.get(kind["type"], number)
        for number, (name, kind) in enumerate(signature.schema["properties"].items(), 2)
        if "default" not in kind
    }
    try:
        result = sandbox.run_tool(code, signature.name, signature.checked(samples), stub)
    except ToolError as error:
        raise ToolError(f"It failed against stubbed primitives: {error}") from error
    if result is None:
        raise ToolError("It returns nothing.")
    return len(made)
