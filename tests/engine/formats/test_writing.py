import subprocess
import sys
from itertools import pairwise

import pytest
from markdown_it import MarkdownIt

from cfgtui.engine.formats.writing import markdown_table


def parse_table(markdown):
    """Return each cell's alignment and text, as a Markdown renderer sees them."""
    tokens = MarkdownIt().enable("table").parse(markdown)
    cells = []
    for opening, content in pairwise(tokens):
        if opening.type in ("th_open", "td_open"):
            assert {child.type for child in content.children} <= {"text"}
            text = "".join(child.content for child in content.children)
            cells.append((opening.attrs.get("style", "").removeprefix("text-align:"), text))
    return cells


@pytest.mark.parametrize(
    "text",
    ["007", "1.50", "1e5", "1,000", "True", "nan", "", "a | b", "*a* <b> \\", "漢😀"],
)
def test_a_markdown_cell_shows_its_text_unchanged(text):
    cells = parse_table(markdown_table([text, "n"], [[text, 3]]))
    assert cells == [("left", text), ("left", "n"), ("left", text), ("left", "3")]


def test_figures_are_aligned_right_and_a_cell_stays_on_one_line():
    cells = parse_table(markdown_table(["task", "n"], [["a\nb", "1.0"]], figures=True))
    assert cells == [("left", "task"), ("right", "n"), ("left", "a b"), ("right", "1.0")]


def test_a_control_character_does_not_cost_a_table_its_row():
    cells = parse_table(markdown_table(["task", "n"], [["\x01", 3]]))
    assert [text for _, text in cells] == ["task", "n", "\ufffd", "3"]


def test_a_markdown_table_without_rows_keeps_its_headings():
    cells = parse_table(markdown_table(["task", "n"], [], figures=True))
    assert [text for _, text in cells] == ["task", "n"]


def test_tabulate_is_not_loaded_until_a_table_is_made():
    script = "import sys, cfgtui.engine.formats.writing; print('tabulate' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"
