"""`cfgtui clips`: cut recordings into clips, in the app or by their times."""

from typing import Annotated

import typer

from cfgtui.store.errors import UserError
from cfgtui.tui.commands.confirmation import Confirmation
from cfgtui.tui.commands.context import Context, Json, project_of
from cfgtui.tui.commands.output import print_result
from cfgtui.tui.commands.screens import open_app

cli = typer.Typer()


@cli.callback(invoke_without_command=True)
def list_clips(context: Context, as_json: Json = False) -> None:
    """List the clips, or cut some from a recording."""
    if context.invoked_subcommand:
        return
    from cfgtui.engine.services import clips
    from cfgtui.tui.reports.listings import clips_table

    listed = clips.list_clips(project_of(context))
    print_result(as_json, listed, clips_table(listed))


@cli.command()
def cut(
    context: Context,
    video: Annotated[
        str | None,
        typer.Argument(metavar="[VIDEO]", help="Start with this recording. [default: the first]"),
    ] = None,
) -> None:
    """Open the screen on which clips are marked and named."""
    from cfgtui.engine.services.clips import list_recordings
    from cfgtui.tui.screens.clips import ClipsScreen

    project = project_of(context)
    recordings, first = list_recordings(project, video)
    open_app(context, project, lambda app_context: ClipsScreen(app_context, recordings, first))


@cli.command()
def add(
    context: Context,
    video: Annotated[str, typer.Argument(metavar="VIDEO", help="Cut from this video.")],
    name: Annotated[str, typer.Argument(metavar="NAME", help="Give the clip this name.")],
    start: Annotated[
        str, typer.Option(metavar="S", help="Start at this time, as in 64.5 or 1:04.5.")
    ],
    end: Annotated[str, typer.Option(metavar="S", help="End before the frame at this time.")],
    as_json: Json = False,
) -> None:
    """Cut a clip, which is then a video like any other. No file is copied."""
    from cfgtui.engine.services.clips import add_clip

    report = add_clip(project_of(context), video, name, _seconds(start), _seconds(end))
    Confirmation(yes=True, as_json=as_json).finish(report)


@cli.command()
def adjust(
    context: Context,
    name: Annotated[str, typer.Argument(metavar="NAME", help="Adjust this clip.")],
    start: Annotated[
        str | None,
        typer.Option(metavar="S", help="Start at this time of the recording. [default: as it is]"),
    ] = None,
    end: Annotated[
        str | None,
        typer.Option(metavar="S", help="End at this time of the recording. [default: as it is]"),
    ] = None,
    as_json: Json = False,
) -> None:
    """Move a clip's start or end. `videos archive` takes a clip out."""
    from cfgtui.engine.services.clips import adjust_clip

    times = (None if text is None else _seconds(text) for text in (start, end))
    Confirmation(yes=True, as_json=as_json).finish(adjust_clip(project_of(context), name, *times))


def _seconds(text: str) -> float:
    from cfgtui.engine.video.positions import parse_seconds

    seconds = parse_seconds(text)
    if seconds is None:
        raise UserError(f"{text!r} is not a time in the video, such as 64.5 or 1:04.5.")
    return seconds
