"""What people do with the registry: add a tool, switch one on or off, and see their use."""

from dataclasses import dataclass
from pathlib import Path

from cfgtui.engine.agent.tool_verification import mark_if_duplicate, verify_tool
from cfgtui.engine.formats.readers.text import read_text
from cfgtui.store.authors import Author
from cfgtui.store.database.connection import Database
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import tools
from cfgtui.store.evaluation.tools import Tool, ToolCandidate, ToolStatus


@dataclass(frozen=True, kw_only=True)
class ToolWithUsage(Tool):
    calls: dict[str, int]
    """By run."""
    failed_calls: int


def list_tools(db: Database) -> list[ToolWithUsage]:
    with db.read():
        every, calls = tools.list_all(db), tools.count_calls(db)
    found = []
    for tool in every:
        its = dict(calls.get(tool.id, {}))
        found.append(ToolWithUsage(**vars(tool), failed_calls=its.pop("", 0), calls=its))
    return found


def find_tool(db: Database, name: str) -> ToolWithUsage:
    """By its number, or by its name: the enabled one, else the last accepted, else the last."""
    found = [each for each in list_tools(db) if name in (each.name, str(each.id))]
    if not found:
        raise UserError(f"There is no tool {name!r}. `cfgtui tools list` has them.")
    return max(found, key=lambda each: (each.enabled, each.fate is ToolStatus.ACCEPTED, each.id))


def add_tool_file(db: Database, path: Path, by: Author) -> ToolCandidate:
    """It may take the place of a tool that is disabled."""
    candidate = verify_tool(read_text(path).replace("\r\n", "\n").strip(), ())
    return register(db, candidate, by)


def register(db: Database, candidate: ToolCandidate, by: Author) -> ToolCandidate:
    with db.write():
        candidate = mark_if_duplicate(
            candidate, [each for each in tools.list_all(db) if each.enabled]
        )
        tools.add(db, candidate, by)
    return candidate


def set_enabled(db: Database, tool: Tool, *, enabled: bool) -> None:
    """Runs that have begun keep the tools that they began with."""
    if tool.fate is not ToolStatus.ACCEPTED:
        raise UserError(f"{tool.name} was not accepted. {tool.reason}")
    with db.write():
        if enabled and any(
            t.enabled and t.name == tool.name and t.id != tool.id for t in tools.list_all(db)
        ):
            raise UserError(f"Another tool named {tool.name} is enabled. Disable it first.")
        tools.set_enabled(db, tool.id, enabled=enabled)
