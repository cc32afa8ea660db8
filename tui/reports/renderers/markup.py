"""Write a document's text and tables as Markdown or LaTeX. Users' text never becomes markup."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby
from textwrap import wrap

from tabulate import LATEX_ESCAPE_RULES, tabulate

from cfgtui.engine.formats.writing import escape_markdown, markdown_table
from cfgtui.tui.formatting import escape_control_characters, one_line
from cfgtui.tui.reports.blocks import Block, Grid, Paragraph

_TABULATE_ESCAPES = str.maketrans(LATEX_ESCAPE_RULES)
_EXTRA_ESCAPES = str.maketrans(
    {
        # After the `\\` that ends a row, LaTeX would read these three as its options.
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
        "|": "$|$",
        "−": "$-$",
        "→": r"$\rightarrow$",
        "†": r"$^\dagger$",
    }
)
_CHARACTERS_PER_COLUMN = 7
_MINUS_SIGN = re.compile(r"(?<![\w$])-(?=\d)")


def to_markdown(blocks: Sequence[Block]) -> str:
    """Render the paragraphs and tables as Markdown, and leave out the plots."""
    parts = []
    for block in blocks:
        if isinstance(block, Paragraph):
            text = _markdown_text(block.text)
            parts.append(f"## {text}" if block.tone == "title" else text)
        elif isinstance(block, Grid):
            headings = [escape_control_characters(heading) for heading in block.headings]
            rows = [[escape_control_characters(cell) for cell in row] for row in block.rows]
            parts.append(f"**{_markdown_text(block.title)}**")
            parts.append(markdown_table(headings, rows, figures=True))
    return "\n\n".join(parts) + "\n"


def to_latex(blocks: Sequence[Block]) -> str:
    """Render the tables as LaTeX and the paragraphs as comments, and leave out the plots."""
    is_scaled = any(isinstance(block, Grid) and block.groups for block in blocks)
    lines = [rf"% Needs \usepackage{{{'booktabs,graphicx' if is_scaled else 'booktabs'}}}."]
    for block in blocks:
        if isinstance(block, Paragraph):
            lines.append(f"% {_printable_line(block.text)}")
        elif isinstance(block, Grid):
            lines += ["", *_latex_table(block)]
    return "\n".join(lines) + "\n"


def to_latex_text(paragraph: Paragraph) -> str:
    """Render a paragraph as LaTeX to be typeset."""
    return _latex_text(paragraph.text) + "\n"


def _markdown_text(text: str) -> str:
    return escape_markdown(escape_control_characters(text))


def _latex_table(grid: Grid) -> list[str]:
    if grid.groups:
        return _latex_results_table(grid)
    rows = [[_printable_line(cell) for cell in row] for row in grid.rows]
    tabular = tabulate(
        rows or [["" for _ in grid.headings]],  # Without a row, tabulate declares no columns.
        [_printable_line(heading) for heading in grid.headings],
        tablefmt="latex_booktabs",
        disable_numparse=True,
        stralign="right",
        colalign=["left"],
    )
    return [
        r"\begin{table}\centering\small",
        rf"\caption{{{_latex_text(grid.title)}}}",
        _finish_escaping(tabular),
        r"\end{table}",
    ]


def _latex_results_table(grid: Grid) -> list[str]:
    """Write a table as wide as the page, with grouped columns and bold cells."""
    group_cells, rules, start = [], [], 1
    for group, columns in groupby(grid.groups):
        count = len(list(columns))
        lines = r"\\".join(
            map(_latex_text, wrap(group, _CHARACTERS_PER_COLUMN * count, break_long_words=False))
        )
        group_cells.append(rf"\multicolumn{{{count}}}{{c}}{{\shortstack{{{lines}}}}}")
        if group:
            rules.append(rf"\cmidrule(lr){{{start}-{start + count - 1}}}")
        start += count
    rows = [
        [
            rf"\textbf{{{_latex_text(cell)}}}" if (y, x) in grid.bold else _latex_text(cell)
            for x, cell in enumerate(row)
        ]
        for y, row in enumerate(grid.rows)
    ]

    def line(cells: Iterable[str]) -> str:
        return " & ".join(cells) + r" \\"

    return [
        r"\begin{table*}\centering\small",
        rf"\caption{{{_latex_text(grid.title)}}}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{l{'r' * (len(grid.headings) - 1)}}}",
        *(r"\toprule", line(group_cells), "".join(rules), line(map(_latex_text, grid.headings))),
        *(r"\midrule", *map(line, rows), r"\bottomrule"),
        r"\end{tabular}}",
        r"\end{table*}",
    ]


def _latex_text(text: str) -> str:
    return _finish_escaping(_printable_line(text).translate(_TABULATE_ESCAPES))


def _finish_escaping(latex: str) -> str:
    """Escape what tabulate leaves alone. Its own commands contain none of these characters."""
    return _MINUS_SIGN.sub("$-$", latex.translate(_EXTRA_ESCAPES))


def _printable_line(text: str) -> str:
    return one_line(escape_control_characters(text))
