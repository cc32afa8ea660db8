"""The commands that import videos."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cfgtui.store.errors import UserError
from cfgtui.tui.commands.context import Context, Json, project_of
from cfgtui.tui.commands.output import print_result, print_warning

if TYPE_CHECKING:
    from cfgtui.engine.video.library import VideoImport

Tags = Annotated[
    list[str] | None,
    typer.Option(
        "--tag",
        metavar="NAME[=VALUE]",
        help="Give these videos a tag. Repeat it for more tags. [default: none]",
    ),
]


def videos(
    context: Context,
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="PATH...", help="Add these files, and the videos in these folders."),
    ],
    tags: Tags = None,
    episodes: Annotated[
        bool,
        typer.Option("--episodes", help="Make each folder one video, whose files are its views."),
    ] = False,
    fps: Annotated[
        float | None,
        typer.Option(
            metavar="F",
            help="Make each folder of numbered pictures a video at this rate. [default: skip them]",
        ),
    ] = None,
    offsets: Annotated[
        list[str] | None,
        typer.Option(
            "--offset",
            metavar="VIEW=SECONDS",
            help="Say how much later this camera began than the others, or with a minus sign, "
            "earlier. [default: all began together]",
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Add videos. The files stay where they are, and are never changed."""
    from cfgtui.engine.services.video_imports import ImportVideosRequest, import_videos

    request = ImportVideosRequest(
        paths=paths,
        tags=tags or (),
        episodes=episodes,
        fps=fps,
        offsets=dict(map(_parse_offset, offsets or ())),
    )
    _finish(import_videos(project_of(context), request, _show_indexing_progress), as_json)


def lerobot(
    context: Context,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Read the dataset in this folder.")],
    tags: Tags = None,
    as_json: Json = False,
) -> None:
    """Add a LeRobot dataset of version 2 or 3. Episodes become videos, and cameras views."""
    from cfgtui.engine.services.video_imports import import_lerobot

    _finish(
        import_lerobot(project_of(context), folder, tags or (), _show_indexing_progress), as_json
    )


def _parse_offset(text: str) -> tuple[str, float]:
    name, _, seconds = text.rpartition("=")
    try:
        return name, float(seconds)
    except ValueError:
        raise UserError(f"--offset is VIEW=SECONDS, as in wrist=0.4, and not {text!r}.") from None


def _finish(report: "VideoImport", as_json: bool) -> None:
    from cfgtui.tui.reports.video_imports import video_import_summary, video_import_warnings

    print_result(as_json, report, video_import_summary(report))
    for warning in video_import_warnings(report):
        print_warning(warning)
    if report.unreadable:
        # Some of the work failed (1), or else all of the input was bad (2).
        readable = report.added + report.unchanged + report.moved + report.replaced
        raise typer.Exit(1 if readable else 2)


def _show_indexing_progress(files: Sequence[Path]) -> Iterable[Path]:
    if not files:
        return files
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    return track(
        files, "Indexing", console=console, transient=True, disable=not sys.stderr.isatty()
    )
