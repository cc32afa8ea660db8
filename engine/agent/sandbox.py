"""Run a composite tool in pydantic-monty, where it can reach nothing but the primitives."""

from collections.abc import Callable, Mapping
from functools import partial
from time import monotonic
from typing import Any

from pydantic_monty import Monty, MontyError, ResourceLimits

from cfgtui.engine.agent.signatures import PRIMITIVES, ToolError
from cfgtui.store.errors import shorten_error

MAX_CALLS = 20
MAX_OWN_SECONDS = 2.0
MAX_SECONDS = 600.0
"""With its primitives, during which the sandbox's clock stops."""
MAX_BYTES = 64 * 2**20

Call = Callable[[str, Mapping[str, Any]], Any]


def run_tool(code: str, name: str, arguments: Mapping[str, Any], call: Call) -> Any:
    """Raises ToolError for whatever the tool does wrong. Other faults of `call` pass through."""
    host = _Host(call)
    limits = ResourceLimits(
        max_feed_duration_secs=MAX_OWN_SECONDS,
        max_memory=MAX_BYTES,
        max_suspensions=10 * MAX_CALLS,
    )
    try:
        with (
            Monty(max_processes=1, request_timeout=10 * MAX_OWN_SECONDS) as pool,
            pool.checkout(script_name="tool.py", limits=limits, os_policy={"sleep": "zero"}) as box,
        ):
            result = box.feed_run(
                f"{code}\n\n{name}(**_given)",
                inputs={"_given": dict(arguments)},
                external_lookup={each: partial(host.serve, each) for each in PRIMITIVES},
                print_callback=lambda *_: None,
            )
    except MontyError as error:
        raise host.stop or ToolError(shorten_error(error, 400)) from error
    if host.stop:  # which the tool has caught
        raise host.stop
    return result


class _Host:
    def __init__(self, call: Call) -> None:
        self.stop: Exception | None = None
        self._call = call
        self._calls = 0
        self._deadline = monotonic() + MAX_SECONDS

    def serve(self, name: str, /, *unnamed: object, **named: object) -> Any:
        self._calls += 1
        if self._calls > MAX_CALLS:
            self.stop = self.stop or ToolError(f"It was stopped after {MAX_CALLS} calls.")
        if monotonic() > self._deadline:
            self.stop = self.stop or ToolError(f"It was stopped after {MAX_SECONDS:g} s.")
        if not self.stop:
            try:
                arguments = PRIMITIVES[name].checked(named, unnamed)
                if arguments.get("mode") == "answer":
                    raise ToolError('A composite tool may reason only with mode="observe".')
                return self._call(name, arguments)
            except ToolError as error:
                raise ValueError(str(error)) from error
            except Exception as error:  # noqa: BLE001 - `run` raises it, outside the sandbox
                self.stop = error
        raise RuntimeError("stopped")
