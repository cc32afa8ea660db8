"""Read a model's reply: what follows its reasoning, and which option it picks."""

import re
from collections.abc import Sequence
from string import ascii_uppercase
from typing import Any

import json_repair

from cfgtui.store.answers import Outcome

LETTERS = ascii_uppercase

_REASONING = re.compile(r"^.*</think(?:ing)?>|<think(?:ing)?>.*$", re.DOTALL | re.IGNORECASE)
_TAGGED = re.compile(r"<answer>(.*?)</answer>|\\boxed\{(?:\\text\{)?([^{}]*)\}", re.DOTALL)
# "A" and "I" are words too, so before another word they count only inside brackets.
_LETTER = (
    r"(?:[(\[]([A-Za-z])[)\]]"
    r"|([AI])(?![\w'’-]| +(?!because|since|is\b)[a-z])"
    r"|([B-HJ-Z])(?![\w'’-]))"
)
_STATED = re.compile(
    r"(?i:\b(?:answer|option|choice)(?: is| would be| must be|:| is:)"
    r"|\b(?:pick|choose|select|go with))"
    rf"\s*(?i:option\s+)?{_LETTER}(?P<more>\s*(?:or|and|/|,)\s*\(?[A-Z]\b(?! +[a-z]))?"
)
_ALONE = re.compile(r"(?i:option\s+)?[(\[]?([A-Za-z])[)\].:]*")
_LEADING = re.compile(
    r"(?i:option\s+)?[(\[]?([A-Z])(?:[)\].:]\s|\n| - | is (?:the )?(?:correct|right))"
)
_LABELLED = re.compile(r"(?:(?<!\w)\(|(?i:option) )([A-Z])\b|(?:^|\n|: )([A-Z])[.)](?:\s|$)")
_DENIED = re.compile(r"(?i)(?:\bnot|n['’]t|\bnever|\bneither|\bnor)\s+(?:\w+\s+)?$")


def without_reasoning(text: str) -> str:
    return _REASONING.sub("", text).strip()


def json_object(raw: str) -> dict[str, Any]:
    """The one object in a reply, mended where that is safe. Raises ValueError if there is none."""
    text = without_reasoning(raw)
    # Repair would close an unfinished object, and read the "1" of a "10" as the whole number.
    found = json_repair.loads(text[text.find("{") : text.rfind("}") + 1])
    if not isinstance(found, dict):
        raise ValueError("it is not one JSON object")
    return found


def read_reply(
    text: str, options: Sequence[str], *, cut_off: bool = False
) -> tuple[Outcome, str, str | None]:
    """The outcome, the reply proper, and the text of the option that it picks."""
    reply = without_reasoning(text)
    if cut_off:
        return Outcome.CUT_OFF, reply, None
    choice = read_choice(reply, options) if options else None
    answered = choice is not None if options else bool(reply)
    return Outcome.ANSWERED if answered else Outcome.NO_CHOICE, reply, choice


def read_choice(reply: str, options: Sequence[str]) -> str | None:
    """The option that a reply names by letter or by text. None rather than a guess."""
    if tagged := _TAGGED.findall(reply):
        reply = "".join(tagged[-1])
    same = [option for option in options if _words(option) == _words(reply) != " "]
    if len(same) == 1:
        return same[0]
    reply = re.sub(r"[*_`]", "", reply).strip()
    by_letter = dict(zip(LETTERS, options, strict=False))
    letters = _letters(reply)
    if letters:
        return by_letter.get(letters.pop()) if len(letters) == 1 else None
    return _quoted_option(reply, options)


def _letters(reply: str) -> set[str]:
    """The letters that the reply puts forward, by the most explicit wording that it uses."""
    if alone := _ALONE.fullmatch(reply):
        return {alone[1].upper()}
    if stated := [m for m in _STATED.finditer(reply) if not _DENIED.search(reply[: m.start()])]:
        last = stated[-1]
        letter = (last[1] or last[2] or last[3]).upper()
        return {letter, "?"} if last["more"] else {letter}
    labelled = [m for m in _LABELLED.finditer(reply) if not _DENIED.search(reply[: m.start()])]
    if leading := _LEADING.match(reply):
        # Lettered lines that follow are a list of the options, not a choice among them.
        return {leading[1]} | {m[2] for m in labelled if m[2]}
    return {m[1] or m[2] for m in labelled}


def _quoted_option(reply: str, options: Sequence[str]) -> str | None:
    said = _words(reply)
    found = [
        option
        for option in options
        if _words(option) != " "
        and _words(option) in said
        and not _DENIED.search(said[: said.index(_words(option)) + 1].replace("n t ", "n't "))
    ]
    widest = [a for a in found if not any(a != b and _words(a) in _words(b) for b in found)]
    return widest[0] if len(widest) == 1 else None


def _words(text: str) -> str:
    """Lower-case words between single spaces, so that containment respects word ends."""
    return " ".join(["", *re.findall(r"\w+", text.casefold()), ""])
