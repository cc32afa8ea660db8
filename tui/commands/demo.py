"""The command `demo`."""

from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cfgtui.store.errors import UserError
from cfgtui.tui.commands.context import Context, Json, global_options
from cfgtui.tui.commands.output import print_result, print_warning
from cfgtui.tui.commands.screens import open_app, require_terminal
from cfgtui.tui.reports.renderers.terminal import TerminalDocument

if TYPE_CHECKING:
    from cfgtui.tui.app_context import AppContext
    from cfgtui.tui.screens.base import BaseScreen

cli = typer.Typer()

_ORIGIN = (
    "The drafts are model-written, and models as small as these only show the workflow. "
    "cfgtui-demo.md in the project says what made each part."
)


@cli.command()
def demo(
    context: Context,
    folder: Annotated[
        Path | None,
        typer.Argument(
            metavar="[DIR]", help="Keep the sample project in this folder. [default: ./cfgtui-demo]"
        ),
    ] = None,
    install: Annotated[
        bool,
        typer.Option(
            "--install", help="While the app is open, install what the background run needs."
        ),
    ] = False,
    no_engine: Annotated[
        bool, typer.Option("--no-engine", help="Do not start the run in the background.")
    ] = False,
    headless: Annotated[
        bool, typer.Option("--headless", help="Print the audit instead of opening the app.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Open a sample project, with a real run in the background."""
    from cfgtui.engine.services.demo import COST_AXIS, DEFAULT_FOLDER, RECORDED_RUNS, make_demo
    from cfgtui.engine.services.local_install import LocalInstall

    opens_app = not (headless or as_json)
    if opens_app:
        require_terminal()
    if install and (no_engine or not opens_app):
        raise UserError("--install is for the app with its background run.")
    folder = folder or global_options(context).project_folder or DEFAULT_FOLDER
    project = context.with_resource(make_demo(folder))
    if install:
        pip = context.with_resource(closing(LocalInstall(partial(_try_live_run, project.folder))))
        open_app(context, project, _first_screen, lambda: f"{_welcome()}\n{pip.status()}")
    live_run = "" if no_engine else _try_live_run(project.folder)
    if opens_app:
        open_app(context, project, _first_screen, lambda: f"{_welcome()}\n{live_run}".strip())

    from cfgtui.engine.services.audits import audit
    from cfgtui.tui.reports.full_audit import audit_document

    print_warning(
        f"The sample project is in {folder}; `cfgtui status --project {folder}` shows its jobs."
    )
    print_warning(f"{_ORIGIN} {live_run}".strip())
    report = audit(project, *RECORDED_RUNS, cost=COST_AXIS)
    print_result(as_json, report, TerminalDocument(audit_document(report, *RECORDED_RUNS)))


def _welcome() -> str:
    from cfgtui.tui.keys import key_label

    review, sample = key_label("dashboard.review"), key_label("review.sample")
    return (
        f"{_ORIGIN}\nTry {key_label('dashboard.suspects')} for the suspect questions, {review} and "
        f"then {sample} for a blind sample, and stack_blocks on tab {key_label('tab.videos')} for "
        "two cameras."
    )


def _first_screen(app_context: "AppContext") -> "BaseScreen":
    from cfgtui.engine.review.comparison import ComparisonRequest
    from cfgtui.engine.services.demo import COST_AXIS, RECORDED_RUNS
    from cfgtui.tui.screens.workspace.overview import OverviewScreen

    app_context.comparison_request = ComparisonRequest(RECORDED_RUNS, COST_AXIS)
    return OverviewScreen(app_context)


def _try_live_run(folder: Path) -> str:
    """Start the demo's background run, and return what to tell the user about it."""
    from cfgtui.engine.projects import open_project
    from cfgtui.engine.services.demo import LIVE_MODEL, LIVE_RUN, start_live_run

    try:
        with open_project(folder) as project:
            start_live_run(project)
    except UserError as error:
        return f"There is no live run, and the rest works. {error}"
    model_name = LIVE_MODEL.rpartition("/")[2]
    return (
        f"In the background, {model_name} answers and judges the run {LIVE_RUN!r}: "
        "choose it with p to watch the counts move."
    )
