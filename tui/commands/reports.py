"""Commands that score runs, compare them, and measure their judges."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated

import typer

from cfgtui.store.evaluation import runs
from cfgtui.tui.commands.context import (
    At,
    Context,
    CostAxis,
    Json,
    Maps,
    OnlyVerified,
    ResamplingSeed,
    person_of,
    project_if_any,
    project_of,
)
from cfgtui.tui.commands.output import (
    print_json,
    print_result,
    print_rich,
    print_text,
    print_warning,
)
from cfgtui.tui.commands.screens import open_app
from cfgtui.tui.reports.blocks import Block
from cfgtui.tui.reports.renderers.terminal import TerminalDocument

cli = typer.Typer()

Runs = Annotated[list[str] | None, typer.Argument(metavar="[RUN]...", help="Else every run.")]
Html = Annotated[Path | None, typer.Option(metavar="FILE", help="Also write a page with plots.")]
Markdown = Annotated[Path | None, typer.Option(metavar="FILE", help="Also write Markdown tables.")]
Latex = Annotated[Path | None, typer.Option(metavar="FILE", help="Also write LaTeX tables.")]


@cli.command()
def score(
    context: Context,
    names: Runs = None,
    verified: OnlyVerified = False,
    seed: ResamplingSeed = 0,
    at: At = None,
    html: Html = None,
    markdown: Markdown = None,
    latex: Latex = None,
    as_json: Json = False,
) -> None:
    """Print the benchmark's table, and a leaderboard with intervals."""
    from cfgtui.engine.results import scoring
    from cfgtui.tui.reports.scores import score_document

    project = project_of(context, at)
    scores = scoring.score_runs(project, names or (), verified=verified, seed=seed)
    document = score_document(scores, project.settings)
    _write(document, html, markdown, latex)
    print_result(as_json, {"runs": scores}, TerminalDocument(document))


@cli.command()
def audit(
    context: Context,
    a: Annotated[str, typer.Argument(metavar="A", help="The baseline: a run, system or file.")],
    b: Annotated[str, typer.Argument(metavar="B", help="What to compare with it.")],
    cost: CostAxis = None,
    tolerance: Annotated[
        float | None,
        typer.Option(metavar="T", min=0, max=1, help="Costs within this share are the same."),
    ] = None,
    cluster: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="What to resample (video_name).")
    ] = None,
    by: Annotated[list[str] | None, typer.Option(metavar="COLUMN", help="Slice by it.")] = None,
    seed: ResamplingSeed = 0,
    maps: Maps = None,
    verified: OnlyVerified = False,
    at: At = None,
    html: Html = None,
    markdown: Markdown = None,
    latex: Latex = None,
    pairs: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write each pair's group, as CSV.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Compare two systems on the same questions. With two files it needs no project."""
    from cfgtui.engine.formats.exports.audit_pairs import pairs_csv
    from cfgtui.engine.services.audit_inputs import audit_sides
    from cfgtui.tui.reports.full_audit import audit_document
    from cfgtui.tui.reports.imports import columns_summary

    found = audit_sides(
        project_if_any(context, at),
        a,
        b,
        maps or (),
        cost=cost,
        tolerance=tolerance,
        cluster=cluster,
        by=by or (),
        seed=seed,
        verified=verified,
    )
    document = audit_document(found.audit, a, b)
    _write(document, html, markdown, latex, {pairs: pairs_csv(found.pairing)} if pairs else {})
    if as_json:
        print_json(vars(found.audit) | {"columns": found.columns})
        return
    print_rich(TerminalDocument(document))
    for read in found.files.values():
        print_text(columns_summary(read))


def _write(
    document: Sequence[Block],
    html: Path | None,
    markdown: Path | None,
    latex: Path | None,
    more: Mapping[Path, bytes] | None = None,
) -> None:
    from cfgtui.engine.formats.writing import write_atomically
    from cfgtui.tui.reports.renderers import html_page, markup

    writers = ((html, html_page.to_html), (markdown, markup.to_markdown), (latex, markup.to_latex))
    files = {path: write(document).encode() for path, write in writers if path} | dict(more or {})
    write_atomically(files)
    if files:
        print_warning(f"Wrote {', '.join(map(str, files))}.")


@cli.command()
def calibration(
    context: Context,
    names: Runs = None,
    mark: Annotated[bool, typer.Option("--mark", help="Open the blind sample to mark it.")] = False,
    seed: ResamplingSeed = 0,
    as_json: Json = False,
) -> None:
    """Measure each judge against people's blind marks, against itself, and against length."""
    project = project_of(context)
    names = names or [run.name for run in runs.list_all(project.db)]
    if mark:
        from cfgtui.engine.review.blind_sample import BlindSample
        from cfgtui.tui.screens.blind_sample import BlindSampleScreen

        sample = BlindSample(project, person_of(context), names)
        open_app(context, project, lambda app_context: BlindSampleScreen(app_context, sample))

    from cfgtui.engine.results import quality
    from cfgtui.tui.reports.calibration import calibration_report

    report = quality.calibration(project, names, seed)
    print_result(as_json, report, calibration_report(report))
