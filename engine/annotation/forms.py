"""Convert an item's content to the text fields of a form, and back.

The field named "form" is the question's own form: closed, open or gated.
"""

from collections.abc import Mapping
from dataclasses import replace

from cfgtui.store.dataset.content import NO_TASK, Caption, Content, Question
from cfgtui.store.errors import UserError
from cfgtui.store.folder.settings import QuestionForm, Settings

Fields = Mapping[str, str]

DEFAULT_OPTION_COUNT = 5

_MAX_DIGITS = 9


def fields_of(content: Content) -> dict[str, str]:
    """Return the fields with which the content is edited, including the empty ones."""
    if isinstance(content, Caption):
        return {"text": content.text}
    options = list(content.options)
    while len(options) < DEFAULT_OPTION_COUNT:
        options.append("")
    return {
        "task": content.task,
        "form": _form_of(content),
        "text": content.text,
        **{f"option_{number}": option for number, option in enumerate(options, 1)},
        "right": "" if content.position is None else str(content.position + 1),
        "false_premise": content.false_premise,
        "really": content.really,
        "answer": content.answer,
        "tags": ", ".join(_format_tag(name, value) for name, value in content.tags.items()),
    }


def display_fields(content: Content) -> dict[str, str]:
    """Return the fields that are worth showing: those that apply and are not empty."""
    fields = fields_of(content)
    if isinstance(content, Question):
        fields = {name: text for name, text in fields.items() if field_applies(name, fields)}
        if content.clip:
            start, end = content.clip
            fields["clip"] = f"{start:g} to {end:g} s"
    return {name: str(text) for name, text in fields.items() if text}


def blank_question(settings: Settings, task: str | None) -> dict[str, str]:
    """Return the fields of a new question of a task, by default the project's first."""
    task = task or next(iter(settings.tasks), NO_TASK)
    form = settings.form_of(task) or QuestionForm.OPEN
    return fields_of(Question(task, "", "")) | {"form": form}


def option_fields(fields: Fields) -> list[str]:
    """List the names of the fields for options, in order."""
    # There are fewer options than fields, so this range covers them all.
    names = (f"option_{number}" for number in range(1, len(fields)))
    return [name for name in names if name in fields]


def field_applies(name: str, fields: Fields) -> bool:
    """Return whether the question's form uses a field. The others keep their text, hidden."""
    if name == "right" or name.startswith("option_"):
        return fields["form"] == QuestionForm.CLOSED
    if name in ("false_premise", "really"):
        return fields["form"] == QuestionForm.GATED
    if name == "answer":
        return fields["form"] != QuestionForm.CLOSED
    return True


def caption_from(fields: Fields) -> Caption:
    """Build a caption from its fields. Raises `UserError` if it is empty."""
    return Caption(_require_text(fields, "text", "The caption is empty."))


def question_from(fields: Fields, previous: Question | None) -> Question:
    """Build a question from its fields. Raises `UserError` if it is incomplete.

    The clip range has no field, so it is carried over from the `previous` revision.
    """
    form = fields["form"]
    text = _require_text(fields, "text", "The question is empty.")
    previous = previous or Question("", "", "")
    tags = _parse_tags(fields.get("tags", ""), previous.tags)
    question = replace(previous, task=fields["task"], text=text, tags=tags)

    if form == QuestionForm.GATED:
        false_premise = fields["false_premise"].strip()
        really = fields["really"].strip()
        # An imported gated question may lack both, and must stay editable.
        if not (previous.gated or (false_premise and really)):
            raise UserError("A gated question needs its false premise, and what really happens.")
        question = replace(question, gated=True, false_premise=false_premise, really=really)
    elif form == QuestionForm.CLOSED or previous.gated:
        question = replace(question, gated=False, false_premise="", really="")

    if form == QuestionForm.CLOSED:
        options = _filled_options(fields)
        if len(options) < 2:
            raise UserError("A closed question needs at least two options.")
        answer = _require_text(fields, f"option_{fields['right']}", "Choose which option is right.")
        return replace(question, options=options, answer=answer)
    answer = _require_text(fields, "answer", "The answer is empty.")
    return replace(question, options=(), answer=answer)


def unfinished_question(fields: Fields) -> Question:
    """Build a question without validating it, so that it can be checked while it is typed."""
    if fields["form"] == QuestionForm.CLOSED:
        answer = fields.get(f"option_{fields['right']}", "").strip()
        return Question(fields["task"], fields["text"], answer, _filled_options(fields))
    return Question(
        fields["task"],
        fields["text"],
        fields["answer"],
        gated=fields["form"] == QuestionForm.GATED,
        false_premise=fields["false_premise"].strip(),
    )


def parse_tag(text: str) -> tuple[str, str]:
    """Split NAME=VALUE into the two. NAME alone has an empty value."""
    name, _, value = text.partition("=")
    if not name.strip():
        raise UserError(f"The tag {text!r} has no name. Write NAME or NAME=VALUE.")
    return name.strip(), value.strip()


def parse_whole_number(
    text: str, name: str, minimum: int, maximum: int | None = None
) -> int | None:
    """Parse a field as a number within bounds, or as None if it is empty.

    `name` is what the error message calls the field.
    """
    text = text.strip()
    if not text:
        return None
    if text.isdecimal() and len(text) <= _MAX_DIGITS:
        number = int(text)
        if number >= minimum and (maximum is None or number <= maximum):
            return number
    bounds = f"from {minimum} up" if maximum is None else f"from {minimum} to {maximum}"
    raise UserError(f"{name} is a whole number {bounds}, not {text!r}.")


def _form_of(question: Question) -> QuestionForm:
    if question.closed:
        return QuestionForm.CLOSED
    return QuestionForm.GATED if question.gated else QuestionForm.OPEN


def _filled_options(fields: Fields) -> tuple[str, ...]:
    options = (fields[name].strip() for name in option_fields(fields))
    return tuple(option for option in options if option)


def _format_tag(name: str, value: object) -> str:
    return name if value == "" else f"{name}={value}"


def _parse_tags(text: str, previous: Mapping[str, object]) -> dict[str, object]:
    """Parse comma-separated tags.

    A tag whose text was not edited keeps its previous value, which may be a number or contain
    commas and so would not survive parsing.
    """
    tags: dict[str, object] = {}
    remaining = f", {text},"
    for name, value in previous.items():
        unedited = f", {_format_tag(name, value)},"
        if unedited in remaining:
            tags[name] = value
            remaining = remaining.replace(unedited, ",", 1)
    tags.update(parse_tag(part) for part in remaining.split(",") if part.strip())
    return tags


def _require_text(fields: Fields, name: str, error_message: str) -> str:
    text = fields.get(name, "").strip()
    if not text:
        raise UserError(error_message)
    return text
