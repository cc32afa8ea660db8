"""The registry's tools, in a list and one at a time."""

from collections.abc import Sequence

from rich.console import Group, RenderableType

from cfgtui.engine.agent.registry import Entry
from cfgtui.store.tools import Fate
from cfgtui.tui.reports.tables import table
from cfgtui.tui.wording import counted, plain

NO_TOOLS = "There are no tools yet. Make some with `cfgtui tools synthesize` or `tools add FILE`."


def standing(tool: Entry) -> str:
    return (
        tool.fate if tool.fate is not Fate.ACCEPTED else "enabled" if tool.enabled else "disabled"
    )


def tools_table(tools: Sequence[Entry]) -> RenderableType:
    rows = ([t.id, t.name, standing(t), t.author.name, sum(t.calls.values())] for t in tools)
    return table(["", "tool", "fate", "by", "calls"], rows, labels=4) if tools else plain(NO_TOOLS)


def tool_text(tool: Entry) -> RenderableType:
    facts = [
        f"{standing(tool).capitalize()}. {tool.reason}".strip(),
        f"By {tool.author.name}, in {counted(tool.attempts, 'attempt')}.",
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
        *map(plain, filter(None, facts)), "", plain(tool.code or "It was not implemented.")
    )
