"""Decide a candidate tool's fate: the static rules, a trial on stubs, wrappers and duplicates."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from cfgtui.engine.agent import rules, sandbox
from cfgtui.engine.agent.signatures import Signature, ToolError
from cfgtui.store.tools import Candidate, Fate

_STUBS: dict[str, object] = {
    "reason_over_frames": "A hand lifts a cup.",
    "locate_event": {"found": True, "start": 1.0, "end": 3.0},
    "transcribe": [{"start": 1.0, "end": 2.0, "text": "Lift the cup."}],
    "search_web": [{"title": "Cups", "url": "https://example.org/cups", "text": "On cups."}],
    "read_page": "A page on cups.",
}


def verify(code: str, registered: Sequence[Candidate], name: str | None = None) -> Candidate:
    """With `name`, the function must be called that."""
    found = re.search(r"def (\w+)", code)
    try:
        function = rules.function_in(code)
        if name not in (None, function.name):
            raise ToolError(f"It must be named {name}.")
        calls = list(rules.calls_in(function))
        if _calls_made(code, rules.signature_of(function)) < 2 and len(set(calls)) < 2:
            raise ToolError("It is no more than a wrapper: it must combine two calls or more.")
    except (ToolError, RecursionError) as error:
        return Candidate(
            name or (found[1] if found else "unnamed"), code, Fate.REJECTED, str(error)
        )
    return unless_repeated(
        Candidate(function.name, code, Fate.ACCEPTED, "", " ".join(calls)), registered
    )


def unless_repeated(new: Candidate, registered: Sequence[Candidate]) -> Candidate:
    for old in registered if new.fate is Fate.ACCEPTED else ():
        if new.name == old.name or new.fingerprint == old.fingerprint:
            why = "It has the name of" if new.name == old.name else "It makes the same calls as"
            return replace(new, fate=Fate.DUPLICATE, reason=f"{why} {old.name}.")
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
        result = sandbox.run(code, signature.name, signature.checked(samples), stub)
    except ToolError as error:
        raise ToolError(f"It failed against stubbed primitives: {error}") from error
    if result is None:
        raise ToolError("It returns nothing.")
    return len(made)
