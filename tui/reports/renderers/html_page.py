"""Write a document as one HTML file that needs no script and no other file."""

from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path

import jinja2

from cfgtui.tui.formatting import escape_control_characters
from cfgtui.tui.reports.blocks import Block, Example, Grid, Paragraph


def to_html(blocks: Sequence[Block]) -> str:
    """Render a document as a page with inline SVG plots. Its first paragraph is the title."""
    from cfgtui.tui.reports.renderers import svg_plots  # Importing matplotlib is slow.

    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.tests["paragraph"] = lambda block: isinstance(block, Paragraph)
    environment.tests["grid"] = lambda block: isinstance(block, Grid)
    environment.tests["example"] = lambda block: isinstance(block, Example)
    environment.filters["base64"] = lambda data: b64encode(data).decode()
    template = environment.from_string(Path(__file__).with_name("page.html").read_text("utf-8"))
    title = next((block.text for block in blocks if isinstance(block, Paragraph)), "")
    page = template.render(title=title, blocks=blocks, to_svg=svg_plots.to_svg)
    return escape_control_characters(page)
