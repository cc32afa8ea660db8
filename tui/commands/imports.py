"""The `import` commands."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cfgtui.store.errors import UserError
from cfgtui.tui.commands.context import Context, Json, Maps, project_of
from cfgtui.tui.commands.output import print_json, say, warn
from cfgtui.tui.wording import counted, some, tally

if TYPE_CHECKING:
    from cfgtui.engine.formats.merging import ItemImport

cli = typer.Typer(help="Add videos, questions, captions or results.", no_args_is_help=True)

File = Annotated[Path, typer.Argument(metavar="FILE")]
Verified = Annotated[bool, typer.Option("--verified", help="They were verified elsewhere.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Report, and change nothing.")]


@cli.command()
def videos(
    context: Context,
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files or folders.")],
    tags: Annotated[
        list[str] | None, typer.Option("--tag", metavar="NAME[=VALUE]", help="Tag these videos.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Add videos. They stay where they are, and are never written."""
    from rich.console import Console
    from rich.progress import track

    from cfgtui.engine.video.library import CUT_OFF_TAG, import_videos
    from cfgtui.engine.workflow.forms import tag_from

    def tracked(files: Sequence[Path]) -> Iterable[Path]:
        quiet = not sys.stderr.isatty()
        return track(files, "Indexing", console=Console(stderr=True), transient=True, disable=quiet)

    report = import_videos(project_of(context), paths, tracked, dict(map(tag_from, tags or ())))
    counts = vars(report) | {"unreadable": len(report.unreadable), "cut_off": 0}
    print_json(report) if as_json else say(f"Videos: {tally(counts)}.")
    for path in report.cut_off:
        warn(f"{path} ends early. It is added with the frames it has, and tagged {CUT_OFF_TAG}.")
    for problem in report.unreadable:
        warn(problem)
    if report.unreadable:
        raise typer.Exit(2 if sum(counts.values()) == len(report.unreadable) else 1)


@cli.command()
def qa(
    context: Context,
    files: Annotated[list[Path], typer.Argument(metavar="FILE...")],
    format_name: Annotated[
        str, typer.Option("--format", metavar="F", help="cfg-bench, as JSON or any table.")
    ] = "cfg-bench",
    maps: Maps = None,
    verified: Verified = False,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Add questions. Their videos may be added later."""
    from cfgtui.engine.formats.questions import import_questions

    if format_name != "cfg-bench":
        raise UserError(f"There is no format {format_name!r}. Use cfg-bench, with --map if needed.")
    report = import_questions(
        project_of(context), files, maps or (), verified=verified, dry_run=dry_run
    )
    print_json(report) if as_json else _summarise("Questions", report, dry_run=dry_run)


@cli.command()
def captions(
    context: Context,
    file: File,
    maps: Maps = None,
    verified: Verified = False,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Add captions, one for each video."""
    from cfgtui.engine.formats.captions import import_captions

    report = import_captions(
        project_of(context), file, maps or (), verified=verified, dry_run=dry_run
    )
    print_json(report) if as_json else _summarise("Captions", report, dry_run=dry_run)


@cli.command()
def run(
    context: Context,
    file: File,
    name: Annotated[str, typer.Option(metavar="RUN", help="The new run's name.")],
    system: Annotated[
        str | None, typer.Option(metavar="NAME", help="The system; also picks a file's model.")
    ] = None,
    maps: Maps = None,
    as_json: Json = False,
) -> None:
    """Add another tool's results as a run."""
    from cfgtui.engine.formats.result_rows import import_run

    report = import_run(project_of(context), file, name, system, maps or ())
    if as_json:
        print_json(report)
        return
    say(f"Answers of {name}: {tally({'added': report.added, 'unchanged': report.unchanged})}.")
    say(how_read(str(file), report.columns[str(file)]))
    if report.unmatched:
        say(f"No question of the project has the key of {counted(report.unmatched, 'row')}.")
    for warning in report.warnings:
        warn(warning)


def how_read(file: str, columns: dict[str, str]) -> str:
    fields = (f if f == column else f"{f} (from {column})" for f, column in columns.items())
    return f"Read {file} as: {', '.join(fields)}."


def _summarise(noun: str, report: "ItemImport", *, dry_run: bool) -> None:
    counts = {"added": report.added, "updated": report.updated, "unchanged": report.unchanged}
    say(f"{noun}: {tally(counts | {'kept': len(report.kept)})}.")
    if report.kept:
        say(f"These differ from the file, and stay as people left them: {some(report.kept)}.")
    if report.missing_videos:
        say(f"Videos to add with `cfgtui import videos`: {some(report.missing_videos)}.")
    for warning in report.warnings:
        warn(warning)
    if dry_run:
        for file, columns in report.columns.items():
            say(how_read(file, columns))
        say("This was a dry run; nothing was changed.")
