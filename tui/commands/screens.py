"""Commands that open the app."""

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
from cfgtui.tui import allocators
from cfgtui.tui.commands.context import (
    By,
    Context,
    CostAxis,
    InState,
    InVideo,
    Json,
    Maps,
    OnlyVerified,
    Tag,
    Task,
    WithText,
    person_of,
    project_if_any,
    project_of,
)
from cfgtui.tui.commands.output import print_json, print_rich, print_text, print_warning

if TYPE_CHECKING:
    from cfgtui.tui.app_context import AppContext
    from cfgtui.tui.screens.base import BaseScreen

cli = typer.Typer()


def require_terminal() -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise UserError("The app needs a terminal (over SSH, use `ssh -t`). See `cfgtui --help`.")


def open_app(
    context: Context,
    project: Project,
    screen: "Callable[[AppContext], BaseScreen] | None" = None,
    notice: str = "",
) -> None:
    require_terminal()
    from cfgtui.tui.app import CfgApp
    from cfgtui.tui.app_context import AppContext
    from cfgtui.tui.terminal.hangup import exit_on_hangup

    allocators.tune_glibc()
    with closing(AppContext(project, person_of(context), notice)) as app_context:

        def leave() -> None:
            app_context.leave()
            project.close()

        app = CfgApp(app_context, screen)
        with exit_on_hangup(leave):
            app.run()
    _tell_of_the_engine(project)
    raise typer.Exit(app.return_code or 0)


def _tell_of_the_engine(project: Project) -> None:
    from cfgtui.engine.jobs.runtime import control

    if control.my_engines(project):
        program = (
            "cfgtui" if shutil.which("cfgtui") else str(Path(sys.executable).with_name("cfgtui"))
        )
        command = shlex.join([program, "engine", "stop", "--project", str(project.folder)])
        print_warning(f"Your engine goes on in the background. To stop it:\n  {command}")


def dashboard(context: Context) -> None:
    open_app(context, project_of(context))


def _add_queue(queue: Queue, about: str) -> None:
    @cli.command(queue.value, help=about)
    def work_through(
        context: Context,
        task: Task = "",
        state: InState = "",
        tag: Tag = "",
        by: By = "",
        video: InVideo = "",
        text: WithText = "",
    ) -> None:
        from cfgtui.engine.annotation.search import validate_filter
        from cfgtui.tui.screens.annotate import AnnotateScreen, DisputesScreen, VerifyScreen

        project = project_of(context)
        wanted = validate_filter(project, ItemFilter(task, state, tag, by, video, text))
        screen = next(s for s in (AnnotateScreen, VerifyScreen, DisputesScreen) if queue is s.QUEUE)
        open_app(context, project, lambda app_context: screen(app_context, wanted))


_add_queue(Queue.ANNOTATE, "Correct and approve drafts, beside their video.")
_add_queue(Queue.VERIFY, "Check the items that you have not approved, blind to others' verdicts.")
_add_queue(Queue.DISPUTES, "Go through the disputed items, and settle them.")


@cli.command()
def take(
    context: Context,
    name: Annotated[str, typer.Argument(metavar="[RUN]", help="People can share one.")] = "human",
    verified: OnlyVerified = False,
) -> None:
    """Answer the benchmark yourself, blind, as a run: the human baseline."""
    from cfgtui.engine.annotation.human_baseline import HumanBaseline
    from cfgtui.tui.screens.human_baseline import HumanBaselineScreen

    require_terminal()
    project = project_of(context)
    baseline = HumanBaseline(project, person_of(context), name, verified=verified)
    open_app(context, project, lambda app_context: HumanBaselineScreen(app_context, baseline))


@cli.command("keys")
def list_keys(
    defaults: Annotated[bool, typer.Option("--defaults", help="Ignore your keys.toml.")] = False,
    as_json: Json = False,
) -> None:
    """List the app's keys with their ids, by which keys.toml changes them."""
    from cfgtui.tui import keys
    from cfgtui.tui.reports.tables import make_table

    if not defaults:
        keys.load()
    found = {
        id: key.keys if defaults else keys.keys_of(id) for id, key in keys.DEFAULT_KEYS.items()
    }
    if as_json:
        print_json(found)
        return
    rows = ([id, " ".join(its_keys), keys.DEFAULT_KEYS[id].does] for id, its_keys in found.items())
    print_rich(make_table(["id", "keys", "does"], rows, labels=3))
    print_text(f'Change them in {keys.keys_path()}, with lines such as: item.approve = ["a", "f2"]')


@cli.command()
def review(
    context: Context,
    a: Annotated[str, typer.Argument(metavar="A", help="The baseline: a run or a result file.")],
    b: Annotated[str, typer.Argument(metavar="B")],
    cost: CostAxis = None,
    blind: Annotated[bool, typer.Option("--blind", help="Begin in blind mode.")] = False,
    maps: Maps = None,
) -> None:
    """Set two runs' answers side by side, under live audit counts. Two files need no project."""
    from cfgtui.engine.review.comparison import ComparisonRequest
    from cfgtui.engine.services.audit_inputs import open_for_review
    from cfgtui.tui.screens.review import ReviewScreen

    own = project_if_any(context)
    project, pair = open_for_review(own, a, b, maps or ())
    if project is not own:
        context.with_resource(project)
        context.call_on_close(
            lambda: print_warning(f"Marks on these files are kept in {project.folder}.")
        )
    open_app(
        context,
        project,
        lambda app_context: ReviewScreen(app_context, ComparisonRequest(pair, cost), blind=blind),
    )
