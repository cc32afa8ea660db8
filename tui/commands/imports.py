"""The `import` commands."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cfgtui.tui.commands.context import Context, Json, Maps, project_of
from cfgtui.tui.commands.output import print_result, print_warning
from cfgtui.tui.formatting import format_counts

if TYPE_CHECKING:
    from cfgtui.engine.formats.imports.merging import ImportReport

cli = typer.Typer(help="Add videos, questions, captions or results.", no_args_is_help=True)

File = Annotated[Path, typer.Argument(metavar="FILE")]
Format = Annotated[str | None, typer.Option("--format", metavar="F", help="Else it is detected.")]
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

    from cfgtui.engine.annotation.forms import parse_tag
    from cfgtui.engine.video.library import CUT_OFF_TAG, import_videos

    def tracked(files: Sequence[Path]) -> Iterable[Path]:
        quiet = not sys.stderr.isatty()
        return track(files, "Indexing", console=Console(stderr=True), transient=True, disable=quiet)

    report = import_videos(project_of(context), paths, tracked, dict(map(parse_tag, tags or ())))
    counts = vars(report) | {"unreadable": len(report.unreadable), "cut_off": 0}
    print_result(as_json, report, f"Videos: {format_counts(counts)}.")
    for path in report.cut_off:
        print_warning(
            f"{path} ends early. It is added with the frames it has, and tagged {CUT_OFF_TAG}."
        )
    for problem in report.unreadable:
        print_warning(problem)
    if report.unreadable:
        raise typer.Exit(2 if sum(counts.values()) == len(report.unreadable) else 1)


@cli.command()
def qa(
    context: Context,
    files: Annotated[list[Path], typer.Argument(metavar="FILE...")],
    format_name: Format = None,
    maps: Maps = None,
    verified: Verified = False,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Add questions. Their videos may be added later."""
    from cfgtui.engine.formats.imports.questions import import_questions
    from cfgtui.tui.reports.imports import items_summary

    report = import_questions(
        project_of(context),
        files,
        maps or (),
        format_name=format_name,
        verified=verified,
        dry_run=dry_run,
    )
    _tell(report, items_summary("Questions", report, dry_run=dry_run), as_json=as_json)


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
    from cfgtui.engine.formats.imports.captions import import_captions
    from cfgtui.tui.reports.imports import items_summary

    report = import_captions(
        project_of(context), file, maps or (), verified=verified, dry_run=dry_run
    )
    _tell(report, items_summary("Captions", report, dry_run=dry_run), as_json=as_json)


@cli.command()
def run(
    context: Context,
    file: File,
    name: Annotated[str, typer.Option(metavar="RUN", help="The new run's name.")],
    system: Annotated[
        str | None, typer.Option(metavar="NAME", help="The system; also picks a file's model.")
    ] = None,
    format_name: Format = None,
    maps: Maps = None,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Add another tool's results as a run."""
    from cfgtui.engine.formats.imports.runs import import_run
    from cfgtui.tui.reports.imports import run_summary

    report = import_run(
        project_of(context),
        file,
        name,
        system,
        maps or (),
        format_name=format_name,
        dry_run=dry_run,
    )
    _tell(report, run_summary(report, dry_run=dry_run), as_json=as_json)


def _tell(report: "ImportReport", lines: Iterable[str], *, as_json: bool) -> None:
    print_result(as_json, report, "\n".join(lines))
    for warning in report.warnings:
        print_warning(warning)
