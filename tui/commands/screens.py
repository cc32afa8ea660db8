"""Commands that open the app, and `keys`, which lists the app's keys."""

import shlex
import shutil
import sys
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cfgtui.store.dataset.item_filters import ItemFilter
from cfgtui.store.errors import UserError
from cfgtui.store.folder.project import Project
from cfgtui.store.review.assignments import Queue
from cfgtui.tui.commands.catalog import list_commands
from cfgtui.tui.commands.context import (
    ColumnMaps,
    Context,
    CostAxis,
    EncodingsOfSides,
    Json,
    OnlyVerified,
    SheetsOfSides,
    person_of,
    project_if_any,
    project_of,
)
from cfgtui.tui.commands.filters import with_filter_options
from cfgtui.tui.commands.output import print_json, print_rich, print_text, print_warning

if TYPE_CHECKING:
    from cfgtui.tui.app_context import AppContext
    from cfgtui.tui.screens.base import BaseScreen

cli = typer.Typer()


def require_terminal() -> None:
    """Raise a `UserError` unless both input and output are a terminal."""
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise UserError("The app needs a terminal (over SSH, use `ssh -t`). See `cfgtui --help`.")


def open_app(
    context: Context,
    project: Project,
    make_screen: "Callable[[AppContext], BaseScreen] | None" = None,
    notice: Callable[[], str] = str,
) -> None:
    """Run the app until the user quits, and then end the command with the app's exit status.

    It starts on the screen that `make_screen` returns, or else on the workspace, which shows
    at its top what `notice` returns.
    """
    require_terminal()
    from cfgtui.tui.app import CfgApp
    from cfgtui.tui.app_context import AppContext
    from cfgtui.tui.terminal.hangup import exit_on_hangup

    commands = list_commands(context.find_root().command)
    with closing(AppContext(project, person_of(context), commands, notice)) as app_context:

        def clean_up() -> None:
            app_context.finish_and_release()
            project.close()

        app = CfgApp(app_context, make_screen)
        with exit_on_hangup(clean_up):
            app.run()
    _warn_if_engine_runs(project)
    raise typer.Exit(app.return_code or 0)


def open_workspace(context: Context) -> None:
    """Open the app on its workspace, which is what `cfgtui` does with no command."""
    open_app(context, project_of(context))


def _warn_if_engine_runs(project: Project) -> None:
    from cfgtui.engine.services import engine_control

    if not engine_control.my_engines(project):
        return
    program = "cfgtui"
    if not shutil.which(program):
        program = str(Path(sys.executable).with_name(program))
    command = shlex.join([program, "engine", "stop", "--project", str(project.folder)])
    print_warning(f"Your engine goes on in the background. To stop it:\n  {command}")


def _add_queue_command(queue: Queue, help_text: str) -> None:
    """Add the command, named after the queue, that opens the queue's screen."""

    @cli.command(queue.value, help=help_text)
    @with_filter_options
    def open_queue(
        context: Context,
        *,
        item_filter: ItemFilter,
    ) -> None:
        from cfgtui.engine.services.items import validate_filter
        from cfgtui.tui.screens.annotate import AnnotateScreen, DisputesScreen, VerifyScreen

        project = project_of(context)
        item_filter = validate_filter(project, item_filter)
        screen_class = {
            Queue.ANNOTATE: AnnotateScreen,
            Queue.VERIFY: VerifyScreen,
            Queue.DISPUTES: DisputesScreen,
        }[queue]
        open_app(context, project, lambda app_context: screen_class(app_context, item_filter))


_add_queue_command(Queue.ANNOTATE, "Correct and approve drafts, beside their video.")
_add_queue_command(
    Queue.VERIFY, "Check the items that you have not approved, blind to others' verdicts."
)
_add_queue_command(Queue.DISPUTES, "Go through the disputed items, and settle them.")


@cli.command()
def take(
    context: Context,
    name: Annotated[
        str | None,
        typer.Argument(
            metavar="[RUN]",
            help="Save your answers in this run, which several people can share. [default: human]",
        ),
    ] = None,
    verified: OnlyVerified = False,
) -> None:
    """Answer the benchmark yourself, blind, as a run: the human baseline."""
    from cfgtui.engine.annotation.human_baseline import DEFAULT_BASELINE_RUN, HumanBaseline
    from cfgtui.tui.screens.human_baseline import HumanBaselineScreen

    require_terminal()
    project = project_of(context)
    run_name = DEFAULT_BASELINE_RUN if name is None else name
    baseline = HumanBaseline(project, person_of(context), run_name, verified=verified)
    open_app(context, project, lambda app_context: HumanBaselineScreen(app_context, baseline))


@cli.command("keys")
def list_keys(
    defaults: Annotated[
        bool, typer.Option("--defaults", help="List the built-in keys, and ignore your keys.toml.")
    ] = False,
    as_json: Json = False,
) -> None:
    """List the app's keys, with the ids by which keys.toml changes them."""
    from cfgtui.tui import keys
    from cfgtui.tui.reports.tables import make_table

    if defaults:
        keys_by_id = {key_id: key.keys for key_id, key in keys.DEFAULT_KEYS.items()}
    else:
        keys.load()
        keys_by_id = {key_id: keys.keys_of(key_id) for key_id in keys.DEFAULT_KEYS}
    if as_json:
        print_json(keys_by_id)
        return
    rows = [
        [key_id, " ".join(key_names), keys.DEFAULT_KEYS[key_id].description]
        for key_id, key_names in keys_by_id.items()
    ]
    print_rich(make_table(["id", "keys", "does"], rows, label_columns=3))
    print_text(f'Change them in {keys.keys_path()}, with lines such as: item.approve = ["a", "f2"]')


@cli.command()
def review(
    context: Context,
    a: Annotated[
        str, typer.Argument(metavar="A", help="Use this run or result file as the baseline.")
    ],
    b: Annotated[str, typer.Argument(metavar="B", help="Compare this run or result file with it.")],
    cost: CostAxis = None,
    blind: Annotated[
        bool,
        typer.Option("--blind", help="Start in blind mode, which hides whose answer is whose."),
    ] = False,
    search: Annotated[
        str,
        typer.Option(
            metavar="TEXT",
            help="Show only the pairs with this text in the question, the reference, a reply or a "
            "failure label. [default: every pair]",
        ),
    ] = "",
    maps: ColumnMaps = None,
    sheets: SheetsOfSides = None,
    encodings: EncodingsOfSides = None,
) -> None:
    """Show two runs' answers side by side, under live audit counts. Two files need no project."""
    from cfgtui.engine.review.comparison import ComparisonRequest
    from cfgtui.engine.services.audit_inputs import open_for_review
    from cfgtui.tui.screens.review import ReviewScreen

    current_project = project_if_any(context)
    project, run_names = open_for_review(
        current_project, a, b, maps or (), sheets or (), encodings or ()
    )
    if project is not current_project:
        context.with_resource(project)
        context.call_on_close(
            lambda: print_warning(f"Marks on these files are kept in {project.folder}.")
        )
    request = ComparisonRequest(run_names, cost, search=search)
    open_app(context, project, lambda app_context: ReviewScreen(app_context, request, blind=blind))
