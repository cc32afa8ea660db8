"""The `frames` command."""

from pathlib import Path
from typing import Annotated

import typer

from cfgtui.tui.commands.context import Context, Json, global_options
from cfgtui.tui.commands.output import print_result
from cfgtui.tui.formatting import pluralize

cli = typer.Typer()


@cli.command("frames")
def write_frames(
    context: Context,
    video: Annotated[
        str,
        typer.Argument(metavar="VIDEO", help="Read this video file, or this video of the project."),
    ],
    out: Annotated[
        Path, typer.Argument(metavar="OUT_DIR", help="Write the pictures into this folder.")
    ],
    indices: Annotated[
        list[int] | None,
        typer.Option(
            "--index",
            metavar="N",
            help="Write the frame with this index, counted from 0. Repeat it for more frames. "
            "[default: none]",
        ),
    ] = None,
    times: Annotated[
        list[float] | None,
        typer.Option(
            "--at",
            metavar="SECONDS",
            help="Write the frame that is on screen at this time. Repeat it for more frames. "
            "[default: none]",
        ),
    ] = None,
    frames: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=1,
            help="Sample this many frames, as `run --frames` does. [default: sample by --fps]",
        ),
    ] = None,
    fps: Annotated[
        float | None,
        typer.Option(
            metavar="F",
            help="Sample this many frames per second, as `run --fps` does. "
            "[default: 4, unless another option chooses the frames]",
        ),
    ] = None,
    max_pixels: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=1024,
            help="Shrink each frame to at most this many pixels. [default: 200704, or 448×448]",
        ),
    ] = None,
    views: Annotated[
        list[str] | None,
        typer.Option(
            "--view",
            metavar="NAME",
            help="Write this camera's frames. [default: every view's, each into its own folder]",
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Write the pictures that a model would get, as <frame index>.png."""
    from cfgtui.engine.services import frames as service

    request = service.FramesRequest(
        video=video,
        out=out,
        indices=indices or (),
        times=times or (),
        frames=frames,
        fps=fps,
        max_pixels=max_pixels,
        views=views or (),
    )
    report = service.write_frames(request, global_options(context).project_folder)
    message = f"Wrote {len(report.frames):,} of {pluralize(report.frame_count, 'frame')} to {out}."
    print_result(as_json, report, message)
