"""An audit's example pairs, for its web page."""

from io import BytesIO

from cfgtui.engine.services.examples import ExamplePair
from cfgtui.tui.reports.answers import grade_label, reply_text
from cfgtui.tui.reports.blocks import Example


def example_block(pair: ExamplePair) -> Example:
    """Show a pair's frames, its question and both answers."""
    first = pair.sides[0]
    texts = {"Question": first.question or "", "Reference": first.reference or ""}
    for letter, side in zip("AB", pair.sides, strict=True):
        texts[f"{letter} ({grade_label(side)})"] = side.choice or reply_text(side)
    jpegs = []
    for frame in pair.frames:
        file = BytesIO()
        frame.save(file, "JPEG")
        jpegs.append(file.getvalue())
    title = f"{pair.outcome.capitalize()} by B, drawn at random: {first.question_key}"
    return Example(title, jpegs, texts)
