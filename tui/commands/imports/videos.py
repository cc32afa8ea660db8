"""The `import videos` command."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated

import typer

from cfgtui.tui.commands.context import Context, Json, project_of
from cfgtui.tui.commands.output import print_result, print_warning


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
    from cfgtui.tui.reports.video_imports import video_import_summary, video_import_warnings

    request = ImportVideosRequest(paths=paths, tags=tags or ())
    report = import_videos(project_of(context), request, _show_indexing_progress)
    print_result(as_json, report, video_import_summary(report))
    for warning in video_import_warnings(report):
        print_warning(warning)
    if report.unreadable:
        # Some of the work failed (1), or else all of the input was bad (2).
        readable = report.added + report.unchanged + report.moved + report.replaced
        raise typer.Exit(1 if readable else 2)


def _show_indexing_progress(files: Sequence[Path]) -> Iterable[Path]:
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    return track(
        files, "Indexing", console=console, transient=True, disable=not sys.stderr.isatty()
    )
