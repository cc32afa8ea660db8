"""What many commands share: their common options, the open project and the person at work."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import typer

from cfgtui.engine.services import projects
from cfgtui.store.authors import Author
from cfgtui.store.folder.project import Project
from cfgtui.tui.commands.output import print_warning

Context = typer.Context

Json = Annotated[bool, typer.Option("--json", help="Print one JSON value and nothing else.")]
OnlyVerified = Annotated[bool, typer.Option("--verified", help="Use only the verified questions.")]
SheetsOfSides = Annotated[
    list[str] | None,
    typer.Option(
        "--sheet",
        metavar="NAME",
        help="Read this sheet of each workbook, or of one side's with a:NAME or b:NAME. "
        "[default: the only visible sheet with a table]",
    ),
]
EncodingsOfSides = Annotated[
    list[str] | None,
    typer.Option(
        "--encoding",
        metavar="E",
        help="Read text in this encoding, such as cp1254, or one side's with a:E or b:E. "
        "[default: UTF-8, the one that a byte-order mark names, or else cp1252]",
    ),
]
ColumnMaps = Annotated[
    list[str] | None,
    typer.Option(
        "--map",
        metavar="FIELD=COLUMN",
        help="Read a field from this column of the file, or from columns joined as A+B. "
        "Repeat it for more fields. [default: columns are recognised by their names]",
    ),
]
AtRelease = Annotated[
    str | None,
    typer.Option(
        "--at",
        metavar="NAME",
        help="Use the release that `freeze NAME` made. [default: the project as it is now]",
    ),
]
CostAxis = Annotated[
    str | None,
    typer.Option(
        metavar="COLUMN",
        help="Group the pairs of answers by this cost. "
        "[default: the first that the runs have of tool_calls, tokens, cost_usd and seconds]",
    ),
]
ResamplingSeed = Annotated[
    int, typer.Option(metavar="N", min=0, help="Seed the resampling that gives the intervals.")
]


@dataclass(frozen=True)
class GlobalOptions:
    """The values of --project and --user, which every command accepts."""

    project_folder: Path | None
    user: str | None


def global_options(context: Context) -> GlobalOptions:
    """Return the options that were given to `cfgtui` itself."""
    options: GlobalOptions = context.obj
    return options


def project_of(context: Context, release: str | None = None, *, wait: bool = False) -> Project:
    """Open the project, or one of its releases. It is closed when the command ends.

    If another host has it open, that is an error, unless the command is to `wait` for it.
    """
    folder = global_options(context).project_folder
    project = context.with_resource(
        projects.wait_for_project(folder, _print_wait) if wait else projects.open_project(folder)
    )
    project = replace(project, user=global_options(context).user)
    if warning := projects.network_warning(project):
        print_warning(warning)
    if release is None:
        return project

    from cfgtui.engine.services.releases import open_release

    return context.with_resource(open_release(project, release))


def project_if_any(context: Context, release: str | None = None) -> Project | None:
    """Open the project if there is one, for a command that can also work on files alone."""
    if release or projects.locate_project(global_options(context).project_folder):
        return project_of(context, release)
    return None


def person_of(context: Context) -> Author:
    """Return the person who runs the command: their --user name, or their Unix account."""
    return projects.make_person(global_options(context).user)


def _print_wait(host: str, account: str) -> None:
    print_warning(f"Waiting for {account} to close the project on {host}.")
