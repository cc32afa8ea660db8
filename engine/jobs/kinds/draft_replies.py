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

WRONG_OPTIONS = DEFAULT_OPTION_COUNT - 1

_FEWEST_CAPTION_WORDS = 3
_LONGEST = 400  # characters in a field, so that every constrained reply ends
_LABEL = re.compile(rf"^\(?[{OPTION_LETTERS[:DEFAULT_OPTION_COUNT]}1-9][.):]\s+", re.IGNORECASE)

_Text = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"\w")]


class _Open(BaseModel):
    question: _Text
    answer: _Text


class _Gated(BaseModel):
    """The truth comes first, for the premise to contradict."""

    really: _Text
    false_premise: _Text
    question: _Text
    answer: _Text


class _Closed(BaseModel):
    question: _Text
    right_option: _Text
    wrong_options: list[_Text] = Field(min_length=WRONG_OPTIONS, max_length=WRONG_OPTIONS)


_SHAPES: dict[QuestionForm, type[BaseModel]] = {
    QuestionForm.OPEN: _Open,
    QuestionForm.GATED: _Gated,
    QuestionForm.CLOSED: _Closed,
}


@dataclass(frozen=True)
class Draft(Generic[C]):
    """Either content, or why there is none."""

    content: C | None = None
    failure: str | None = None


def schema_of(form: QuestionForm) -> dict[str, Any]:
    text = {"type": "string", "minLength": 2, "maxLength": _LONGEST}
    texts = {"type": "array", "items": text, "minItems": WRONG_OPTIONS, "maxItems": WRONG_OPTIONS}
    fields = _SHAPES[form].model_fields
    return object_schema({name: texts if name == "wrong_options" else text for name in fields})


def read_caption(reply: Reply) -> Draft[Caption]:
    return _read(reply, _caption)


def read_question(
    reply: Reply, task: str, form: QuestionForm, others: Sequence[Question]
) -> Draft[Question]:
    def parse(raw: str) -> Question:
        question = _question(raw, task, form)
        if defects := checks.defects(question, others):
            raise ValueError(defects[0][0].lower() + defects[0][1:].rstrip("."))
        return question

    return _read(reply, parse)


def _read(reply: Reply, parse: Callable[[str], C]) -> Draft[C]:
    if reply.error or reply.cut_off:
        return Draft(failure=reply.error or "A draft was cut off. Raise --max-tokens.")
    try:
        return Draft(parse(reply.text))
    except ValidationError as error:
        return Draft(failure=f"A draft is malformed: {describe_validation_error(error)}.")
    except ValueError as error:
        return Draft(failure=f"A draft is malformed: {error}.")


def _caption(raw: str) -> Caption:
    text = " ".join(without_reasoning(raw).split())
    if len(checks.words(text)) < _FEWEST_CAPTION_WORDS:
        raise ValueError("it describes nothing")
    return Caption(text)


def _question(raw: str, task: str, form: QuestionForm) -> Question:
    found = parse_json_object(raw)
    if form is QuestionForm.OPEN:
        plain = _Open.model_validate(found)
        return Question(task, plain.question, plain.answer)
    if form is QuestionForm.GATED:
        gated = _Gated.model_validate(found)
        if checks.words(gated.false_premise) == checks.words(gated.really):
            raise ValueError("its false premise is what really happens")
        return Question(
            task, gated.question, gated.answer, (), True, gated.false_premise, gated.really
        )
    closed = _Closed.model_validate(found)
    options = [_LABEL.sub("", option) for option in (closed.right_option, *closed.wrong_options)]
    # Shuffled here, since models favour some positions for the right option.
    shuffled = sorted(options, key=lambda option: stable_random(closed.question, option))
    return Question(task, closed.question, options[0], tuple(shuffled))
