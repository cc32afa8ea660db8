"""Releases: frozen copies of a project, from which a paper's tables can be made again."""

import re
import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel, ValidationError

from cfgtui.store.errors import UserError, describe_validation_error
from cfgtui.store.folder import project as folders
from cfgtui.store.folder.backup import back_up
from cfgtui.store.folder.project import (
    DATABASE_FILE,
    PROMPTS_FOLDER,
    RELEASE_FILE,
    RELEASES_FOLDER,
    Project,
)


class Release(BaseModel, frozen=True):
    """A release's name, and what was recorded when it was frozen. Early ones have only the name."""

    name: str
    date: str | None = None
    """The day on which it was frozen, as in 2026-05-17."""
    frozen_at: float = 0
    """That moment, in Unix seconds."""
    person: str | None = None
    note: str = ""


def describe(folder: Path) -> Release:
    """Read what the release in this folder says of itself."""
    path = folder / RELEASE_FILE
    try:
        release = Release.model_validate_json(path.read_bytes())
    except FileNotFoundError:
        return Release(name=folder.name)
    except ValidationError as error:
        raise UserError(f"{path}: {describe_validation_error(error)}.") from error
    return release.model_copy(update={"name": folder.name})


def list_all(project: Project) -> list[Release]:
    """Return the project's releases, the oldest first."""
    releases = [describe(project.folder / RELEASES_FOLDER / name) for name in list_names(project)]
    return sorted(releases, key=lambda one: one.frozen_at)


def list_names(project: Project) -> list[str]:
    """Return the names of the project's releases, sorted."""
    databases = (project.folder / RELEASES_FOLDER).glob(f"*/{DATABASE_FILE}")
    return sorted(path.parent.name for path in databases)


def is_release(project: Project) -> bool:
    """Return whether this is the frozen copy of another project."""
    parent = project.folder.resolve().parent
    return parent.name == RELEASES_FOLDER and (parent.parent / DATABASE_FILE).is_file()


def freeze(project: Project, name: str, prompts: Mapping[str, str], note: str = "") -> None:
    """Copy the project as it is now into a new release.

    `prompts` holds every template's text, since a later cfgtui may bring other templates.
    """
    if not re.fullmatch(r"\w[\w.+-]{0,99}", name):
        raise UserError(f"{name!r} cannot name a release. Use letters, digits, `.`, `-` and `_`.")
    if name in list_names(project):
        raise UserError(f"The release {name!r} exists, and never changes. Use a new name.")
    release = Release(
        name=name,
        date=time.strftime("%Y-%m-%d"),
        frozen_at=time.time(),
        person=project.person.name,
        note=note,
    )
    files = {f"{PROMPTS_FOLDER}/{file}": text for file, text in prompts.items()}
    files[RELEASE_FILE] = release.model_dump_json(indent=2)
    back_up(project, project.folder / RELEASES_FOLDER / name, release_files=files)


def load(project: Project, name: str) -> Project:
    """Open a release. It keeps its own settings and prompts, and uses the project's videos."""
    if name not in (known := list_names(project)):
        remedy = f"The releases are: {', '.join(known)}." if known else "`cfgtui freeze` makes one."
        raise UserError(f"There is no release named {name!r}. {remedy}")
    frozen = folders.load(project.folder / RELEASES_FOLDER / name)
    settings = frozen.settings.model_copy(update={"video_root": str(project.video_root)})
    return replace(frozen, settings=settings)
