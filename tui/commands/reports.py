"""Commands that score runs, compare them, and measure their judges."""

from pathlib import Path
from typing import Annotated

import typer

from cfgtui.store.errors import UserError
from cfgtui.tui.commands.context import (
    AtRelease,
    ColumnMaps,
    Context,
    CostAxis,
    EncodingsOfSides,
    Json,
    OnlyVerified,
    ResamplingSeed,
    SheetsOfSides,
    person_of,
    project_if_any,
    project_of,
)
from cfgtui.tui.commands.imports.options import SkipBadRows
from cfgtui.tui.commands.json_keys import json_fields
from cfgtui.tui.commands.output import (
    print_json,
    print_result,
    print_rich,
    print_text,
)
from cfgtui.tui.commands.report_files import (
    FiguresFolder,
    HtmlFile,
    LatexFile,
    MarkdownFile,
    figure_files,
    paragraph_file,
    render_files,
    write_files,
)
from cfgtui.tui.commands.screens import open_app
from cfgtui.tui.reports.renderers.terminal import TerminalDocument

cli = typer.Typer()

RunNames = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[RUN]...",
        help="Report on these runs, or on all the runs of these systems. [default: every run]",
    ),
]


@cli.command()
def score(
    context: Context,
    names: RunNames = None,
    verified: OnlyVerified = False,
    slice_columns: Annotated[
        list[str] | None,
        typer.Option(
            "--by",
            metavar="COLUMN",
            help="Also score and rank the runs on each value of this column or tag. Repeat it for "
            "more. [default: no slices]",
        ),
    ] = None,
    seed: ResamplingSeed = 0,
    release: AtRelease = None,
    html: HtmlFile = None,
    markdown: MarkdownFile = None,
    latex: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Also write a paper's table of results as LaTeX. [default: no file]",
        ),
    ] = None,
    methods: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Also write a paragraph of methods, as LaTeX if the name ends in .tex. "
            "[default: no file]",
        ),
    ] = None,
    figures: FiguresFolder = None,
    as_json: Json = False,
) -> None:
    """Print the benchmark's table, and a leaderboard with intervals and ranks."""
    from cfgtui.engine.services.scores import ScoreRequest, score_runs, score_slices
    from cfgtui.tui.reports import paper
    from cfgtui.tui.reports.blocks import Paragraph
    from cfgtui.tui.reports.scores import in_rank_order, score_document, score_warnings

    project = project_of(context, release)
    settings = project.settings
    request = ScoreRequest(runs=names or (), verified=verified, seed=seed)
    scores = score_runs(project, request)
    slices = {column: score_slices(project, request, column) for column in slice_columns or ()}
    document = score_document(scores, settings, slices)
    files = render_files(document, html, markdown, None) + figure_files(document, figures)
    if latex:
        cautions = [
            block for block in document if isinstance(block, Paragraph) and block.tone == "warning"
        ]
        files += render_files(
            [*cautions, paper.results_table(in_rank_order(scores), settings)], None, None, latex
        )
    if methods:
        files.append(paragraph_file(paper.methods_paragraph(scores, settings, seed), methods))
    write_files(project, files)
    fields = {
        "runs": scores,
        "warnings": score_warnings(scores, settings),
        "protocol": settings.protocol,
    }
    print_result(as_json, fields | {"slices": slices}, TerminalDocument(document))


@cli.command()
def audit(
    context: Context,
    a: Annotated[
        str,
        typer.Argument(metavar="A", help="Use this run, system or result file as the baseline."),
    ],
    b: Annotated[
        str, typer.Argument(metavar="B", help="Compare this run, system or result file with it.")
    ],
    cost: CostAxis = None,
    tolerance: Annotated[
        float | None,
        typer.Option(
            metavar="T",
            min=0,
            max=1,
            help="Count two costs as equal if they differ by at most this share of the larger. "
            "[default: 0.05, or 0 for a count such as tool calls]",
        ),
    ] = None,
    cluster: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN",
            help="Resample the questions in clusters that share this column's value. "
            "[default: a clip's recording, or else video_name]",
        ),
    ] = None,
    slice_columns: Annotated[
        list[str] | None,
        typer.Option(
            "--by",
            metavar="COLUMN",
            help="Also slice the results by this column. Repeat it for more columns. "
            "[default: only by task and tier]",
        ),
    ] = None,
    seed: ResamplingSeed = 0,
    maps: ColumnMaps = None,
    sheets: SheetsOfSides = None,
    encodings: EncodingsOfSides = None,
    skip_bad_rows: SkipBadRows = False,
    verified: OnlyVerified = False,
    release: AtRelease = None,
    html: HtmlFile = None,
    markdown: MarkdownFile = None,
    latex: LatexFile = None,
    figures: FiguresFolder = None,
    pairs: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Also write each pair with its group, as CSV. [default: no file]"
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Compare two systems on the same questions. With two files it needs no project."""
    from cfgtui.engine.formats.exports.audit_pairs import pairs_csv
    from cfgtui.engine.services.audits import AuditRequest, audit_runs_or_files
    from cfgtui.tui.reports.full_audit import audit_document
    from cfgtui.tui.reports.imports import columns_summary

    request = AuditRequest(
        a=a,
        b=b,
        cost=cost,
        tolerance=tolerance,
        cluster=cluster,
        by=slice_columns or (),
        seed=seed,
        verified=verified,
        maps=maps or (),
        sheets=sheets or (),
        encodings=encodings or (),
        skip_bad_rows=skip_bad_rows,
    )
    project = project_if_any(context, release)
    outcome = audit_runs_or_files(project, request)
    document = audit_document(outcome.audit, a, b)
    files = render_files(document, None, markdown, latex) + figure_files(document, figures)
    if html:
        from cfgtui.engine.services.examples import example_pairs
        from cfgtui.tui.reports.examples import example_block

        drawn = (
            example_pairs(project, outcome.pairing, seed) if project and not outcome.files else []
        )
        page = audit_document(outcome.audit, a, b, examples=[example_block(pair) for pair in drawn])
        files = render_files(page, html, None, None) + files
    if pairs:
        files.append((pairs, pairs_csv(outcome.pairing)))
    write_files(project, files, [path for side in outcome.files.values() for path in side.formats])
    if as_json:
        files_read = {name: getattr(outcome, name) for name in ("columns", "sheets", "encodings")}
        print_json(json_fields(outcome.audit) | files_read)
    else:
        print_rich(TerminalDocument(document))
        for file_report in outcome.files.values():
            print_text(columns_summary(file_report))
    if not (outcome.audit.n or outcome.audit.provisional):
        raise UserError("\n".join([*outcome.audit.summary, *outcome.audit.warnings]))


@cli.command()
def calibration(
    context: Context,
    names: RunNames = None,
    mark: Annotated[
        bool, typer.Option("--mark", help="Open the blind sample, to mark answers yourself.")
    ] = False,
    seed: ResamplingSeed = 0,
    as_json: Json = False,
) -> None:
    """Measure each judge against people's blind marks, against itself, and against length."""
    from cfgtui.engine.services import quality
    from cfgtui.tui.reports.calibration import calibration_report

    project = project_of(context)
    if mark:
        from cfgtui.tui.screens.blind_sample import BlindSampleScreen

        sample = quality.open_blind_sample(project, person_of(context), names or ())
        open_app(context, project, lambda app_context: BlindSampleScreen(app_context, sample))
    else:
        report = quality.calibration(project, names or (), seed)
        print_result(as_json, report, calibration_report(report))
