"""The project's composite tools: add one, enable or disable it, and see how often it is used."""

from dataclasses import dataclass
from pathlib import Path

from cfgtui.engine.agent.tool_verification import mark_if_duplicate, verify_tool
from cfgtui.engine.formats.readers.text import decode
from cfgtui.store.authors import Author
from cfgtui.store.database.connection import Database
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import tools
from cfgtui.store.evaluation.tools import Tool, ToolCandidate, ToolStatus


@dataclass(frozen=True, kw_only=True)
class ToolWithUsage(Tool):
    """A registered tool, with counts of the calls that agents have made to it."""

    calls: dict[str, int]
    """The number of calls, by the name of the run."""
    failed_calls: int


def list_tools(db: Database) -> list[ToolWithUsage]:
    """Return every tool, oldest first, including the rejected ones and the duplicates."""
    with db.read():
        all_tools = tools.list_all(db)
        call_counts, failure_counts = tools.count_calls(db)
    listed = []
    for tool in all_tools:
        calls = dict(call_counts.get(tool.id, {}))
        failed_calls = failure_counts[tool.id]
        listed.append(ToolWithUsage(**vars(tool), calls=calls, failed_calls=failed_calls))
    return listed


def find_tool(db: Database, name: str) -> ToolWithUsage:
    """Return the tool with this name or id.

    Several tools can share a name. The enabled one is preferred, then the latest that was
    accepted, and then the latest of all.
    """
    matches = [tool for tool in list_tools(db) if name in (tool.name, str(tool.id))]
    if not matches:
        raise UserError(f"There is no tool {name!r}. `cfgtui tools list` has them.")
    return max(
        matches, key=lambda tool: (tool.enabled, tool.status is ToolStatus.ACCEPTED, tool.id)
    )


def add_tool_file(
    db: Database, path: Path, author: Author, encoding: str | None = None
) -> ToolCandidate:
    """Verify the tool in a Python file, and register it whether or not it passes."""
    source = decode(path, path.read_bytes(), encoding)
    if source.warnings:
        raise UserError(f"{path} is not UTF-8. Name its encoding, as in --encoding cp1252.")
    code = source.text.replace("\r\n", "\n").strip()
    return register(db, verify_tool(code), author)


def register(db: Database, candidate: ToolCandidate, author: Author) -> ToolCandidate:
    """Store a candidate, marked as a duplicate if it repeats an enabled tool, and return it.

    Disabled tools are not compared, so that a new tool can replace one.
    """
    with db.write():
        candidate = mark_if_duplicate(candidate, _enabled_tools(db))
        tools.add(db, candidate, author)
    return candidate


def set_enabled(db: Database, tool: Tool, *, enabled: bool) -> None:
    """Enable or disable an accepted tool. A run that has begun keeps the tools it began with."""
    if tool.status is not ToolStatus.ACCEPTED:
        raise UserError(f"{tool.name} was not accepted. {tool.reason}")
    with db.write():
        if enabled:
            taken_names = {other.name for other in _enabled_tools(db) if other.id != tool.id}
            if tool.name in taken_names:
                raise UserError(f"Another tool named {tool.name} is enabled. Disable it first.")
        tools.set_enabled(db, tool.id, enabled=enabled)


def _enabled_tools(db: Database) -> list[Tool]:
    return [tool for tool in tools.list_all(db) if tool.enabled]
