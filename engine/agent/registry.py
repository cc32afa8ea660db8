"""What people do with the registry: add a tool, switch one on or off, and see their use."""

from dataclasses import dataclass
from pathlib import Path

from cfgtui.engine.agent.verifying import unless_repeated, verify
from cfgtui.engine.formats.text import read_text
from cfgtui.store import tools
from cfgtui.store.authors import Author
from cfgtui.store.database import Database
from cfgtui.store.errors import UserError
from cfgtui.store.tools import Candidate, Fate, Tool


@dataclass(frozen=True, kw_only=True)
class Entry(Tool):
    calls: dict[str, int]
    """By run."""
    failed_calls: int


def entries(db: Database) -> list[Entry]:
    with db.read():
        every, calls = tools.every(db), tools.calls(db)
    found = []
    for tool in every:
        its = dict(calls.get(tool.id, {}))
        found.append(Entry(**vars(tool), failed_calls=its.pop("", 0), calls=its))
    return found


def find(db: Database, name: str) -> Entry:
    """By its number, or by its name: the enabled one, else the last accepted, else the last."""
    found = [each for each in entries(db) if name in (each.name, str(each.id))]
    if not found:
        raise UserError(f"There is no tool {name!r}. `cfgtui tools list` has them.")
    return max(found, key=lambda each: (each.enabled, each.fate is Fate.ACCEPTED, each.id))


def add(db: Database, path: Path, by: Author) -> Candidate:
    """It may take the place of a tool that is disabled."""
    candidate = verify(read_text(path).replace("\r\n", "\n").strip(), ())
    return register(db, candidate, by)


def register(db: Database, candidate: Candidate, by: Author) -> Candidate:
    with db.write():
        candidate = unless_repeated(candidate, [each for each in tools.every(db) if each.enabled])
        tools.add(db, candidate, by)
    return candidate


def switch(db: Database, tool: Tool, *, enabled: bool) -> None:
    """Runs that have begun keep the tools that they began with."""
    if tool.fate is not Fate.ACCEPTED:
        raise UserError(f"{tool.name} was not accepted. {tool.reason}")
    with db.write():
        if enabled and any(
            t.enabled and t.name == tool.name and t.id != tool.id for t in tools.every(db)
        ):
            raise UserError(f"Another tool named {tool.name} is enabled. Disable it first.")
        tools.switch(db, tool.id, enabled=enabled)
