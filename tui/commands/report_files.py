"""The options with which a report is also written to files."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from cfgtui.store.folder.project import Project
from cfgtui.tui.commands.output import print_warning
from cfgtui.tui.reports.blocks import Block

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


def write_files(
    project: Project | None, files: Sequence[tuple[Path, bytes]], inputs: Sequence[str] = ()
) -> None:
    """Write all the files or none, and name them on stderr."""
    from cfgtui.engine.services.report_files import write_reports

    if files:
        write_reports(project, files, inputs)
        print_warning(f"Wrote {', '.join(str(path) for path, _ in files)}.")
