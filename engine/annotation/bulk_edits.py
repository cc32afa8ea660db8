"""The edits that `bulk set` and `bulk replace` make to one item's content."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from math import inf
from typing import Any, Self

from cfgtui.engine.annotation.forms import parse_tag
from cfgtui.store.dataset.content import Caption, Content, Question
from cfgtui.store.errors import UserError
from cfgtui.store.folder.settings import Settings

_FIELD_BY_NAME = {
    "task": "task",
    "task_type": "task",
    "text": "text",
    "question": "text",
    "answer": "answer",
    "correct_answer": "answer",
    "gated": "gated",
    "false_premise": "false_premise",
    "really": "really",
    "clip": "clip",
}
_FIXED_NAMES = ("key", "question_key", "video", "video_name", "state", "options", "caption")
_TAG_PREFIXES = ("tag.", "tags.")
_FLAGS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_USAGE = (
    "The fields are task, question, answer, gated, false_premise, really and clip. "
    "For a tag, write tag.NAME=VALUE."
)


@dataclass(frozen=True)
class FieldEdit:
    """New values for some fields and tags of a question."""

    fields: Mapping[str, Any]
    tags: Mapping[str, str]
    new_tag_names: Mapping[str, str | None]
    """By a tag's name in lower case, its new name, or None to remove it."""

    @classmethod
    def parse(
        cls,
        settings: Settings,
        assignments: Sequence[str],
        renamed_tags: Sequence[str],
        removed_tags: Sequence[str],
    ) -> Self:
        """Read FIELD=VALUE for each assignment, and OLD=NEW for each renamed tag."""
        fields: dict[str, Any] = {}
        tags: dict[str, str] = {}
        for assignment in assignments:
            name, has_value, value = (part.strip() for part in assignment.partition("="))
            lower_name = name.casefold()
            if lower_name.startswith(_TAG_PREFIXES):
                tags.update([parse_tag(assignment.partition(".")[2])])
            elif not has_value:
                raise UserError(f"Write {assignment!r} as FIELD=VALUE. {_USAGE}")
            elif lower_name in ("tag", "tags"):
                tags.update([parse_tag(value)])
            elif field := _FIELD_BY_NAME.get(lower_name):
                fields[field] = _parse_value(settings, field, value)
            elif get_close_matches(lower_name, [*_FIELD_BY_NAME, *_FIXED_NAMES], cutoff=0.75):
                raise UserError(f"{name!r} is no field that can be set. {_USAGE}")
            else:
                tags.update([parse_tag(assignment)])
        new_names: dict[str, str | None] = {name.strip().casefold(): None for name in removed_tags}
        for old, new in map(parse_tag, renamed_tags):
            if not new:
                raise UserError(f"The tag {old!r} needs its new name, as in {old}=NEW.")
            new_names[old.casefold()] = new
        if not (fields or tags or new_names):
            raise UserError(f"Give FIELD=VALUE, --rename-tag or --remove-tag. {_USAGE}")
        return cls(fields, tags, new_names)

    def apply(self, content: Content) -> Content:
        """Return the edited question. A caption has no such fields, and stays as it is."""
        if isinstance(content, Caption):
            return content
        tags = self.rename_tags(content.tags) | dict(self.tags)
        return replace(content, **self.fields, tags=tags)

    def rename_tags(self, tags: Mapping[str, object]) -> dict[str, object]:
        """Return the tags with their new names, and without those to remove."""
        renamed: dict[str, object] = {}
        for name, value in tags.items():
            new_name = self.new_tag_names.get(name.casefold(), name)
            if new_name is not None and renamed.setdefault(new_name, value) != value:
                raise ValueError(f"it would have two values for the tag {new_name!r}")
        return renamed


def replace_text(old: str, new: str, content: Content) -> Content:
    """Replace every `old` in a caption, or in a question, its options, answer and premise."""

    def replaced(text: str) -> str:
        return text.replace(old, new).strip() if old in text else text

    if isinstance(content, Caption):
        return Caption(replaced(content.text))
    return replace(
        content,
        text=replaced(content.text),
        answer=replaced(content.answer),
        options=tuple(map(replaced, content.options)),
        false_premise=replaced(content.false_premise),
        really=replaced(content.really),
    )


def is_relabelling(before: Content, after: Content) -> bool:
    """Say whether two questions differ in nothing but their task and tags."""
    if not (isinstance(before, Question) and isinstance(after, Question)):
        return False
    return vars(before) | {"task": after.task, "tags": after.tags} == vars(after)


def check_edit(before: Content, after: Content) -> None:
    """Raise ValueError if an edit has left an item unusable."""
    if not after.text:
        raise ValueError("its text would be empty")
    if not (isinstance(before, Question) and isinstance(after, Question)):
        return
    if not after.answer or "" in set(after.options) - set(before.options):
        raise ValueError("its answer or an option would be empty")
    if len(set(after.options)) < len(set(before.options)):
        raise ValueError("two of its options would be the same")
    if after.closed and after.position is None and after.answer != before.answer:
        raise ValueError("its answer would be none of its options")
    if after.closed and after.gated and not before.gated:
        raise ValueError("it has options, and only an open question can be gated")


def _parse_value(settings: Settings, field: str, text: str) -> object:
    if field == "task":
        if text.casefold() in ("", "caption"):
            raise UserError(f"{text!r} cannot be a question's task.")
        return settings.task_code(text)
    if field == "gated":
        if text.casefold() not in _FLAGS:
            raise UserError(f"gated is true or false, not {text!r}.")
        return _FLAGS[text.casefold()]
    return _parse_clip(text) if field == "clip" else text


def _parse_clip(text: str) -> tuple[float, float] | None:
    if not text:
        return None
    error = UserError(f"A clip is START-END in seconds, as in 2.5-10, or empty. It is {text!r}.")
    try:
        start, end = map(float, text.split("-"))
    except ValueError:
        raise error from None
    if not 0 <= start < end < inf:
        raise error
    return start, end
