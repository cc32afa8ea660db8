"""The command line. Commands import what they need when they run, so that start-up is quick."""

import io
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from cfgtui.store.errors import UserError
from cfgtui.tui import allocators
from cfgtui.tui.commands import (
    drafts,
    engine,
    frames,
    imports,
    jobs,
    maintenance,
    project,
    releases,
    reports,
    screens,
    team,
    tools,
    training,
)
from cfgtui.tui.commands.context import Context, Globals
from cfgtui.tui.commands.output import print_warning

cli = typer.Typer(
    help="Build video question-answer benchmarks, and compare models on them. "
    "With no command, open the dashboard.",
    epilog="--project, --user and --debug also work after any command.",
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for group in (
    project,
    screens,
    team,
    drafts,
    jobs,
    training,
    reports,
    releases,
    frames,
    maintenance,
):
    cli.add_typer(group.cli)
cli.add_typer(imports.cli, name="import")
cli.add_typer(engine.cli, name="engine")
cli.add_typer(tools.cli, name="tools")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"cfgtui {version('cfgtui')}")
        raise typer.Exit


@cli.callback(invoke_without_command=True)
def _root(
    context: Context,
    project: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Else $CFGTUI_PROJECT, else the nearest one upward."),
    ] = None,
    user: Annotated[
        str | None,
        typer.Option(metavar="NAME", envvar="CFGTUI_USER", help="Your name on a shared account."),
    ] = None,
    debug: Annotated[bool, typer.Option("--debug", help="Show tracebacks.")] = False,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    context.obj = Globals(project, user)
    if context.invoked_subcommand is None:
        screens.dashboard(context)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command. Exit with 0 when done, 1 when work failed, and 2 for bad usage or input."""
    leading, rest = _split_global_options(sys.argv[1:] if arguments is None else arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for a locale that is not UTF-8
    allocators.tune_polars()
    try:
        cli(leading + rest, prog_name="cfgtui")
    except Exception as error:
        if "--debug" in leading:
            raise
        if isinstance(error, OSError) and error.filename:
            print_warning(f"Error: {error.filename}: {error.strerror}.")
        elif isinstance(error, UserError | OSError):
            print_warning(f"Error: {error}")
        else:
            print_warning(
                f"Unexpected {type(error).__name__}: {error}. Add --debug for the traceback."
            )
            sys.exit(1)
        sys.exit(2)


def _split_global_options(arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    """The parser wants them before the command, and users may put them anywhere."""
    leading: list[str] = []
    rest: list[str] = []
    remaining = list(arguments)
    while remaining and remaining[0] != "--":
        word = remaining.pop(0)
        if word in ("--project", "--user"):
            if not remaining:
                return [word], []
            leading += [word, remaining.pop(0)]
        elif word == "--debug" or word.startswith(("--project=", "--user=")):
            leading.append(word)
        else:
            rest.append(word)
    return leading, rest + remaining
