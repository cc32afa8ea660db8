"""What the review shows of one pair."""

import re

from rich.text import Text

from cfgtui.engine.annotation.checks import words
from cfgtui.engine.review.session import AnswerPair
from cfgtui.tui.formatting import plain_text
from cfgtui.tui.reports import answers
from cfgtui.tui.reports.history import word_diff

_EVIDENCE = {"A": ("underline", "underlined"), "B": ("reverse", "reversed")}


def side_name(pair: AnswerPair, side: int) -> str:
    return f"Answer {side + 1}" if pair.hidden else f"{pair.letters[side]} {pair.sides[side].run}"


def side_panel(pair: AnswerPair, side: int, *, diff: bool) -> tuple[Text, str, str]:
    """The body, the title and the subtitle."""
    result, title = pair.sides[side], side_name(pair, side)
    said = plain_text("(an error)" if pair.hidden and result.error else answers.reply_text(result))
    if diff:
        said = word_diff(pair.sides[0].reply or "", pair.sides[1].reply or "", only=side)
    if pair.hidden:
        return said, title, ""
    liking = {side: "★ ", 0.5: "= "}.get(
        -1 if pair.preference.for_b is None else pair.preference.for_b, ""
    )
    return (
        answers.answer_details(result, said),
        f"{liking}{title} · {answers.grade_label(result)}",
        answers.costs_label(result),
    )


def caption_panel(pair: AnswerPair) -> tuple[Text, str]:
    """With what the judge quoted for each side marked in it, and a legend."""
    caption, legend = plain_text(pair.answer_context.caption or ""), set()
    for letter, result in () if pair.hidden else zip(pair.letters, pair.sides, strict=True):
        style, name = _EVIDENCE[letter]
        for quote in result.judgment.evidence if result.judgment else ():
            loosely = r"\W+".join(map(re.escape, words(quote)))
            if loosely and caption.highlight_regex(f"(?i){loosely}", style):
                legend.add(f"{letter} {name}")
    return caption, f"evidence: {', '.join(sorted(legend))}" if legend else ""
