"""Mark the words in which texts differ."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from rich.text import Text

from cfgtui.tui.formatting import plain_text

_TOKEN = re.compile(r"\w+|\W")
_WORD = re.compile(r"\w+")
_MIN_LIKENESS = 0.6
_MAX_WORDS_COMPARED = 300
_CONTEXT_CHARACTERS = 24


def word_diff(
    before: str, after: str, *, show_removed: bool = True, show_added: bool = True
) -> Text:
    """Merge two texts, marking words as [-removed-] or {+added+}.

    The brackets are for terminals without colour. Leaving out the added words gives the first
    text alone, and leaving out the removed ones gives the second.
    """
    old_tokens = _TOKEN.findall(before)
    new_tokens = _TOKEN.findall(after)
    matcher = SequenceMatcher(str.isspace, old_tokens, new_tokens, autojunk=False)
    text = Text()
    for operation, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        old_text = "".join(old_tokens[old_start:old_end])
        new_text = "".join(new_tokens[new_start:new_end])
        if operation == "equal":
            text += plain_text(new_text)
            continue
        if old_text and show_removed:
            text += plain_text(f"[-{old_text}-]", "red")
        if new_text and show_added:
            text += plain_text(f"{{+{new_text}+}}", "green")
    return text


def changed_passages(before: str, after: str) -> Text:
    """Show the differences between two long texts, with only a few words around each."""
    merged = word_diff(before, after)
    passages: list[list[int]] = []
    for span in merged.spans:
        start, end = max(0, span.start - _CONTEXT_CHARACTERS), span.end + _CONTEXT_CHARACTERS
        if passages and start <= passages[-1][1]:
            passages[-1][1] = end
        else:
            passages.append([start, end])
    return Text("\n").join(Text.assemble("…", merged[start:end], "…") for start, end in passages)


def mark_differences(options: Sequence[str]) -> list[Text]:
    """Underline the words by which each option differs from the nearest, if they are alike."""
    texts = [plain_text(option) for option in options]
    matches = [list(_WORD.finditer(text.plain))[:_MAX_WORDS_COMPARED] for text in texts]
    words = [[match[0].casefold() for match in found] for found in matches]
    for index, text in enumerate(texts):
        matchers = [
            SequenceMatcher(None, words[index], other, autojunk=False)
            for other in words[:index] + words[index + 1 :]
        ]
        nearest = max(matchers, key=SequenceMatcher.ratio, default=None)
        if nearest is None or nearest.ratio() < _MIN_LIKENESS:
            continue
        for operation, start, end, _, _ in nearest.get_opcodes():
            if operation != "equal" and start < end:
                text.stylize(
                    "underline", matches[index][start].start(), matches[index][end - 1].end()
                )
    return texts
