"""Read a model's reply: what follows its reasoning, and which option it picks."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import json_repair

from cfgtui.store.dataset.content import OPTION_LETTERS
from cfgtui.store.evaluation.answers import Outcome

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
_INLINE = re.compile(r"(?<![\w.])([A-Z])[.)] ")
_SENTENCE = re.compile(r"(?<=[.!?])[\"”]?\s+")
_HEDGED = re.compile(r"(?i)\b(?:might|may|could|if|whether|consider\w*|at first|initially)\b|\?")
_TURNING = re.compile(r"(?i)\b(?:so|therefore|thus|hence|however|but|actually|instead|answer)\b")
_CLAUSE = re.compile(r"(?i)[.!?;:]\s|\b(?:but|so|instead|therefore)\b")
_DOUBTED = re.compile(
    r"(?i)\b(?:no|nor|neither|nothing|rather than|as opposed to)\b(?!,| doubt)"
    r"|(?:\bnot|n['’]t|\bnever)\b[^,]*$"
)
_DENIED = re.compile(r"(?i)(?:\bnot|n['’]t|\bnever|\bneither|\bnor)\s+(?:\w+\s+)?$")


def without_reasoning(text: str) -> str:
    return _REASONING.sub("", text).strip()


def parse_json_object(raw: str) -> dict[str, Any]:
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
    by_letter = dict(zip(OPTION_LETTERS, options, strict=False))
    letters = _letters(reply) or _letters_with_their_text(reply, by_letter)
    if letters:
        return by_letter.get(letters.pop()) if len(letters) == 1 else None
    quoted = _quoted(reply, options)
    return quoted[0] if len(quoted) == 1 else _opening_claim(reply, options)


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


def _letters_with_their_text(reply: str, by_letter: Mapping[str, str]) -> set[str]:
    """As in "The speed is C. time-lapse"."""
    return {
        found[1]
        for found in _INLINE.finditer(reply)
        if found[1] in by_letter
        and _words(reply[found.end() :]).startswith(_words(by_letter[found[1]]))
        and not _DENIED.search(reply[: found.start()])
    }


def _opening_claim(reply: str, options: Sequence[str]) -> str | None:
    """A reply may state one option and then discuss the others, unless it turns to one of them."""
    first, *rest = _SENTENCE.split(reply)
    claimed = _quoted(first, options)
    if len(claimed) != 1 or _HEDGED.search(first):
        return None
    turns = (_quoted(sentence, options) for sentence in rest if _TURNING.match(sentence))
    return None if any(named and claimed[0] not in named for named in turns) else claimed[0]


def _quoted(reply: str, options: Sequence[str]) -> list[str]:
    """The options that the reply says, and not merely to deny them."""
    found = [option for option in options if _asserts(reply, option)]
    return [a for a in found if not any(a != b and _words(a) in _words(b) for b in found)]


def _asserts(reply: str, option: str) -> bool:
    words = r"\W+".join(map(re.escape, _words(option).split()))
    said = reply.casefold()
    first = re.search(rf"\b{words}\b", said) if words else None
    return first is not None and not _DOUBTED.search(_CLAUSE.split(said[: first.start()])[-1])


def _words(text: str) -> str:
    """Lower-case words between single spaces, so that containment respects word ends."""
    return " ".join(["", *re.findall(r"\w+", text.casefold()), ""])
