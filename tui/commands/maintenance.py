"""Commands that look after a project: `doctor` and `backup`."""

from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from cfgtui.engine.services.projects import back_up
from cfgtui.tui.commands.context import Context, Json, global_options, project_of
from cfgtui.tui.commands.output import print_json, print_result, print_text

cli = typer.Typer()


@cli.command()
def backup(
    context: Context,
    out: Annotated[
        Path,
        typer.Argument(
            metavar="OUT", help="Copy into this new folder, or copy only the database to NAME.db."
        ),
    ],
    as_json: Json = False,
) -> None:
    """Copy the project, without its videos, even while people work."""
    destination = back_up(project_of(context), out)
    print_result(as_json, {"backup": str(destination)}, f"Backed up to {out}.")


@cli.command()
def doctor(context: Context, as_json: Json = False) -> None:
    """Check the terminal, mpv, the project, its videos, its models and the GPU."""
    from cfgtui.engine.services.doctor import CheckLevel, check_setup
    from cfgtui.tui.terminal_checks import check_terminal_setup

    checks = []
    for check in chain(check_terminal_setup(), check_setup(global_options(context).project_folder)):
        checks.append(check)
        if not as_json:
            print_text(f"{check.level:8} {check.name}: {check.detail}")
    failed = any(check.level is CheckLevel.FAILED for check in checks)
    if as_json:
        print_json({"ok": not failed, "checks": checks})
    if failed:
        raise typer.Exit(1)
