"""Write a document as one HTML file that needs no script and no other file."""

from collections.abc import Sequence
from pathlib import Path

import jinja2

from cfgtui.tui.documents import Block, Words
from cfgtui.tui.wording import amount, figure, harmless


def html(blocks: Sequence[Block]) -> str:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"amount": amount, "figure": figure}
    template = environment.from_string(Path(__file__).with_name("web.html").read_text("utf-8"))
    title = next((block.text for block in blocks if isinstance(block, Words)), "")
    named = [(type(block).__name__, block) for block in blocks]
    return harmless(template.render(title=title, blocks=named))
