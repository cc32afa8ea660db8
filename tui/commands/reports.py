"""Commands that score runs, compare them, and measure their judges."""

from dataclasses import replace
from typing import Annotated

import typer

from cfgtui.store import gradings, runs
from cfgtui.store.errors import UserError
from cfgtui.tui.commands.context import (
    Context,
    Json,
    Maps,
    OnlyVerified,
    globals_of,
    person_of,
    project_of,
)
from cfgtui.tui.commands.imports import how_read
from cfgtui.tui.commands.output import print_json, say, show
from cfgtui.tui.commands.screens import open_app

cli = typer.Typer()

Runs = Annotated[list[str] | None, typer.Argument(metavar="[RUN]...", help="Else every run.")]
Seed = Annotated[int, typer.Option(metavar="N", min=0, help="For the resampling.")]


@cli.command()
def score(
    context: Context,
    names: Runs = None,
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
    seed: Seed = 0,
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


@cli.command()
def calibration(
    context: Context,
    names: Runs = None,
    mark: Annotated[bool, typer.Option("--mark", help="Open the blind sample to mark it.")] = False,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Measure each judge against people's blind marks, against itself, and against length."""
    project = project_of(context)
    db = project.db
    chosen = [runs.named(db, name) for name in names] if names else runs.every(db)
    if mark:
        from cfgtui.engine.workflow.blind_sample import BlindSample
        from cfgtui.tui.screens.sample import SampleScreen

        sample = BlindSample(db, person_of(context), [run.name for run in chosen])
        open_app(context, project, lambda seat: SampleScreen(seat, sample))

    from cfgtui.engine.analysis.calibration import calibrate
    from cfgtui.tui.reports.calibration import calibration_report

    ids = [run.id for run in chosen]
    with db.read():
        report = calibrate(gradings.by_judges(db, ids), gradings.by_people(db, ids), seed)
    if not report.judges:
        raise UserError("No open answer is judged yet. Run `cfgtui judge` first.")
    print_json(report) if as_json else show(calibration_report(report))
