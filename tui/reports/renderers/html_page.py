"""Write a document as one HTML file that needs no script and no other file."""

from collections.abc import Sequence
from pathlib import Path

import jinja2

from cfgtui.tui.formatting import escape_control_characters, format_count, format_number
from cfgtui.tui.reports.blocks import Block, Paragraph


def to_html(blocks: Sequence[Block]) -> str:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"amount": format_count, "figure": format_number}
    template = environment.from_string(Path(__file__).with_name("page.html").read_text("utf-8"))
    title = next((block.text for block in blocks if isinstance(block, Paragraph)), "")
    named = [(type(block).__name__, block) for block in blocks]
    return escape_control_characters(template.render(title=title, blocks=named))
