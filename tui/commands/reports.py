"""Commands that score runs and compare them."""

from dataclasses import replace
from typing import Annotated

import typer

from cfgtui.store import runs
from cfgtui.store.errors import UserError
from cfgtui.tui.commands.context import Context, Json, Maps, OnlyVerified, globals_of, project_of
from cfgtui.tui.commands.imports import how_read
from cfgtui.tui.commands.output import print_json, say, show

cli = typer.Typer()


@cli.command()
def score(
    context: Context,
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[RUN]...", help="Else every run.")
    ] = None,
    verified: OnlyVerified = False,
    as_json: Json = False,
) -> None:
    """Print the benchmark's table."""
    from cfgtui.engine import results
    from cfgtui.tui.reports.scores import score_report

    project = project_of(context)
    names = names or [run.name for run in runs.every(project.db)]
    if not names:
        raise UserError("The project has no runs. Make one with `cfgtui run` or `import run`.")
    scores = {name: results.score(project, name, verified=verified) for name in names}
    print_json({"runs": scores}) if as_json else show(score_report(scores, project.settings))


@cli.command()
def audit(
    context: Context,
    a: Annotated[str, typer.Argument(metavar="A", help="The baseline: a run or a result file.")],
    b: Annotated[str, typer.Argument(metavar="B", help="The run or file to compare with it.")],
    cost: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The groups' axis (tool calls or tokens).")
    ] = None,
    tolerance: Annotated[
        float | None,
        typer.Option(metavar="T", min=0, max=1, help="Costs within this share are the same."),
    ] = None,
    cluster: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="What to resample (video_name).")
    ] = None,
    by: Annotated[list[str] | None, typer.Option(metavar="COLUMN", help="Slice by it.")] = None,
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="For the resampling.")] = 0,
    maps: Maps = None,
    verified: OnlyVerified = False,
    as_json: Json = False,
) -> None:
    """Compare two systems on the same questions. With two files it needs no project."""
    from cfgtui.engine.analysis.audit import audit_pairs
    from cfgtui.engine.analysis.pairs import pair_up
    from cfgtui.engine.sides import load_side
    from cfgtui.tui.reports.audit import audit_report

    folder = globals_of(context).folder
    side_a = load_side(folder, a, "a", maps or (), verified=verified)
    side_b = load_side(folder, b, "b", maps or (), verified=verified)
    report = audit_pairs(
        pair_up(side_a.results, side_b.results, cost, tolerance),
        cluster=cluster,
        by=by or (),
        seed=seed,
        provisional=side_a.in_progress or side_b.in_progress,
    )
    report = replace(report, notes=[*side_a.warnings, *side_b.warnings, *report.notes])
    if as_json:
        print_json(vars(report) | {"columns": {"a": side_a.columns, "b": side_b.columns}})
        return
    for name, side in ((a, side_a), (b, side_b)):
        if side.columns:
            say(how_read(name, side.columns))
    show(audit_report(report, a, b))
