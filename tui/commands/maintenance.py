"""Commands that look after a project: `doctor` and `backup`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cfgtui.tui.commands.context import Context, Json, globals_of, project_of
from cfgtui.tui.commands.output import print_json, print_result, print_text

if TYPE_CHECKING:
    from cfgtui.engine.services.doctor import Check

cli = typer.Typer()


@cli.command()
def backup(
    context: Context,
    out: Annotated[Path, typer.Argument(metavar="OUT", help="A new folder, or a NAME.db file.")],
    as_json: Json = False,
) -> None:
    """Copy the project, without its videos, even while people work."""
    from cfgtui.store.folder.backup import back_up

    back_up(project_of(context), out)
    print_result(as_json, {"backup": str(out.resolve())}, f"Backed up to {out}.")


@cli.command()
def doctor(context: Context, as_json: Json = False) -> None:
    """Check the terminal, mpv, the project, its videos, its models and the GPU."""
    from cfgtui.engine.services.doctor import CheckLevel, check_gpu, check_project
    from cfgtui.tui.terminal_checks import check_terminal_setup

    def every_check() -> Iterator["Check"]:
        yield from check_terminal_setup()
        yield from check_project(globals_of(context).folder)
        yield check_gpu()

    checks = []
    for check in every_check():
        checks.append(check)
        if not as_json:
            print_text(f"{check.level:8} {check.name}: {check.detail}")
    failed = any(check.level is CheckLevel.FAILED for check in checks)
    if as_json:
        print_json({"ok": not failed, "checks": checks})
    raise typer.Exit(int(failed))
