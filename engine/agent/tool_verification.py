"""Decides whether a candidate tool is accepted, rejected or a duplicate."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from cfgtui.engine.agent import sandbox, static_checks
from cfgtui.engine.agent.signatures import Signature, ToolError
from cfgtui.store.evaluation.tools import ToolCandidate, ToolStatus

_STUB_RESULTS: dict[str, object] = {
    "reason_over_frames": "A hand lifts a cup.",
    "locate_event": {"found": True, "start": 1.0, "end": 3.0},
    "transcribe": [{"start": 1.0, "end": 2.0, "text": "Lift the cup."}],
    "search_web": [{"title": "Cups", "url": "https://example.org/cups", "text": "On cups."}],
    "read_page": "A page on cups.",
}


def verify_tool(
    code: str, registered: Sequence[ToolCandidate] = (), *, required_name: str | None = None
) -> ToolCandidate:
    """Check a tool's code, and return it as a candidate with a status and the reason for it.

    To be accepted, it must pass the static checks, return something in a trial run against stubs,
    combine at least two calls, and not repeat one of the `registered` tools.
    """
    try:
        function = static_checks.parse_tool(code)
        if required_name is not None and function.name != required_name:
            raise ToolError(f"It must be named {required_name}.")
        calls_in_code = list(static_checks.primitive_calls(function))
        trial_call_count = _run_trial(code, static_checks.signature_of(function))
        # Both counts matter, as the trial may skip a branch, and one call in a loop makes many.
        if trial_call_count < 2 and len(set(calls_in_code)) < 2:
            raise ToolError("It is no more than a wrapper: it must combine two calls or more.")
    except (ToolError, RecursionError) as error:
        name = required_name or _guess_name(code)
        return ToolCandidate(name, code, ToolStatus.REJECTED, reason=str(error))
    fingerprint = " ".join(calls_in_code)
    candidate = ToolCandidate(function.name, code, ToolStatus.ACCEPTED, fingerprint=fingerprint)
    return mark_if_duplicate(candidate, registered)


def mark_if_duplicate(
    candidate: ToolCandidate, registered: Sequence[ToolCandidate]
) -> ToolCandidate:
    """Mark an accepted candidate as a duplicate if a registered tool has its name or its calls."""
    if candidate.status is not ToolStatus.ACCEPTED:
        return candidate
    for tool in registered:
        if candidate.name == tool.name:
            reason = f"It has the name of {tool.name}."
        elif candidate.fingerprint == tool.fingerprint:
            reason = f"It makes the same calls as {tool.name}."
        else:
            continue
        return replace(candidate, status=ToolStatus.DUPLICATE, reason=reason)
    return candidate


def _guess_name(code: str) -> str:
    """Return a name to list rejected code under. The code may not even parse."""
    match = re.search(r"def (\w+)", code)
    return match[1] if match else "unnamed"


def _run_trial(code: str, signature: Signature) -> int:
    """Run the tool in the sandbox with stubs for the primitives, and count its calls to them."""
    calls = []

    def call_stub(name: str, arguments: Mapping[str, Any]) -> object:
        calls.append(name)
        if name == "extract_frames":
            return _stub_frame_times(**arguments)
        return _STUB_RESULTS[name]

    try:
        arguments = signature.validate_arguments(_sample_arguments(signature))
        result = sandbox.run_tool(code, signature.name, arguments, call_stub)
    except ToolError as error:
        raise ToolError(f"It failed against stubbed primitives: {error}") from error
    if result is None:
        raise ToolError("It returns nothing.")
    return len(calls)


def _stub_frame_times(start: float, end: float, count: int) -> list[float]:
    step = (end - start) / count
    return [max(0, start + step * index) for index in range(count)]


def _sample_arguments(signature: Signature) -> dict[str, object]:
    """Make up a value for each parameter that has no default."""
    arguments: dict[str, object] = {}
    for position, (name, schema) in enumerate(signature.schema["properties"].items()):
        if "default" in schema:
            continue
        if schema["type"] == "string":
            arguments[name] = "the cup"
        elif schema["type"] == "boolean":
            arguments[name] = True
        else:
            # The numbers increase, so that an end time comes after its start time.
            arguments[name] = position + 2
    return arguments
