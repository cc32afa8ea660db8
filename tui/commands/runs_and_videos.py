"""`cfgtui runs` and `cfgtui videos`: list them, archive them and restore them."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from cfgtui.tui.commands.confirmation import Confirmation, DryRun, Yes
from cfgtui.tui.commands.context import Context, Json, project_of
from cfgtui.tui.commands.output import print_result

if TYPE_CHECKING:
    from cfgtui.engine.annotation.effects import ChangeReport

runs_cli = typer.Typer()
videos_cli = typer.Typer()

Run = Annotated[str, typer.Argument(metavar="RUN", help="Use the run with this name.")]
Runs = Annotated[list[str], typer.Argument(metavar="RUN...", help="Use the runs with these names.")]
Videos = Annotated[
    list[str],
    typer.Argument(metavar="NAME...", help="Use these videos, given as names or patterns with *."),
]
Archived = Annotated[bool, typer.Option("--archived", help="List the archived ones instead.")]


@runs_cli.callback(invoke_without_command=True)
def list_runs(context: Context, archived: Archived = False, as_json: Json = False) -> None:
    """List the runs, or show, rename, archive or restore one."""
    if context.invoked_subcommand:
        return
    from cfgtui.engine.services.run_list import summarize_runs
    from cfgtui.tui.reports.listings import runs_table

    runs = summarize_runs(project_of(context))
    listed = [run for run in runs if run.archived == archived]
    print_result(as_json, listed, runs_table(listed, 0 if archived else len(runs) - len(listed)))


@runs_cli.command()
def show(context: Context, name: Run, as_json: Json = False) -> None:
    """Show a run with all its settings."""
    from cfgtui.engine.services.run_list import summarize_run
    from cfgtui.tui.reports.listings import run_text

    run = summarize_run(project_of(context), name)
    print_result(as_json, run, run_text(run))


@runs_cli.command()
def rename(
    context: Context,
    name: Run,
    new_name: Annotated[str, typer.Argument(metavar="NEW", help="Give it this name.")],
    system: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Group it with the repeats of this system. "
            "[default: its system, which is renamed too if it is named after this run alone]",
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Rename a run."""
    from cfgtui.engine.services.run_list import rename_run

    report = rename_run(project_of(context), name, new_name, system)
    Confirmation(yes=True, as_json=as_json).finish(report)


@runs_cli.command("archive")
def archive_runs(
    context: Context, names: Runs, yes: Yes = False, dry_run: DryRun = False, as_json: Json = False
) -> None:
    """Take runs out of every report and export. It asks first if they are several."""
    from cfgtui.engine.services import run_list

    change = partial(run_list.archive_runs, project_of(context), names)
    _change_several(change, Confirmation(yes, as_json), dry_run)


@runs_cli.command("restore")
def restore_runs(
    context: Context, names: Runs, yes: Yes = False, dry_run: DryRun = False, as_json: Json = False
) -> None:
    """Bring back archived runs."""
    from cfgtui.engine.services import run_list

    change = partial(run_list.archive_runs, project_of(context), names, restore=True)
    _change_several(change, Confirmation(yes, as_json), dry_run)


@videos_cli.callback(invoke_without_command=True)
def list_videos(context: Context, archived: Archived = False, as_json: Json = False) -> None:
    """List the videos, or archive or restore some."""
    if context.invoked_subcommand:
        return
    from cfgtui.engine.services import video_list
    from cfgtui.tui.reports.listings import videos_table

    videos = video_list.list_videos(project_of(context))
    listed = [video for video in videos if video.archived == archived]
    hidden = 0 if archived else len(videos) - len(listed)
    print_result(as_json, listed, videos_table(listed, hidden))


@videos_cli.command("archive")
def archive_videos(
    context: Context,
    names: Videos,
    yes: Yes = False,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Take videos and their items out of the project. It asks first if they are several."""
    from cfgtui.engine.services import video_list

    change = partial(video_list.archive_videos, project_of(context), names)
    _change_several(change, Confirmation(yes, as_json), dry_run)


@videos_cli.command("restore")
def restore_videos(
    context: Context,
    names: Videos,
    yes: Yes = False,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Bring back archived videos, with their items."""
    from cfgtui.engine.services import video_list

    change = partial(video_list.archive_videos, project_of(context), names, restore=True)
    _change_several(change, Confirmation(yes, as_json), dry_run)


def _change_several(
    change: Callable[..., "ChangeReport"], confirmation: Confirmation, dry_run: bool
) -> None:
    from cfgtui.engine.annotation.effects import ChangeOptions

    def confirm(preview: "ChangeReport") -> bool:
        return preview.runs + preview.videos == 1 or confirmation.ask(preview)

    options = ChangeOptions(dry_run=dry_run, confirm=None if confirmation.yes else confirm)
    confirmation.finish(change(options=options))
