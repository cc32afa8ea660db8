"""Commands that make a project and report on it."""

from pathlib import Path
from typing import Annotated

import typer

from cfgtui.store.errors import UserError
from cfgtui.store.folder.project import DATABASE_FILE, create, share
from cfgtui.tui.commands.context import Context, Json, globals_of, project_of
from cfgtui.tui.commands.output import (
    print_json,
    print_result,
    print_rich,
    print_text,
    print_warning,
)
from cfgtui.tui.commands.screens import open_app, require_terminal
from cfgtui.tui.formatting import pluralize
from cfgtui.tui.reports.renderers.terminal import TerminalDocument

cli = typer.Typer()

Folder = Annotated[Path | None, typer.Argument(metavar="[DIR]", show_default=False)]


@cli.command()
def demo(
    context: Context,
    folder: Folder = None,
    no_engine: Annotated[bool, typer.Option("--no-engine", help="Start no live run.")] = False,
    headless: Annotated[
        bool, typer.Option("--headless", help="Print the audit instead of opening the app.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Open the sample project (./cfgtui-demo), with a real run in the background."""
    from cfgtui.engine.services.demo import (
        LIVE_MODEL,
        LIVE_RUN,
        RECORDED_RUNS,
        make_demo,
        start_live_run,
    )

    if not (headless or as_json):
        require_terminal()
    folder = folder or globals_of(context).folder or Path("cfgtui-demo")
    project = context.with_resource(make_demo(folder))
    notice = "The drafts are model-written. Models as small as these only show the workflow."
    if not no_engine:
        try:
            start_live_run(project)
            name = LIVE_MODEL.rpartition("/")[2]
            notice += (
                f" In the background, {name} answers and judges the run {LIVE_RUN!r}:"
                " choose it with p to watch the counts move."
            )
        except UserError as error:
            notice += f" There is no live run, and the rest works. {error}"
    if not (headless or as_json):
        open_app(context, project, notice=notice)
        return

    from cfgtui.engine import audit
    from cfgtui.tui.reports.full_audit import audit_document

    print_warning(
        f"The sample project is in {folder}; `cfgtui status --project {folder}` shows its jobs."
    )
    print_warning(notice)
    report = audit(project, *RECORDED_RUNS)
    print_result(as_json, report, TerminalDocument(audit_document(report, *RECORDED_RUNS)))


@cli.command()
def init(
    context: Context,
    folder: Folder = None,
    solo: Annotated[bool, typer.Option("--solo", help="One approval verifies an item.")] = False,
    group: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Share it, or an existing one, with this Unix group."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Make a project."""
    folder = (folder or globals_of(context).folder or Path()).resolve()
    if group and not solo and (folder / DATABASE_FILE).exists():
        share(folder, group)
        said = f"Shared the project in {folder} with the group {group}."
    else:
        create(folder, solo=solo, group=group)
        said = f"Made a project in {folder}. Next, in that folder: cfgtui import videos PATH"
    print_result(as_json, {"project": str(folder)}, said)


@cli.command()
def status(context: Context, as_json: Json = False) -> None:
    """Count the items, and show who has which videos and the engine's jobs."""
    from cfgtui.engine.services.status import project_status
    from cfgtui.tui.reports.jobs import jobs_text
    from cfgtui.tui.reports.status import items_table, mix_text, next_step, team_text

    found = project_status(project_of(context))
    if as_json:
        print_json(found)
        return
    missing = f", {found.missing_videos:,} without a file" if found.missing_videos else ""
    print_text(
        f"{pluralize(found.videos, 'video')}{missing}. Runs: {', '.join(found.runs) or 'none'}."
    )
    print_rich(items_table(found))
    if found.questions["total"]:
        print_text("Task mix, % now / target")
        print_rich(mix_text(found))
    for line in team_text(found.claims, found.assignments):
        print_rich(line)
    if found.engine.jobs:
        print_rich(jobs_text(found.engine))
    if advice := next_step(found):
        print_text(advice)
