"""An item's content as the text fields of a form, and back."""

from collections.abc import Mapping
from dataclasses import replace

from cfgtui.store.dataset.content import Caption, Content, Question
from cfgtui.store.errors import UserError
from cfgtui.store.folder.settings import QuestionForm, Settings

Fields = Mapping[str, str]

DEFAULT_OPTION_COUNT = 5


def fields_of(content: Content) -> dict[str, str]:
    if isinstance(content, Caption):
        return {"text": content.text}
    options = [*content.options, *[""] * (DEFAULT_OPTION_COUNT - len(content.options))]
    right = content.position
    return {
        "task": content.task,
        "form": QuestionForm.CLOSED
        if content.closed
        else QuestionForm.GATED
        if content.gated
        else QuestionForm.OPEN,
        "text": content.text,
        **{f"option_{n}": option for n, option in enumerate(options, 1)},
        "right": "" if right is None else str(right + 1),
        "false_premise": content.false_premise,
        "really": content.really,
        "answer": content.answer,
        "tags": ", ".join(_tag_text(name, value) for name, value in content.tags.items()),
    }


def shown_fields(content: Content) -> dict[str, str]:
    """The fields that matter to its form, and are filled."""
    fields = fields_of(content)
    if isinstance(content, Question):
        fields = {name: text for name, text in fields.items() if field_applies(name, fields)}
        fields["clip"] = "{:g} to {:g} s".format(*content.clip) if content.clip else ""
    return {name: str(text) for name, text in fields.items() if text}


def blank_question(settings: Settings, task: str | None) -> dict[str, str]:
    task = task or next(iter(settings.tasks), "other")
    return fields_of(Question(task, "", "")) | {"form": settings.form_of(task) or QuestionForm.OPEN}


def option_fields(fields: Fields) -> list[str]:
    return [name for n in range(1, len(fields)) if (name := f"option_{n}") in fields]


def field_applies(name: str, fields: Fields) -> bool:
    """Whether a field matters to the form that is chosen. The others keep their text, hidden."""
    if name == "right" or name.startswith("option_"):
        return fields["form"] == QuestionForm.CLOSED
    if name in ("false_premise", "really"):
        return fields["form"] == QuestionForm.GATED
    return name != "answer" or fields["form"] != QuestionForm.CLOSED


def caption_from(fields: Fields) -> Caption:
    return Caption(_filled(fields, "text", "The caption is empty."))


def question_from(fields: Fields, before: Question | None) -> Question:
    """The clip range, which the form does not hold, stays as it was."""
    text = _filled(fields, "text", "The question is empty.")
    question = replace(before or Question("", "", ""), task=fields["task"], text=text)
    question = replace(question, tags=_tags_from(fields.get("tags", ""), question.tags))
    if fields["form"] != QuestionForm.GATED and (
        question.gated or fields["form"] == QuestionForm.CLOSED
    ):
        question = replace(question, gated=False, false_premise="", really="")
    if fields["form"] == QuestionForm.CLOSED:
        if len(options := _options_in(fields)) < 2:
            raise UserError("A closed question needs at least two options.")
        right = _filled(fields, f"option_{fields['right']}", "Choose which option is right.")
        return replace(question, options=options, answer=right)

    if fields["form"] == QuestionForm.GATED:
        premise, really = fields["false_premise"].strip(), fields["really"].strip()
        # An imported gated question may lack both, and must stay editable.
        if not (question.gated or (premise and really)):
            raise UserError("A gated question needs its false premise, and what really happens.")
        question = replace(question, gated=True, false_premise=premise, really=really)
    return replace(question, options=(), answer=_filled(fields, "answer", "The answer is empty."))


def unfinished_question(fields: Fields) -> Question:
    """A question that may be unfinished, for the checks."""
    task, text = fields["task"], fields["text"]
    if fields["form"] == QuestionForm.CLOSED:
        right = fields.get(f"option_{fields['right']}", "").strip()
        return Question(task, text, right, _options_in(fields))
    gated, premise = fields["form"] == QuestionForm.GATED, fields["false_premise"].strip()
    return Question(task, text, fields["answer"], gated=gated, false_premise=premise)


def parse_tag(text: str) -> tuple[str, str]:
    """NAME=VALUE, or NAME alone."""
    name, _, value = (part.strip() for part in text.partition("="))
    if not name:
        raise UserError(f"The tag {text!r} has no name. Write NAME or NAME=VALUE.")
    return name, value


def parse_whole_number(text: str, name: str, least: int, most: int | None = None) -> int | None:
    """None for an empty field."""
    if not (text := text.strip()):
        return None
    number = int(text) if text.isdecimal() and len(text) < 10 else None
    if number is None or number < least or (most is not None and number > most):
        bounds = f"from {least} " + ("up" if most is None else f"to {most}")
        raise UserError(f"{name} is a whole number {bounds}, not {text!r}.")
    return number


def _options_in(fields: Fields) -> tuple[str, ...]:
    return tuple(filter(None, (fields[name].strip() for name in option_fields(fields))))


def _tag_text(name: str, value: object) -> str:
    return name if value == "" else f"{name}={value}"


def _tags_from(text: str, before: Mapping[str, object]) -> dict[str, object]:
    """A tag that still reads as it did keeps its value, which may be no text or hold commas."""
    tags: dict[str, object] = {}
    rest = f", {text},"
    for name, value in before.items():
        if (written := f", {_tag_text(name, value)},") in rest:
            tags[name], rest = value, rest.replace(written, ",", 1)
    return tags | dict(parse_tag(part) for part in rest.split(",") if part.strip())


def _filled(fields: Fields, name: str, complaint: str) -> str:
    if text := fields.get(name, "").strip():
        return text
    raise UserError(complaint)
