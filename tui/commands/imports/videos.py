"""The `import videos` command."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated

import typer

from cfgtui.tui.commands.context import Context, Json, project_of
from cfgtui.tui.commands.output import print_result, print_warning
from cfgtui.tui.formatting import format_counts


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
    for problem in (*report.warnings, *report.unreadable):
        print_warning(problem)
    if report.unreadable:
        # Some of the work failed (1), or else all of the input was bad (2).
        raise typer.Exit(1 if any(readable.values()) else 2)


def _show_indexing_progress(files: Sequence[Path]) -> Iterable[Path]:
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    return track(
        files, "Indexing", console=console, transient=True, disable=not sys.stderr.isatty()
    )
