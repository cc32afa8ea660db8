"""The options with which a report is also written to files."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from cfgtui.store.errors import UserError
from cfgtui.store.folder.project import Project
from cfgtui.tui.commands.output import print_warning
from cfgtui.tui.reports.blocks import Block, CountChart, Paragraph, Plot

HtmlFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Also write a web page with plots. [default: no file]"),
]
MarkdownFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Also write the tables as Markdown. [default: no file]"),
]
LatexFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Also write the tables as LaTeX. [default: no file]"),
]
FiguresFolder = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR",
        help="Also write each figure by itself into this folder, as PDF and SVG. "
        "[default: no files]",
    ),
]


def figure_files(document: Sequence[Block], folder: Path | None) -> list[tuple[Path, bytes]]:
    """Draw each of a report's plots as a PDF and an SVG file, if a folder was given."""
    if folder is None:
        return []

    from cfgtui.tui.reports.renderers.svg_plots import to_figure_file

    files = []
    for plot in document:
        if isinstance(plot, Plot):
            title = plot.name if isinstance(plot, CountChart) else plot.title
            name = re.sub(r"[^\w-]+", "-", title.casefold()).strip("-")
            files += [
                (folder / f"{name}.{kind}", to_figure_file(plot, kind)) for kind in ("pdf", "svg")
            ]
    if not files:
        raise UserError("This report has no figure to draw.")
    return files


def render_files(
    document: Sequence[Block], html: Path | None, markdown: Path | None, latex: Path | None
) -> list[tuple[Path, bytes]]:
    """Render a report in each format that was given a path."""
    if not (html or markdown or latex):
        return []

    from cfgtui.tui.reports.renderers import html_page, markup

    files = []
    if html:
        files.append((html, html_page.to_html(document).encode()))
    if markdown:
        files.append((markdown, markup.to_markdown(document).encode()))
    if latex:
        files.append((latex, markup.to_latex(document).encode()))
    return files


def paragraph_file(paragraph: Paragraph, path: Path) -> tuple[Path, bytes]:
    """Render a paragraph as LaTeX for a .tex file, and else as plain text."""
    from cfgtui.tui.reports.renderers.markup import to_latex_text

    is_latex = path.suffix.casefold() == ".tex"
    return path, (to_latex_text(paragraph) if is_latex else f"{paragraph.text}\n").encode()


def write_files(
    project: Project | None, files: Sequence[tuple[Path, bytes]], inputs: Sequence[str] = ()
) -> None:
    """Write all the files or none, and name them on stderr."""
    from cfgtui.engine.services.report_files import write_reports

    if files:
        write_reports(project, files, inputs)
        print_warning(f"Wrote {', '.join(str(path) for path, _ in files)}.")
