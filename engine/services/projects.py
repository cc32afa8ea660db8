"""Create, share, open and back up a project, and identify the person who works on it."""

from dataclasses import dataclass
from pathlib import Path

from cfgtui.engine.projects import network_warning, open_project, wait_for_project
from cfgtui.store.authors import make_person
from cfgtui.store.errors import UserError
from cfgtui.store.folder import backup
from cfgtui.store.folder import project as folders
from cfgtui.store.folder.project import Project
from cfgtui.store.folder.settings import EvaluationProtocol

__all__ = [
    "InitReport",
    "InitRequest",
    "back_up",
    "create_project",
    "init_project",
    "locate_project",
    "make_person",
    "network_warning",
    "open_project",
    "wait_for_project",
]


@dataclass(frozen=True, kw_only=True)
class InitRequest:
    """Where to create a project, and who will work on it."""

    folder: str | Path | None = None
    """The project's folder. The default is the current folder."""
    solo: bool = False
    """Let one approval verify an item, where a team needs two."""
    group: str | None = None
    """The Unix group to share the project with."""
    protocol: str | None = None
    """With "cfg-bench", ask and judge as the code of that benchmark's authors does."""


@dataclass(frozen=True)
class InitReport:
    """The project that was created or shared."""

    folder: Path
    created: bool
    """False if the project already existed, and was only shared."""


def init_project(request: InitRequest) -> InitReport:
    """Create a project, or share an existing one if the request gives only a group."""
    folder = Path(request.folder or ".").resolve()
    protocol = _parse_protocol(request.protocol)
    if (
        request.group
        and not (request.solo or protocol)
        and (folder / folders.DATABASE_FILE).exists()
    ):
        folders.share(folder, request.group)
        return InitReport(folder, created=False)
    folders.create(folder, solo=request.solo, group=request.group, protocol=protocol)
    return InitReport(folder, created=True)


def create_project(
    folder: str | Path, *, solo: bool = False, protocol: str | None = None
) -> Project:
    """Create a project in `folder` and open it. Close it when done, or use a `with` statement.

    With `solo`, one approval verifies an item, where a team needs two. With the protocol
    "cfg-bench", questions are asked and judged as the code of that benchmark's authors does.
    """
    request = InitRequest(folder=folder, solo=solo, protocol=protocol)
    return open_project(init_project(request).folder)


def locate_project(folder: str | Path | None = None) -> Path | None:
    """Return the folder that `open_project` would try to open, or None if there is none."""
    return folders.locate(None if folder is None else Path(folder))


def back_up(project: Project, out: str | Path) -> Path:
    """Copy the project without its videos, and return the absolute path of the copy.

    `out` is a new folder, or a NAME.db file for the database alone. Others can go on working.
    """
    destination = Path(out).resolve()
    backup.back_up(project, destination)
    return destination


def _parse_protocol(name: str | None) -> EvaluationProtocol | None:
    try:
        return None if name is None else EvaluationProtocol(name)
    except ValueError:
        raise UserError(
            f"The protocol is {' or '.join(EvaluationProtocol)}, not {name!r}."
        ) from None
