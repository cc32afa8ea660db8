"""Runs a composite tool's untrusted code in a sandbox. This is a security boundary.

The code runs in pydantic-monty, a Python interpreter in a separate process that is given no
files and no network. Its only way out is to call a primitive, and `_PrimitiveGateway` checks
every such call.
"""

from collections.abc import Callable, Mapping
from functools import partial
from time import monotonic
from typing import Any

from pydantic_monty import Monty, MontyError, ResourceLimits

from cfgtui.engine.agent.signatures import PRIMITIVES, Signature, ToolError
from cfgtui.store.errors import shorten_error

MAX_CALLS = 20
"""How many calls to primitives a tool may make each time that it runs."""
MAX_OWN_SECONDS = 2.0
"""How long the tool's own code may run. This clock stops while a primitive is running."""
MAX_SECONDS = 600.0
"""After this long, including the time in primitives, the tool may call no more of them."""
MAX_BYTES = 64 * 2**20
"""How much memory the tool may use."""

CallPrimitive = Callable[[str, Mapping[str, Any]], Any]
"""Runs the primitive of this name with these arguments, and returns its result."""


def run_tool(
    code: str,
    name: str,
    arguments: Mapping[str, Any],
    call_primitive: CallPrimitive,
    primitives: Mapping[str, Signature] = PRIMITIVES,
) -> Any:
    """Run the function `name` that `code` defines, and return its result.

    Raises ToolError if the tool fails or exceeds a limit. Any other exception from
    `call_primitive`, such as a back end's failure, reaches the caller unchanged.
    """
    gateway = _PrimitiveGateway(call_primitive, primitives)
    limits = ResourceLimits(
        max_feed_duration_secs=MAX_OWN_SECONDS,
        max_memory=MAX_BYTES,
        # This ends a tool that catches the gateway's refusals and keeps on calling.
        max_suspensions=10 * MAX_CALLS,
    )
    try:
        with (
            # The timeout kills an interpreter that hangs where its own time limit cannot act.
            Monty(max_processes=1, request_timeout=10 * MAX_OWN_SECONDS) as pool,
            # Sleeping returns at once, so that a tool cannot stall the run with it.
            pool.checkout(
                script_name="tool.py", limits=limits, os_policy={"sleep": "zero"}
            ) as interpreter,
        ):
            result = interpreter.feed_run(
                # The arguments go in as data, and are never pasted into the code.
                f"{code}\n\n{name}(**_given)",
                inputs={"_given": dict(arguments)},
                external_lookup={
                    primitive: partial(gateway.call, primitive) for primitive in primitives
                },
                print_callback=lambda *_: None,  # Whatever the tool prints is discarded.
            )
    except MontyError as error:
        if gateway.fatal_error:
            raise gateway.fatal_error from error
        raise ToolError(shorten_error(error, 400)) from error
    # A tool that was stopped has failed, even if it caught the exception and returned a value.
    if gateway.fatal_error:
        raise gateway.fatal_error
    return result


class _PrimitiveGateway:
    """Checks each call that sandboxed code makes to a primitive, and runs it outside."""

    def __init__(self, call_primitive: CallPrimitive, primitives: Mapping[str, Signature]) -> None:
        # The first reason to stop the tool. Once it is set, every call is refused.
        self.fatal_error: Exception | None = None
        self._call_primitive = call_primitive
        self._primitives = primitives
        self._calls = 0
        self._deadline = monotonic() + MAX_SECONDS

    def call(self, name: str, /, *args: object, **kwargs: object) -> Any:
        """Run one primitive for the tool.

        The tool sees a failed call as ValueError, which it may handle, and being stopped as
        RuntimeError. `name` is positional-only, so that no keyword from the tool can replace it.
        """
        self._calls += 1
        if not self.fatal_error:
            self.fatal_error = self._limit_error()
        if self.fatal_error:
            raise RuntimeError("stopped")
        try:
            arguments = self._primitives[name].validate_arguments(kwargs, args)
            # The static check of this rule cannot see a call that is made through an alias.
            if arguments.get("mode") == "answer":
                raise ToolError('A composite tool may reason only with mode="observe".')
            return self._call_primitive(name, arguments)
        except ToolError as error:
            raise ValueError(str(error)) from error
        except Exception as error:  # noqa: BLE001 - `run_tool` raises it outside the sandbox.
            self.fatal_error = error
        raise RuntimeError("stopped")

    def _limit_error(self) -> ToolError | None:
        if self._calls > MAX_CALLS:
            return ToolError(f"It was stopped after {MAX_CALLS} calls.")
        if monotonic() > self._deadline:
            return ToolError(f"It was stopped after {MAX_SECONDS:g} s.")
        return None
