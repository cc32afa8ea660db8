"""The command line. Commands import what they need when they run, so that start-up is quick."""

import io
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from cfgtui.store.errors import UserError
from cfgtui.tui.commands import (
    analyses,
    bulk,
    changes,
    clips,
    demo,
    drafts,
    engine,
    faults,
    frames,
    gold,
    imports,
    jobs,
    maintenance,
    project,
    release_list,
    releases,
    replies,
    reports,
    runs_and_videos,
    screens,
    stats,
    team,
    tools,
    training,
)
from cfgtui.tui.commands.context import Context, GlobalOptions
from cfgtui.tui.commands.help_layout import RootGroup, apply_help_layout
from cfgtui.tui.commands.output import print_warning

cli = typer.Typer(
    cls=RootGroup,
    help="Build video question-answer benchmarks, and compare models on them. "
    "With no command, open the workspace.",
    epilog="--project, --user and --debug also work after any command.",
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for module in (
    project,
    screens,
    team,
    drafts,
    jobs,
    training,
    reports,
    analyses,
    faults,
    demo,
    replies,
    releases,
    frames,
    maintenance,
    changes,
    stats,
):
    cli.add_typer(module.cli)
cli.add_typer(imports.cli, name="import")
cli.add_typer(engine.cli, name="engine")
cli.add_typer(tools.cli, name="tools")
cli.add_typer(bulk.cli, name="bulk")
cli.add_typer(clips.cli, name="clips")
cli.add_typer(gold.cli, name="gold")
cli.add_typer(runs_and_videos.runs_cli, name="runs")
cli.add_typer(runs_and_videos.videos_cli, name="videos")
cli.add_typer(release_list.cli, name="releases")
apply_help_layout(cli)


def _print_version(requested: bool) -> None:
    if requested:
        from importlib.metadata import version

        print(f"cfgtui {version('cfgtui')}")
        raise typer.Exit


@cli.callback(invoke_without_command=True)
def _root(
    context: Context,
    project_folder: Annotated[
        Path | None,
        typer.Option(
            "--project",
            metavar="DIR",
            help="Use the project in this folder. "
            "[default: $CFGTUI_PROJECT, or the nearest project at or above the current folder]",
        ),
    ] = None,
    user: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            envvar="CFGTUI_USER",
            show_envvar=False,
            help="Work under this name, for people who share an account. "
            "[default: $CFGTUI_USER, or your Unix account]",
        ),
    ] = None,
    debug: Annotated[bool, typer.Option("--debug", help="Show the traceback of an error.")] = False,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version and exit.")
    ] = False,
) -> None:
    context.obj = GlobalOptions(project_folder, user)
    if context.invoked_subcommand is None:
        screens.open_workspace(context)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command. Exit with 0 when done, 1 when work failed, and 2 for bad usage or input."""
    if arguments is None:
        arguments = sys.argv[1:]
    global_arguments, command_arguments = _split_global_options(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Under a locale that is not UTF-8, an escape is better than a crash.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        cli(global_arguments + command_arguments, prog_name="cfgtui")
    except Exception as error:
        if "--debug" in global_arguments:
            raise
        sys.exit(_report_error(error))


def _report_error(error: Exception) -> int:
    """Print an error as one line, and return the exit status for it."""
    if isinstance(error, OSError) and error.filename:
        print_warning(f"Error: {error.filename}: {error.strerror}.")
        return 2
    if isinstance(error, UserError | OSError):
        print_warning(f"Error: {error}")
        return 2
    print_warning(f"Unexpected {type(error).__name__}: {error}. Add --debug for the traceback.")
    return 1


def _split_global_options(arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    """Separate --project, --user and --debug from the other arguments.

    The parser accepts them only before the command, but users may put them anywhere.
    """
    global_arguments: list[str] = []
    command_arguments: list[str] = []
    remaining = list(arguments)
    while remaining and remaining[0] != "--":
        word = remaining.pop(0)
        if word in ("--project", "--user"):
            if not remaining:
                return [word], []  # The parser then reports the missing value.
            global_arguments += [word, remaining.pop(0)]
        elif word == "--debug" or word.startswith(("--project=", "--user=")):
            global_arguments.append(word)
        else:
            command_arguments.append(word)
    return global_arguments, command_arguments + remaining
