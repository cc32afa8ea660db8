"""What the review shows of one pair of answers. Side 0 is the left one, and side 1 the right."""

import re

from rich.text import Text

from cfgtui.engine.annotation.checks import words
from cfgtui.engine.review.session import TIE, AnswerPair, Reasoning
from cfgtui.store.authors import Source
from cfgtui.tui.formatting import plain_text
from cfgtui.tui.reports import answers
from cfgtui.tui.reports.word_differences import word_diff

# The evidence for each run has a style, and a word for that style in the legend.
_EVIDENCE_STYLES = {"A": ("underline", "underlined"), "B": ("reverse", "reversed")}


def side_name(pair: AnswerPair, side: int) -> str:
    """Name a side by its run, or only by its number while the pair is hidden."""
    return f"Answer {side + 1}" if pair.hidden else f"{pair.letters[side]} {pair.sides[side].run}"


def side_panel(pair: AnswerPair, side: int, *, diff: bool) -> tuple[Text, str, str]:
    """Return the body, the title and the subtitle of one side's panel.

    With `diff`, the words that the other side lacks are marked.
    """
    result = pair.sides[side]
    if diff:
        left, right = pair.sides
        reply = word_diff(
            left.reply or "", right.reply or "", show_removed=side == 0, show_added=side == 1
        )
    elif pair.hidden and result.error:
        reply = plain_text("(an error)")  # The error's text could tell which run it is.
    else:
        reply = plain_text(answers.reply_text(result))
    name = side_name(pair, side)
    if pair.hidden:
        return reply, name, ""
    title = f"{_preference_marker(pair, side)}{name} · {answers.grade_label(result)}"
    body = answers.answer_details(result, reply)
    if (label := pair.failure_labels[side]) and (label.mode or label.note):
        is_model = label.author.source is Source.MODEL
        by = f"model-labelled by {label.author.name}" if is_model else f"by {label.author.name}"
        said = ": ".join(text for text in (label.mode, label.note) if text)
        body = Text("\n").join([plain_text(f"⚑ {said} ({by})", "yellow"), body])
    return body, title, answers.costs_label(result)


def reasoning_page(pair: AnswerPair, side: int, reasoning: Reasoning) -> Text:
    """Show one side's reply, and below it the model's reasoning and the judge's."""
    texts_by_heading = {
        "The reply": answers.reply_text(pair.sides[side]),
        "The model's reasoning": reasoning.model,
        "The judge's reasoning": reasoning.judge,
    }
    return Text("\n\n").join(
        Text.assemble((heading, "bold"), "\n", plain_text(text))
        for heading, text in texts_by_heading.items()
        if text
    )


def caption_panel(pair: AnswerPair) -> tuple[Text, str]:
    """Return the caption, with what the judge quoted for each side marked, and a legend."""
    caption = plain_text(pair.answer_context.caption or "")
    if pair.hidden:
        return caption, ""
    legend = set()
    for letter, result in zip(pair.letters, pair.sides, strict=True):
        if result.judgment is None:
            continue
        style, style_name = _EVIDENCE_STYLES[letter]
        for quote in result.judgment.evidence:
            match_count = _highlight_quote(caption, quote, style)
            if match_count:
                legend.add(f"{letter} {style_name}")
    if not legend:
        return caption, ""
    return caption, f"evidence: {', '.join(sorted(legend))}"


def _preference_marker(pair: AnswerPair, side: int) -> str:
    """Return a star for the preferred side, an equals sign for a tie, or nothing."""
    preferred_side = pair.preference.for_b  # A pair's preference has the right side as its B.
    if preferred_side == side:
        return "★ "
    return "= " if preferred_side == TIE else ""


def _highlight_quote(text: Text, quote: str, style: str) -> int:
    """Style a quote wherever it occurs, ignoring case and punctuation, and count the matches."""
    pattern = r"\W+".join(re.escape(word) for word in words(quote))
    return text.highlight_regex(f"(?i){pattern}", style) if pattern else 0
