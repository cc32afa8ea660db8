"""The `frames` command."""

from pathlib import Path
from typing import Annotated

import typer

from cfgtui.store.errors import UserError
from cfgtui.tui.commands.context import Context, Json, globals_of
from cfgtui.tui.commands.output import print_json, print_text
from cfgtui.tui.formatting import pluralize

cli = typer.Typer()


@cli.command("frames")
def write_frames(
    context: Context,
    name: Annotated[str, typer.Argument(metavar="VIDEO", help="A file, or a project's video.")],
    out: Annotated[Path, typer.Argument(metavar="OUT_DIR")],
    numbers: Annotated[
        list[int] | None, typer.Option("--index", metavar="N", help="This frame, from 0.")
    ] = None,
    times: Annotated[
        list[float] | None, typer.Option("--at", metavar="SECONDS", help="The frame on show then.")
    ] = None,
    frames: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="As `run --frames` chooses them.")
    ] = None,
    fps: Annotated[float | None, typer.Option(metavar="F", help="As `run --fps` does (4).")] = None,
    max_pixels: Annotated[
        int | None, typer.Option(metavar="N", min=1024, help="A frame (200704).")
    ] = None,
    as_json: Json = False,
) -> None:
    """Write the pictures that a model would get, as <frame index>.png."""
    from cfgtui.engine.models.settings import DEFAULT_MAX_PIXELS
    from cfgtui.engine.models.video_input import frame_count
    from cfgtui.engine.services.frames import find_video
    from cfgtui.engine.video import positions, sampling
    from cfgtui.engine.video.stills import write_stills

    if fps is not None and (frames or not 0 < fps < float("inf")):
        raise UserError("--fps is a rate above 0, and is given instead of --frames.")
    video = find_video(globals_of(context).folder, name)
    index = video.index
    chosen = [positions.frame_by_number(index, number) for number in numbers or ()]
    chosen += [positions.frame_by_time(index, seconds) for seconds in times or ()]
    if frames or fps or not chosen:
        chosen += sampling.choose_frames(index, None, frame_count(index, None, frames, fps))
    stills = write_stills(video, chosen, out, max_pixels or DEFAULT_MAX_PIXELS)
    if as_json:
        print_json({"frame_count": len(index), "seconds": index.seconds, "frames": stills})
    else:
        print_text(f"Wrote {len(stills):,} of {pluralize(len(index), 'frame')} to {out}.")
