"""Markdown, LaTeX and special tokens in a reply: remove them, and find the answer they mark."""

# ruff: noqa: RUF001 - characters of other scripts are meant here.

import re
import unicodedata
from dataclasses import dataclass

_CHARACTERS = str.maketrans(
    {chr(0xFF01 + offset): chr(0x21 + offset) for offset in range(94)}  # full-width ASCII
    | dict.fromkeys("‐‑‒–−﹣", "-")
    | dict.fromkeys("“”„«»「」『』", '"')
    | dict.fromkeys("\u200b\u200e\u200f\ufe0f\ufeff", "")  # invisible
    | {part: " " + unicodedata.normalize("NFKC", part).replace("⁄", "/") for part in "¼½¾⅓⅔⅛"}
    | {"‘": "'", "’": "'", "⁄": "/", "【": "[", "】": "]", "。": ". ", "、": ", ", "，": ", "}
)

_LATEX_SYMBOLS = {
    "circ": "°",
    "degree": "°",
    "times": "×",
    "cdot": "×",
    "pm": "±",
    "pi": "π",
    "sqrt": "√",
    "le": "≤",
    "leq": "≤",
    "ge": "≥",
    "geq": "≥",
    "neq": "≠",
    "to": "→",
    "rightarrow": "→",
    "quad": " ",
}

# Patterns and their replacements, applied in this order.
_REPLACEMENTS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"<\|\w++\|>|<｜\w++｜>|</?(?:[biu]>(?!\Z)|[A-Za-z_]{2,}+ ?/?>)|</[bius]>", " "),
        (r"```(?:[a-z]++\n)?", "\n"),
        (r"\\[dt]?frac\{([^{}]*+)\}\{([^{}]*+)\}", r" \1/\2"),
        (r"- (?=\d++/)", "-"),
        (r"\\[()\[\]!]|\\(?=%)|[{}$]", ""),
        (r"\\[ ,;:\\]", " "),
        (r"\^(?=°)", ""),
        (r"(?<=\d)\*(?=\d)", "×"),
        (r"(?<=[^\W_])_(?=[^\W_])", " "),
        (r"[*_`]", ""),
        (r"—(?=\d)", "-"),
        (r"—", " - "),
        (r"[^\S\n]++", " "),
        (r" ?\n\s*+", "\n"),
        (r"(?m)^ ?(?:#++|[-•>]) (?!\d)", ""),  # a heading, a bullet or a quotation
    ]
]

_MARK_OPENING = re.compile(
    r"(?i)<(?:answer|final_answer|conclusion)>|<\|begin_of_box\|>|\\(?:boxed|fbox) ?\{"
)
_MARK_CLOSING = re.compile(r"(?i)</(?:answer|final_answer|conclusion)>|<\|end_of_box\|>|\Z")
_JOINED_TO_NEXT_MARK = re.compile(r"(?i)(?:or|and|,|/)")


@dataclass(frozen=True)
class MarkedAnswer:
    """What a reply sets apart as its answer, in an answer tag or a box."""

    text: str
    rest: str
    """The text that follows it."""


def strip_markup(text: str) -> str:
    """Reduce text to plain lines, with ASCII punctuation and single spaces."""
    text = text.translate(_CHARACTERS)
    text = re.sub(r"\\([A-Za-z]++)", _latex_command, text)
    for pattern, replacement in _REPLACEMENTS:
        text = pattern.sub(replacement, text)
    return text.strip()


def last_marked_answer(reply: str) -> MarkedAnswer | None:
    """The reply's last marked answer. Two that are joined, as by "or", are returned together."""
    openings = list(_MARK_OPENING.finditer(reply))
    if not openings:
        return None
    last = _marked_at(openings[-1])
    if len(openings) > 1:
        previous = _marked_at(openings[-2])
        between = previous.rest[: -len(reply[openings[-1].start() :])]
        if _JOINED_TO_NEXT_MARK.fullmatch(strip_markup(between)):
            return MarkedAnswer(f"{previous.text} or {last.text}", last.rest)
    return last


def _latex_command(match: re.Match[str]) -> str:
    """A command's symbol, or nothing for one that only styles its argument."""
    if match[1].endswith("frac"):
        return match[0]
    return _LATEX_SYMBOLS.get(match[1], "")


def _marked_at(opening: re.Match[str]) -> MarkedAnswer:
    rest = opening.string[opening.end() :]
    if not opening[0].endswith("{"):
        return MarkedAnswer(*_MARK_CLOSING.split(rest, maxsplit=1))
    depth = 1
    for brace in re.finditer(r"[{}]", rest):
        depth += 1 if brace[0] == "{" else -1
        if depth == 0:
            return MarkedAnswer(rest[: brace.start()], rest[brace.end() :])
    return MarkedAnswer(rest, "")
