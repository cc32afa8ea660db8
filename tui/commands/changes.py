"""Commands that list a project's changes, and undo one."""

from typing import Annotated

import typer

from cfgtui.tui.commands.confirmation import Confirmation, DryRun, Yes
from cfgtui.tui.commands.context import Context, Json, project_of
from cfgtui.tui.commands.output import print_result

cli = typer.Typer()


@cli.command()
def changes(context: Context, as_json: Json = False) -> None:
    """List the imports, bulk edits, drafting requests and other changes that can be undone."""
    from cfgtui.engine.services.changes import list_changes
    from cfgtui.tui.reports.changes import changes_table

    listed = list_changes(project_of(context))
    print_result(as_json, listed, changes_table(listed) if listed else "There is no change yet.")


@cli.command()
def undo(
    context: Context,
    change: Annotated[
        int | None,
        typer.Argument(
            metavar="[ID]",
            help="Undo the change with this number. [default: your latest that is not undone]",
        ),
    ] = None,
    yes: Yes = False,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Take a change back. What someone has worked on since is left alone, and listed."""
    from cfgtui.engine.services import changes as service

    confirmation = Confirmation(yes, as_json)
    confirm = None if yes else confirmation.ask
    request = service.UndoRequest(change=change, dry_run=dry_run, confirm=confirm)
    confirmation.finish(service.undo(project_of(context), request))
