"""The `import` commands."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cfgtui.tui.commands.context import ColumnMaps, Context, Json, project_of
from cfgtui.tui.commands.output import print_result, print_warning
from cfgtui.tui.formatting import format_counts

if TYPE_CHECKING:
    from cfgtui.engine.formats.imports.merging import ImportReport

cli = typer.Typer(help="Add videos, questions, captions or results.", no_args_is_help=True)

FileFormat = Annotated[
    str | None,
    typer.Option(
        "--format", metavar="F", help="Read the file in this format. [default: it is detected]"
    ),
]
MarkVerified = Annotated[
    bool,
    typer.Option("--verified", help="Mark the items as verified, because that was done elsewhere."),
]
DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Report what would be imported, and change nothing.")
]


@cli.command()
def videos(
    context: Context,
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="PATH...", help="Add these files, and the videos in these folders."),
    ],
    tags: Annotated[
        list[str] | None,
        typer.Option(
            "--tag",
            metavar="NAME[=VALUE]",
            help="Give these videos a tag. Repeat it for more tags. [default: none]",
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Add videos. The files stay where they are, and are never changed."""
    from cfgtui.engine.services.video_imports import ImportVideosRequest, import_videos
    from cfgtui.engine.video.library import CUT_OFF_TAG

    request = ImportVideosRequest(paths=paths, tags=tags or ())
    report = import_videos(project_of(context), request, _show_indexing_progress)
    readable = {
        "added": report.added,
        "unchanged": report.unchanged,
        "moved": report.moved,
        "replaced": report.replaced,
    }
    counts = readable | {"unreadable": len(report.unreadable)}
    print_result(as_json, report, f"Videos: {format_counts(counts)}.")
    for path in report.cut_off:
        print_warning(
            f"{path} ends early. It is added with the frames it has, and tagged {CUT_OFF_TAG}."
        )
    for problem in report.unreadable:
        print_warning(problem)
    if report.unreadable:
        # Some of the work failed (1), or else all of the input was bad (2).
        raise typer.Exit(1 if any(readable.values()) else 2)


@cli.command()
def qa(
    context: Context,
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="Read the questions from these files.")
    ],
    format_name: FileFormat = None,
    maps: ColumnMaps = None,
    verified: MarkVerified = False,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Add questions. Their videos may be added later."""
    from cfgtui.engine.services.imports import ImportQuestionsRequest, import_questions
    from cfgtui.tui.reports.imports import items_summary

    request = ImportQuestionsRequest(
        paths=files, format=format_name, maps=maps or (), verified=verified, dry_run=dry_run
    )
    report = import_questions(project_of(context), request)
    _print_report(report, items_summary("Questions", report, dry_run=dry_run), as_json=as_json)


@cli.command()
def captions(
    context: Context,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Read the captions from this file.")],
    maps: ColumnMaps = None,
    verified: MarkVerified = False,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Add captions, one for each video."""
    from cfgtui.engine.services.imports import ImportCaptionsRequest, import_captions
    from cfgtui.tui.reports.imports import items_summary

    request = ImportCaptionsRequest(path=file, maps=maps or (), verified=verified, dry_run=dry_run)
    report = import_captions(project_of(context), request)
    _print_report(report, items_summary("Captions", report, dry_run=dry_run), as_json=as_json)


@cli.command()
def run(
    context: Context,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Read the results from this file.")],
    name: Annotated[str, typer.Option(metavar="RUN", help="Give the new run this name.")],
    system: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Group this run with repeats of the same system. In a file with several models' "
            "results, it also selects the model. [default: the run's name]",
        ),
    ] = None,
    format_name: FileFormat = None,
    maps: ColumnMaps = None,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Add another tool's results as a run."""
    from cfgtui.engine.services.imports import ImportRunRequest, import_run
    from cfgtui.tui.reports.imports import run_summary

    request = ImportRunRequest(
        path=file, name=name, system=system, format=format_name, maps=maps or (), dry_run=dry_run
    )
    report = import_run(project_of(context), request)
    _print_report(report, run_summary(report, dry_run=dry_run), as_json=as_json)


def _show_indexing_progress(files: Sequence[Path]) -> Iterable[Path]:
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    return track(
        files, "Indexing", console=console, transient=True, disable=not sys.stderr.isatty()
    )


def _print_report(report: "ImportReport", summary: Iterable[str], *, as_json: bool) -> None:
    print_result(as_json, report, "\n".join(summary))
    for warning in report.warnings:
        print_warning(warning)
