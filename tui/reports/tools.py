"""The registry's tools, in a list and one at a time."""

from collections.abc import Sequence

from rich.console import Group, RenderableType

from cfgtui.engine.agent.registry import ToolWithUsage
from cfgtui.store.evaluation.tools import ToolStatus
from cfgtui.tui.formatting import plain_text, pluralize
from cfgtui.tui.reports.tables import make_table

NO_TOOLS = "There are no tools yet. Make some with `cfgtui tools synthesize` or `tools add FILE`."


def status_label(tool: ToolWithUsage) -> str:
    return (
        tool.fate
        if tool.fate is not ToolStatus.ACCEPTED
        else "enabled"
        if tool.enabled
        else "disabled"
    )


def tools_table(tools: Sequence[ToolWithUsage]) -> RenderableType:
    rows = ([t.id, t.name, status_label(t), t.author.name, sum(t.calls.values())] for t in tools)
    return (
        make_table(["", "tool", "fate", "by", "calls"], rows, labels=4)
        if tools
        else plain_text(NO_TOOLS)
    )


def tool_text(tool: ToolWithUsage) -> RenderableType:
    facts = [
        f"{status_label(tool).capitalize()}. {tool.reason}".strip(),
        f"By {tool.author.name}, in {pluralize(tool.attempts, 'attempt')}.",
        f"Its calls: {tool.fingerprint}" * bool(tool.fingerprint),
        (
            "Called "
            + ", ".join(f"{n:,} times in {run}" for run, n in tool.calls.items())
            + f"; {tool.failed_calls:,} failed."
        )
        if tool.calls
        else "No run has called it.",
    ]
    return Group(
        *map(plain_text, filter(None, facts)),
        "",
        plain_text(tool.code or "It was not implemented."),
    )
