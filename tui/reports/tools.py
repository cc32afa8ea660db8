"""Describe the registry's tools, as a table and one at a time."""

from collections.abc import Sequence

from rich.console import Group, RenderableType

from cfgtui.engine.agent.registry import ToolWithUsage
from cfgtui.store.evaluation.tools import ToolStatus
from cfgtui.tui.formatting import plain_text, pluralize
from cfgtui.tui.reports.tables import make_table

NO_TOOLS = "There are no tools yet. Make some with `cfgtui tools synthesize` or `tools add FILE`."


def status_label(tool: ToolWithUsage) -> str:
    """Return "enabled" or "disabled" for an accepted tool, and else "rejected" or "duplicate"."""
    if tool.status is not ToolStatus.ACCEPTED:
        return tool.status
    return "enabled" if tool.enabled else "disabled"


def tools_table(tools: Sequence[ToolWithUsage]) -> RenderableType:
    """Return a table with a row for each tool, or a hint if there are none."""
    if not tools:
        return plain_text(NO_TOOLS)
    rows = [
        [tool.id, tool.name, status_label(tool), tool.author.name, sum(tool.calls.values())]
        for tool in tools
    ]
    return make_table(["", "tool", "status", "by", "calls"], rows, label_columns=4)


def tool_text(tool: ToolWithUsage) -> RenderableType:
    """Return a tool's status, its author and its use by runs, above its code."""
    lines = [
        f"{status_label(tool).capitalize()}. {tool.reason}".strip(),
        f"By {tool.author.name}, in {pluralize(tool.attempts, 'attempt')}.",
    ]
    if tool.fingerprint:
        lines.append(f"Its calls: {tool.fingerprint}")
    if tool.calls:
        calls = ", ".join(f"{count:,} times in {run}" for run, count in tool.calls.items())
        lines.append(f"Called {calls}; {tool.failed_calls:,} failed.")
    else:
        lines.append("No run has called it.")
    code = plain_text(tool.code or "It was not implemented.")
    return Group(*(plain_text(line) for line in lines), "", code)
