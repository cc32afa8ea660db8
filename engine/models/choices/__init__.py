"""Read which option a reply picks. docs/choices.md gives the rules, in the order used here."""

import re
from collections.abc import Sequence

from cfgtui.engine.models.choices import labels
from cfgtui.engine.models.choices.letters import Letter, find_letters
from cfgtui.engine.models.choices.markup import last_marked_answer, strip_markup
from cfgtui.engine.models.choices.quotes import QuotedText, only
from cfgtui.engine.models.choices.statements import Statement, final_statement
from cfgtui.engine.models.json_replies import find_json_answers
from cfgtui.store.dataset.content import OPTION_LETTERS

_ANSWER_KEYS = {
    prefix + noun + suffix
    for prefix in ("", "final", "correct", "best", "selected", "chosen", "predicted", "my")
    for noun in ("answer", "option", "choice", "letter")
    for suffix in ("", "letter", "text", "label", "choice", "option")
} | {"ans", "selected", "selection", "prediction", "label", "result", "response", "output", "答案"}

_LETTER_ALONE = re.compile(r"(?i:option )?[(\[\"'<]{0,2} ?([A-Za-z]) ?[)\]\"'>.:,!]*")

# A heading after which a reply only explains what it did not pick.
_OTHERS_HEADING = re.compile(
    r"""
    (?: \b (?:others|(?:other|remaining|incorrect|wrong)[ ](?:options?|choices?|answers?)) \b
      | \b why[ ]not \b | 其他选项 ) [^\n.]{0,60} \.? $
    """,
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)


def read_choice(reply: str, options: Sequence[str], *, lettered: bool = True) -> str | None:
    """The option that a reply names, or None if that would be a guess.

    The reply must be without its reasoning. Letters count only if the options were `lettered`.
    """
    if reply in options and not _LETTER_ALONE.fullmatch(reply):
        return reply
    found = find_json_answers(reply, _ANSWER_KEYS)
    if not found.is_json:
        return _read_marked_text(reply, options, lettered)
    if not found.answers:
        return _read_marked_text(found.prose, options, lettered)
    choices = {_read_marked_text(answer, options, lettered) for answer in found.answers}
    if statement := _firm_statement(found.prose, options, lettered):
        choices.add(statement.option)
    return only(choices - {None})


def _read_marked_text(reply: str, options: Sequence[str], lettered: bool) -> str | None:
    """Read the answer in a tag or a box if there is one, and else the whole text."""
    marked = last_marked_answer(reply)
    if marked is None:
        return _read_text(reply, options, lettered)
    if correction := _firm_statement(marked.rest, options, lettered):
        return correction.option
    if choice := _read_text(marked.text, options, lettered):
        return choice
    # A box may hold a step of the working, or the value of an option whose letter is announced.
    statement = _firm_statement(reply, options, lettered)
    return statement.option if statement else None


def _firm_statement(text: str, options: Sequence[str], lettered: bool) -> Statement | None:
    reply = QuotedText(strip_markup(text), options)
    statement = final_statement(reply, find_letters(reply) if lettered else [])
    return None if statement is None or statement.is_hedged else statement


def _read_text(text: str, options: Sequence[str], lettered: bool) -> str | None:
    reply = QuotedText(strip_markup(text), options)
    if lettered and (alone := _LETTER_ALONE.fullmatch(reply.text)):
        return _read_letter_alone(alone[1], reply)
    if option := reply.whole_option():
        return option
    letters = find_letters(reply) if lettered else []
    statement = final_statement(reply, letters)
    if statement and not statement.is_hedged:
        return statement.option
    affirmed = labels.affirmed_letters(reply.text, letters)
    if opening := _before_the_others(reply):
        opening_letters = find_letters(opening) if lettered else []
        if choice := _read_unannounced(opening, opening_letters, affirmed, None):
            return choice
    return _read_unannounced(reply, letters, affirmed, statement)


def _read_letter_alone(letter: str, reply: QuotedText) -> str | None:
    """A letter is ambiguous if it is one option's label and, in the same case, another's text."""
    by_label = dict(zip(OPTION_LETTERS, reply.options, strict=False)).get(letter.upper())
    by_text = reply.whole_option()
    if by_label is None or by_text is None or letter not in by_text:
        return by_label or by_text
    return by_text if letter.islower() else only({by_label, by_text})


def _before_the_others(reply: QuotedText) -> QuotedText | None:
    """The lines before a heading such as "Why the others fail:", if there is one."""
    heading = _OTHERS_HEADING.search(reply.text, reply.text.find("\n") + 1, reply.text.rfind("\n"))
    if heading is None:
        return None
    return QuotedText(reply.text[: reply.text.rfind("\n", 0, heading.start())], reply.options)


def _read_unannounced(
    reply: QuotedText,
    letters: Sequence[Letter],
    affirmed: Sequence[Letter],
    hedged: Statement | None,
) -> str | None:
    """Read a reply that announces no answer firmly."""
    leading = labels.leading_letter(reply, letters)
    if put_forward := [*affirmed, leading] if leading else affirmed:
        return only({letter.option for letter in put_forward})
    if hedged:
        return hedged.option
    stated = reply.stated_option()
    choices = {letter.option for letter in labels.labelled_letters(reply.text, letters)}
    return only(choices | {stated} if stated else choices)
