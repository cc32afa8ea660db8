"""`cfgtui releases`: list the frozen releases, and compare two."""

from pathlib import Path
from typing import Annotated

import typer

from cfgtui.tui.commands.context import Context, Json, project_of
from cfgtui.tui.commands.output import print_result
from cfgtui.tui.commands.report_files import write_files

cli = typer.Typer()


@cli.callback(invoke_without_command=True)
def list_releases(context: Context, as_json: Json = False) -> None:
    """List the releases with their dates and notes, or compare two."""
    if context.invoked_subcommand:
        return
    from cfgtui.engine.services.releases import describe_releases
    from cfgtui.tui.reports.releases import releases_table

    releases = describe_releases(project_of(context))
    print_result(as_json, releases, releases_table(releases))


@cli.command()
def diff(
    context: Context,
    a: Annotated[str, typer.Argument(metavar="A", help="Start from this release.")],
    b: Annotated[
        str | None,
        typer.Argument(
            metavar="[B]", help="Compare this release with it. [default: the project as it is now]"
        ),
    ] = None,
    all_states: Annotated[
        bool, typer.Option("--all", help="Compare the items in every state, not only the verified.")
    ] = False,
    changelog: Annotated[
        Path | None,
        typer.Option(
            "--changelog",
            "--markdown",
            metavar="FILE",
            help="Also write every difference as a changelog, in Markdown. [default: no file]",
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """List the questions and captions that were added, removed and changed."""
    from cfgtui.engine.services.release_diff import diff_releases
    from cfgtui.tui.reports.releases import changelog_markdown, diff_text

    project = project_of(context)
    difference = diff_releases(project, a, b, all_states=all_states)
    if changelog:
        write_files(project, [(changelog, changelog_markdown(difference).encode())])
    print_result(as_json, difference, diff_text(difference, all_states=all_states))
