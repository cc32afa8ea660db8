"""Write a document's tables and words as Markdown or LaTeX. Users' text stays text."""

import re
from collections.abc import Sequence

from cfgtui.engine.formats.writing import escape_markdown, markdown_table
from cfgtui.tui.formatting import escape_control_characters, one_line
from cfgtui.tui.reports.blocks import Block, Grid, Paragraph

_LATEX = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    **{sign: f"${sign}$" for sign in "<>|"},
    # After the end of a row, these would be read as its options.
    **{sign: f"{{{sign}}}" for sign in "[]*"},
    "−": "$-$",
    "→": r"$\rightarrow$",
}


def to_markdown(blocks: Sequence[Block]) -> str:
    parts = []
    for block in blocks:
        if isinstance(block, Paragraph):
            parts.append("## " * (block.tone == "title") + _for_markdown(block.text))
        elif isinstance(block, Grid):
            headings, *rows = (
                [*map(escape_control_characters, row)] for row in (block.headings, *block.rows)
            )
            parts.append(f"**{_for_markdown(block.title)}**")
            parts.append(markdown_table(headings, rows, figures=True))
    return "\n\n".join(parts) + "\n"


def to_latex(blocks: Sequence[Block]) -> str:
    def row(cells: Sequence[str]) -> str:
        return " & ".join(map(_for_latex, cells)) + r" \\"

    lines = [r"% Needs \usepackage{booktabs}."]
    for block in blocks:
        if isinstance(block, Paragraph):
            lines.append(f"% {one_line(escape_control_characters(block.text))}")
        elif isinstance(block, Grid):
            lines += [
                "",
                r"\begin{table}\centering\small",
                rf"\caption{{{_for_latex(block.title)}}}",
                rf"\begin{{tabular}}{{l{'r' * (len(block.headings) - 1)}}}",
                *(r"\toprule", row(block.headings), r"\midrule"),
                *map(row, block.rows),
                *(r"\bottomrule", r"\end{tabular}", r"\end{table}"),
            ]
    return "\n".join(lines) + "\n"


def _for_markdown(text: str) -> str:
    return escape_markdown(escape_control_characters(text))


def _for_latex(text: str) -> str:
    escaped = "".join(
        _LATEX.get(letter, letter) for letter in one_line(escape_control_characters(text))
    )
    return re.sub(r"(?<![\w$])-(?=\d)", "$-$", escaped)
