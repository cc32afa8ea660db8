"""`cfgtui stats`: the dataset's tables and figures for a paper."""

from pathlib import Path
from typing import Annotated

import typer

from cfgtui.store.errors import UserError
from cfgtui.tui.commands.context import AtRelease, Context, Json, project_of
from cfgtui.tui.commands.output import print_result
from cfgtui.tui.commands.report_files import (
    FiguresFolder,
    HtmlFile,
    LatexFile,
    MarkdownFile,
    figure_files,
    render_files,
    write_files,
)
from cfgtui.tui.reports.blocks import CountChart
from cfgtui.tui.reports.renderers.terminal import TerminalDocument

cli = typer.Typer()


@cli.command()
def stats(
    context: Context,
    all_states: Annotated[
        bool, typer.Option("--all", help="Count all the live items, not only the verified ones.")
    ] = False,
    release: AtRelease = None,
    pdf: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Also draw all the figures as a PDF. [default: no file]"),
    ] = None,
    svg: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Also draw all the figures as SVG. [default: no file]"),
    ] = None,
    figures: FiguresFolder = None,
    latex: LatexFile = None,
    markdown: MarkdownFile = None,
    html: HtmlFile = None,
    as_json: Json = False,
) -> None:
    """Describe the dataset for a paper: its videos, tasks, lengths, vocabulary and funnel."""
    from cfgtui.engine.services.dataset_stats import dataset_stats
    from cfgtui.tui.reports.dataset_stats import stats_document

    project = project_of(context, release)
    report = dataset_stats(project, all_states=all_states)
    document = stats_document(report, project.settings)
    files = render_files(document, html, markdown, latex)
    if pdf or svg or figures:
        from cfgtui.tui.reports.renderers.svg_plots import to_figure_file

        if not report.questions:
            raise UserError("No question is counted, so there is nothing to draw. Try --all.")
        charts = [block for block in document if isinstance(block, CountChart)]
        for file_format, path in (("pdf", pdf), ("svg", svg)):
            if path:
                files.append((path, to_figure_file(charts, file_format)))
        files += figure_files(document, figures)
    write_files(project, files)
    print_result(as_json, report, TerminalDocument(document))
