"""The options that many commands share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from cfgtui.engine.projects import network_warning, open_project
from cfgtui.store.authors import Author, make_person
from cfgtui.store.folder import releases
from cfgtui.store.folder.project import Project, locate
from cfgtui.tui.commands.output import print_warning

Context = typer.Context

Json = Annotated[bool, typer.Option("--json", help="Print one JSON value and nothing else.")]
Maps = Annotated[
    list[str] | None,
    typer.Option("--map", metavar="FIELD=COLUMN", help="Read a field from that column, or A+B."),
]
At = Annotated[str | None, typer.Option(metavar="NAME", help="As `freeze NAME` left it.")]
CostAxis = Annotated[
    str | None, typer.Option(metavar="COLUMN", help="The groups' axis (tool calls or tokens).")
]
ResamplingSeed = Annotated[int, typer.Option(metavar="N", min=0, help="For the resampling.")]
OnlyVerified = Annotated[bool, typer.Option("--verified", help="Verified questions only.")]
Task = Annotated[str, typer.Option(metavar="CODE", help="Only this task, or `caption`.")]
InState = Annotated[str, typer.Option(metavar="NAME", help="Only this state, or `flagged`.")]
Tag = Annotated[str, typer.Option(metavar="NAME[=VALUE]", help="Only items with this tag.")]
By = Annotated[str, typer.Option("--person", metavar="NAME", help="Only what they worked on.")]
InVideo = Annotated[str, typer.Option(metavar="TEXT", help="Only videos with this in their name.")]
WithText = Annotated[str, typer.Option("--text", metavar="TEXT", help="Only items that say this.")]


@dataclass(frozen=True)
class Globals:
    folder: Path | None
    user: str | None


def globals_of(context: Context) -> Globals:
    found: Globals = context.obj
    return found


def project_of(context: Context, at: str | None = None) -> Project:
    """The project or one of its releases, open until the command ends."""
    project = context.with_resource(open_project(globals_of(context).folder))
    if warning := network_warning(project):
        print_warning(warning)
    return project if at is None else context.with_resource(releases.load(project, at))


def project_if_any(context: Context, at: str | None = None) -> Project | None:
    return project_of(context, at) if at or locate(globals_of(context).folder) else None


def person_of(context: Context) -> Author:
    return make_person(globals_of(context).user)
