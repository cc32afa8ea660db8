"""Releases: frozen copies of a project, from which a paper's tables can be made again."""

import re
from collections.abc import Mapping
from dataclasses import replace

from cfgtui.store.errors import UserError
from cfgtui.store.folder import project as folders
from cfgtui.store.folder.backup import back_up
from cfgtui.store.folder.project import DATABASE_FILE, RELEASES_FOLDER, Project


def list_names(project: Project) -> list[str]:
    """Return the names of the project's releases, sorted."""
    databases = (project.folder / RELEASES_FOLDER).glob(f"*/{DATABASE_FILE}")
    return sorted(path.parent.name for path in databases)


def is_release(project: Project) -> bool:
    """Return whether this is the frozen copy of another project."""
    parent = project.folder.resolve().parent
    return parent.name == RELEASES_FOLDER and (parent.parent / DATABASE_FILE).is_file()


def freeze(project: Project, name: str, prompts: Mapping[str, str]) -> None:
    """Copy the project as it is now into a new release.

    `prompts` holds every template's text, since a later cfgtui may bring other templates.
    """
    if not re.fullmatch(r"\w[\w.+-]{0,99}", name):
        raise UserError(f"{name!r} cannot name a release. Use letters, digits, `.`, `-` and `_`.")
    if name in list_names(project):
        raise UserError(f"The release {name!r} exists, and never changes. Use a new name.")
    back_up(project, project.folder / RELEASES_FOLDER / name, frozen_prompts=prompts)


def load(project: Project, name: str) -> Project:
    """Open a release. It keeps its own settings and prompts, and uses the project's videos."""
    if name not in (known := list_names(project)):
        remedy = f"The releases are: {', '.join(known)}." if known else "`cfgtui freeze` makes one."
        raise UserError(f"There is no release named {name!r}. {remedy}")
    frozen = folders.load(project.folder / RELEASES_FOLDER / name)
    settings = frozen.settings.model_copy(update={"video_root": str(project.video_root)})
    return replace(frozen, settings=settings)
