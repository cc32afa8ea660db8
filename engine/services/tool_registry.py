"""Add, list, enable and disable the composite tools that an agent can call.

A tool is named by its name or by its number. A run keeps the tools that were enabled when it began.
"""

from dataclasses import replace
from pathlib import Path

from cfgtui.engine.agent import registry
from cfgtui.engine.agent.registry import ToolWithUsage
from cfgtui.store.authors import Author, make_person
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation.tools import ToolCandidate, ToolStatus
from cfgtui.store.folder.project import Project


def add_tool(
    project: Project, file: str | Path, author: Author | None = None, *, encoding: str | None = None
) -> ToolCandidate:
    """Verify the one Python function in a file, and register it as an enabled tool.

    A function that fails verification or duplicates another tool raises `UserError`, and stays in
    the list with the reason. The author is by default the current user. A file that is not
    UTF-8 needs a byte-order mark or its `encoding`.
    """
    candidate = registry.add_tool_file(
        project.db, Path(file), author or make_person(None), encoding
    )
    if candidate.status is not ToolStatus.ACCEPTED:
        raise UserError(f"{file} is not registered. {candidate.reason}")
    return candidate


def list_tools(project: Project) -> list[ToolWithUsage]:
    """Return every tool that was ever proposed, with its status and how often runs called it."""
    return registry.list_tools(project.db)


def find_tool(project: Project, tool: str | int) -> ToolWithUsage:
    """Return one tool. If several share the name, the enabled one is preferred."""
    return registry.find_tool(project.db, str(tool))


def enable_tool(project: Project, tool: str | int) -> ToolWithUsage:
    """Offer an accepted tool to new runs, and return it."""
    return _set_enabled(project, tool, enabled=True)


def disable_tool(project: Project, tool: str | int) -> ToolWithUsage:
    """Stop offering a tool to new runs, and return it."""
    return _set_enabled(project, tool, enabled=False)


def _set_enabled(project: Project, tool: str | int, *, enabled: bool) -> ToolWithUsage:
    record = find_tool(project, tool)
    registry.set_enabled(project.db, record, enabled=enabled)
    return replace(record, enabled=enabled)
