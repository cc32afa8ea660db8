"""Commands that hand a benchmark on: balance it, freeze it and export it."""

from pathlib import Path
from typing import Annotated

import typer

from cfgtui.engine import prompts
from cfgtui.store.dataset.item_filters import ItemFilter
from cfgtui.store.folder import releases
from cfgtui.store.job_queue import jobs
from cfgtui.tui.commands.context import (
    At,
    By,
    Context,
    InState,
    InVideo,
    Json,
    Tag,
    Task,
    WithText,
    project_of,
)
from cfgtui.tui.commands.output import print_json, print_result, print_text, print_warning
from cfgtui.tui.formatting import join_names, pluralize

cli = typer.Typer()

_FORMATS = "cfg-bench, jsonl, csv, xlsx, parquet, hf, lmms-eval, training or preferences."


@cli.command()
def balance(
    context: Context,
    seed: Annotated[
        int | None, typer.Option(metavar="N", min=0, max=2**31 - 1, help="Else balance_seed.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Even if answers go stale.")] = False,
    as_json: Json = False,
) -> None:
    """Spread the right options evenly over their positions. Verdicts stand."""
    from cfgtui.engine.annotation import balancing

    report = balancing.balance(project_of(context), seed, force=force)
    if as_json:
        print_json(report)
        return
    print_text(
        f"Reordered the options of {pluralize(report.reordered, 'question')}, by seed {report.seed}."
    )
    if report.left_alone:
        print_text(
            f"Left alone, as an option refers to the others: {join_names(report.left_alone)}."
        )
    if report.stale_answers:
        print_text(
            f"Now stale: {pluralize(report.stale_answers, 'answer')}. `cfgtui run` redoes them."
        )


@cli.command()
def freeze(
    context: Context,
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="Else list them.")] = None,
    as_json: Json = False,
) -> None:
    """Keep the project as it is now, for `score`, `audit` and `export` with --at NAME."""
    project = project_of(context)
    if name is not None:
        if any(each.open_jobs for each in jobs.progress(project.db)):
            print_warning("The engine has work left, and the release will not hold its results.")
        releases.freeze(project, name, prompts.template_sources(project))
    names = releases.list_names(project)
    said = f"Froze {name}. Use it with --at {name}." if name else "\n".join(names) or "None yet."
    print_result(as_json, {"releases": names}, said)


@cli.command()
def export(
    context: Context,
    format_name: Annotated[str, typer.Argument(metavar="FORMAT", help=_FORMATS)],
    out: Annotated[Path, typer.Argument(metavar="OUT", help="A folder, or a table's file.")],
    everything: Annotated[bool, typer.Option("--all", help="Items in every state.")] = False,
    runs: Annotated[
        list[str] | None, typer.Option("--run", metavar="RUN", help="Write this run's results.")
    ] = None,
    split: Annotated[
        str, typer.Option(metavar="SHARES", help="By video, as in train=80,test=20.")
    ] = "",
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="For the split.")] = 0,
    at: At = None,
    task: Task = "",
    state: InState = "",
    tag: Tag = "",
    by: By = "",
    video: InVideo = "",
    text: WithText = "",
    as_json: Json = False,
) -> None:
    """Write the verified questions and captions."""
    from cfgtui.engine.annotation.search import validate_filter
    from cfgtui.engine.formats import exports
    from cfgtui.engine.formats.exports.selection import ExportOptions, parse_splits
    from cfgtui.tui.reports.export import export_summary

    project = project_of(context, at)
    item_filter = validate_filter(project, ItemFilter(task, state, tag, by, video, text))
    wanted = ExportOptions(
        everything or bool(state), item_filter, parse_splits(split), seed, runs or ()
    )
    report = exports.export(project, format_name, out, wanted)
    print_result(as_json, report, export_summary(report))
