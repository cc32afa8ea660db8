"""Commands that publish a benchmark: `balance`, `freeze` and `export`."""

from pathlib import Path
from typing import Annotated

import typer

from cfgtui.store.dataset.item_filters import ItemFilter
from cfgtui.tui.commands.context import (
    AtRelease,
    Context,
    Json,
    project_of,
)
from cfgtui.tui.commands.filters import with_filter_options
from cfgtui.tui.commands.output import print_json, print_result, print_text, print_warning
from cfgtui.tui.formatting import join_names, pluralize

cli = typer.Typer()


@cli.command()
def balance(
    context: Context,
    seed: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=0,
            max=2**31 - 1,
            help="Seed the order of the options. [default: balance_seed in cfgtui.toml]",
        ),
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Reorder even if that makes existing answers stale.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Spread the right options evenly over their positions. People's verdicts are kept."""
    from cfgtui.engine.services import releases

    report = releases.balance(project_of(context), seed, force=force)
    if as_json:
        print_json(report)
        return
    questions = pluralize(report.reordered, "question")
    print_text(f"Reordered the options of {questions}, by seed {report.seed}.")
    if report.left_alone:
        keys = join_names(report.left_alone)
        print_text(f"Left alone, as an option refers to the others: {keys}.")
    if report.stale_answers:
        answers = pluralize(report.stale_answers, "answer")
        print_text(f"Now stale: {answers}. `cfgtui run` redoes them.")


@cli.command()
def freeze(
    context: Context,
    name: Annotated[
        str | None,
        typer.Argument(
            metavar="[NAME]", help="Give the release this name. [default: only list the releases]"
        ),
    ] = None,
    note: Annotated[
        str,
        typer.Option(
            metavar="TEXT",
            help="Describe the release, for the changelog and the card. [default: no note]",
        ),
    ] = "",
    as_json: Json = False,
) -> None:
    """Keep the project as it is now, for `score`, `audit` and `export` with --at NAME."""
    from cfgtui.engine.services import releases

    project = project_of(context)
    if name is not None:
        report = releases.freeze(project, name, note)
        if report.jobs_unfinished:
            print_warning("The engine has work left, and the release will not hold its results.")
    names = releases.list_releases(project)
    if name is None:
        message = "\n".join(names) or "None yet."
    else:
        message = f"Froze {name}. Use it with --at {name}."
    print_result(as_json, {"releases": names}, message)


@cli.command()
@with_filter_options
def export(
    context: Context,
    format_name: Annotated[
        str,
        typer.Argument(
            metavar="FORMAT",
            help="Write this format: cfg-bench, jsonl, csv, xlsx, parquet, hf, lmms-eval, "
            "training or preferences.",
        ),
    ],
    out: Annotated[
        Path,
        typer.Argument(metavar="OUT", help="Write into this folder, or a table to this file."),
    ],
    all_states: Annotated[
        bool,
        typer.Option(
            "--all", help="Write items in every state, not only verified ones. --state implies it."
        ),
    ] = False,
    runs: Annotated[
        list[str] | None,
        typer.Option(
            "--run",
            metavar="RUN",
            help="Write this run's results. Repeat it for more runs. [default: no results]",
        ),
    ] = None,
    split: Annotated[
        str,
        typer.Option(
            metavar="SHARES",
            help="Divide the videos between splits, as in train=80,test=20. [default: no split]",
        ),
    ] = "",
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="Seed the split.")] = 0,
    with_videos: Annotated[
        bool,
        typer.Option(
            "--with-videos",
            help="Also write each clip and view as a file, and give relative paths.",
        ),
    ] = False,
    release: AtRelease = None,
    *,
    item_filter: ItemFilter,
    as_json: Json = False,
) -> None:
    """Write the verified questions and captions to files."""
    from cfgtui.engine.services import exports
    from cfgtui.tui.reports.export import export_summary

    request = exports.ExportRequest(
        format=format_name,
        out=out,
        all_states=all_states,
        item_filter=item_filter,
        runs=runs or (),
        split=split,
        seed=seed,
        with_videos=with_videos,
    )
    report = exports.export(project_of(context, release), request)
    print_result(as_json, report, export_summary(report))
    for warning in report.warnings:
        print_warning(warning)
