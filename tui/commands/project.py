"""Commands that create a project and report on it: `init` and `status`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cfgtui.engine.services.projects import InitRequest, init_project
from cfgtui.store.folder.settings import EvaluationProtocol
from cfgtui.tui.commands.context import Context, Json, global_options, project_of
from cfgtui.tui.commands.output import (
    print_json,
    print_result,
    print_rich,
    print_text,
)
from cfgtui.tui.formatting import pluralize

if TYPE_CHECKING:
    from cfgtui.engine.services.status import ProjectStatus

cli = typer.Typer()


@cli.command()
def init(
    context: Context,
    folder: Annotated[
        Path | None,
        typer.Argument(
            metavar="[DIR]", help="Create the project in this folder. [default: the current folder]"
        ),
    ] = None,
    solo: Annotated[
        bool, typer.Option("--solo", help="Let one approval verify an item, instead of two.")
    ] = False,
    group: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Share the project, new or existing, with this Unix group. [default: not shared]",
        ),
    ] = None,
    protocol: Annotated[
        EvaluationProtocol | None,
        typer.Option(
            help="With cfg-bench, ask and judge as that benchmark's authors do. [default: default]"
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Create a project, or share one with a Unix group."""
    folder = folder or global_options(context).project_folder
    report = init_project(InitRequest(folder=folder, solo=solo, group=group, protocol=protocol))
    if report.created:
        message = (
            f"Made a project in {report.folder}. Next, in that folder: cfgtui import videos PATH"
        )
    else:
        message = f"Shared the project in {report.folder} with the group {group}."
    print_result(as_json, {"project": str(report.folder)}, message)


@cli.command("status")
def show_status(context: Context, as_json: Json = False) -> None:
    """Count the items, and show who has which videos and the engine's jobs."""
    from cfgtui.engine.services.status import project_status

    status = project_status(project_of(context))
    if as_json:
        print_json(status)
    else:
        _print_status(status)


def _print_status(status: "ProjectStatus") -> None:
    from cfgtui.tui.reports.jobs import jobs_text
    from cfgtui.tui.reports.status import items_table, mix_text, next_step, team_text

    videos = pluralize(status.videos, "video")
    if status.missing_videos:
        videos += f", {status.missing_videos:,} without a file"
    print_text(f"{videos}. Runs: {', '.join(status.runs) or 'none'}.")
    print_rich(items_table(status))
    if status.questions["total"]:
        print_text("Task mix, % now / target")
        print_rich(mix_text(status))
    for line in team_text(status.claims, status.assignments):
        print_rich(line)
    if status.engine.jobs:
        print_rich(jobs_text(status.engine))
    if advice := next_step(status):
        print_text(advice)
