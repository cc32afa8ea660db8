"""What a drafting model must reply, and how that reply becomes a caption or a question."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar

from pydantic import BaseModel, Field, StringConstraints, ValidationError

from cfgtui.engine.annotation import checks
from cfgtui.engine.annotation.forms import DEFAULT_OPTION_COUNT
from cfgtui.engine.models.interface import Reply, object_schema
from cfgtui.engine.models.replies import parse_json_object, without_reasoning
from cfgtui.store.dataset.content import OPTION_LETTERS, Caption, Content, Question
from cfgtui.store.errors import describe_validation_error
from cfgtui.store.folder.settings import QuestionForm
from cfgtui.store.hashing import stable_random

C = TypeVar("C", bound=Content)

WRONG_OPTION_COUNT = DEFAULT_OPTION_COUNT - 1

_MIN_CAPTION_WORDS = 3
_MAX_FIELD_CHARACTERS = 400  # so that every constrained reply ends
# A label that a model puts before an option, such as "A. ", "(b) " or "1: ".
_OPTION_LABEL = re.compile(
    rf"^\(?[{OPTION_LETTERS[:DEFAULT_OPTION_COUNT]}1-9][.):]\s+", re.IGNORECASE
)

# What a chat model says to the person who asked, before and after the caption itself.
_PREAMBLE = re.compile(
    r"""(?ix) [*_\#\s]* (?:
        (?:sure(?:\ thing)?|certainly|of\ course|absolutely|okay|ok|alright|no\ problem) [!,.:]
        | i(?:['’]d|\ would|['’]m|\ am)\ (?:be\ )?(?:happy|glad)\ to\ (?:help|describe)
            [^.!:\n]{0,80} [.!:]
        | (?:based\ on\ the\ (?:video|frames)[^,\n]{0,30},\ )?
            (?:here(?:['’]s|\ is|\ are)|below\ is|the\ following\ is)\ [^.!:\n]{0,120}?
            \b(?:description|caption|paragraph|summary|account|narration|what\ i\ do)\b
            [^.!:\n]{0,160} (?:[.!:]|\n)
        | here(?:['’]s|\ is|\ it\ is|\ you\ go)[^.!:\n]{0,120}:(?=[*_]*\s)
        | (?:video\ )?(?:caption|description) [*_]* (?::|\n)
        | -{3,}
    ) [*_\s]*"""
)
_CLOSING_OFFER = re.compile(
    r"(?:(?<=[.!\"”])\s+|\n)(?:Let me know|I hope (?:this|that) helps|Would you like)\b[^\n]*\Z"
)
_QUOTED = re.compile(r'["“]([^"“”]*)["”]')

_Text = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"\w")]


class _OpenReply(BaseModel):
    question: _Text
    answer: _Text


class _GatedReply(BaseModel):
    """`really`, what truly happens, comes first, so that the premise can contradict it."""

    really: _Text
    false_premise: _Text
    question: _Text
    answer: _Text


class _ClosedReply(BaseModel):
    question: _Text
    right_option: _Text
    wrong_options: list[_Text] = Field(min_length=WRONG_OPTION_COUNT, max_length=WRONG_OPTION_COUNT)


_REPLY_MODELS: dict[QuestionForm, type[BaseModel]] = {
    QuestionForm.OPEN: _OpenReply,
    QuestionForm.GATED: _GatedReply,
    QuestionForm.CLOSED: _ClosedReply,
}


@dataclass(frozen=True)
class Draft(Generic[C]):
    """A drafted caption or question, or why there is none."""

    content: C | None = None
    failure: str | None = None


def schema_of(form: QuestionForm) -> dict[str, Any]:
    """The JSON schema of a reply that drafts a question of this form."""
    text = {"type": "string", "minLength": 2, "maxLength": _MAX_FIELD_CHARACTERS}
    texts = {
        "type": "array",
        "items": text,
        "minItems": WRONG_OPTION_COUNT,
        "maxItems": WRONG_OPTION_COUNT,
    }
    fields = _REPLY_MODELS[form].model_fields
    return object_schema({name: texts if name == "wrong_options" else text for name in fields})


def read_caption(reply: Reply) -> Draft[Caption]:
    """Turn a reply into a caption, or into the reason that it is unusable."""
    return _make_draft(reply, _parse_caption)


def read_question(
    reply: Reply, task: str, form: QuestionForm, others: Sequence[Question]
) -> Draft[Question]:
    """Turn a reply into a question. One with a defect, such as repeating `others`, fails."""

    def parse(raw: str) -> Question:
        question = _parse_question(raw, task, form)
        if defects := checks.defects(question, others):
            sentence = defects[0]
            raise ValueError(sentence[0].lower() + sentence[1:].rstrip("."))
        return question

    return _make_draft(reply, parse)


def without_label(option: str) -> str:
    """Remove the letter or the number that a model has put before an option."""
    return _OPTION_LABEL.sub("", option)


def _make_draft(reply: Reply, parse: Callable[[str], C]) -> Draft[C]:
    if reply.error or reply.cut_off:
        return Draft(failure=reply.error or "A draft was cut off. Raise --max-tokens.")
    try:
        return Draft(parse(reply.text))
    except ValidationError as error:
        return Draft(failure=f"A draft is malformed: {describe_validation_error(error)}.")
    except ValueError as error:
        return Draft(failure=f"A draft is malformed: {error}.")


def _parse_caption(raw: str) -> Caption:
    text = without_reasoning(raw).strip()
    while preamble := _PREAMBLE.match(text):
        text = text[preamble.end() :]
    text = " ".join(_CLOSING_OFFER.sub("", text).split())
    if quoted := _QUOTED.fullmatch(text):
        text = quoted[1]
    if len(checks.words(text)) < _MIN_CAPTION_WORDS:
        raise ValueError("it describes nothing")
    return Caption(text)


def _parse_question(raw: str, task: str, form: QuestionForm) -> Question:
    fields = parse_json_object(raw)
    if form is QuestionForm.OPEN:
        open_reply = _OpenReply.model_validate(fields)
        return Question(task, open_reply.question, open_reply.answer)
    if form is QuestionForm.GATED:
        gated = _GatedReply.model_validate(fields)
        if checks.words(gated.false_premise) == checks.words(gated.really):
            raise ValueError("its false premise is what really happens")
        return Question(
            task,
            gated.question,
            gated.answer,
            gated=True,
            false_premise=gated.false_premise,
            really=gated.really,
        )
    closed = _ClosedReply.model_validate(fields)
    options = [without_label(option) for option in (closed.right_option, *closed.wrong_options)]
    # The options are shuffled here, since models favour some positions for the right option.
    shuffled = sorted(options, key=lambda option: stable_random(closed.question, option))
    right_option = options[0]
    return Question(task, closed.question, right_option, tuple(shuffled))
