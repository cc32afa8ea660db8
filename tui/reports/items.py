"""Questions and captions as the annotate and verify screens show them."""

from collections.abc import Iterator, Mapping, Sequence

from rich.console import Group, RenderableType
from rich.text import Text

from cfgtui.engine.annotation import editing, forms
from cfgtui.engine.annotation.editing import NoteKind
from cfgtui.engine.annotation.forms import Fields
from cfgtui.engine.annotation.views import ItemView
from cfgtui.store.authors import Source
from cfgtui.store.dataset.content import Content, Question
from cfgtui.store.dataset.items import ItemState
from cfgtui.store.folder.settings import Settings
from cfgtui.store.review.verdicts import Decision
from cfgtui.tui.formatting import UNKNOWN, escape_control_characters, one_line, plain_text
from cfgtui.tui.keys import key_label
from cfgtui.tui.reports.history import changes_text
from cfgtui.tui.reports.tables import labelled_rows

_SIGNS = {
    ItemState.DRAFT: ("·", ""),
    ItemState.AWAITING: ("+", "yellow"),
    ItemState.VERIFIED: ("✓", "green"),
    ItemState.DISPUTED: ("!", "red"),
    ItemState.REJECTED: ("✗", "red"),
    ItemState.FILTERED: ("~", "dim"),
    None: ("?", ""),
}
_VERDICTS = {
    Decision.APPROVE: "✓ approved",
    Decision.REJECT: "✗ rejected",
    Decision.DISPUTE: "! disputed",
}
_NOTE_KEYS = {
    NoteKind.REASON: "item.reject",
    NoteKind.COMMENT: "item.comment",
    NoteKind.SETTLEMENT: "item.settle",
}
LEGEND = "  ".join(f"{sign} {state or 'blind'}" for state, (sign, _) in _SIGNS.items())
_WRITTEN = {Source.PERSON: "edited by", Source.MODEL: "model-written by", Source.IMPORT: "from"}


def state_label(item_view: ItemView[Content]) -> str:
    return item_view.state or "blind"


def origin_label(item_view: ItemView[Content]) -> str:
    author = item_view.item.author
    name = author.name.rpartition("/")[2] if author.source is Source.MODEL else author.name
    return "" if item_view.state is None else f"{_WRITTEN[author.source]} {name}"


def question_title(item_view: ItemView[Question], settings: Settings) -> str:
    question = item_view.item.content
    task = settings.tasks.get(question.task)
    marks = ["GATED" * question.gated, "FLAGGED" * item_view.item.flagged]
    parts = [question.task, state_label(item_view), *marks, task.name if task else ""]
    return " · ".join(filter(None, parts))


def item_body(item_view: ItemView[Content], unsaved: Mapping[str, Fields]) -> RenderableType:
    return Group(*_item_parts(item_view, unsaved))


def content_body(content: Content, picked: str | None = None) -> RenderableType:
    if not isinstance(content, Question):
        return plain_text(content.text)
    return Group(plain_text(content.text, "bold"), _reference(content, picked))


def _reference(question: Question, picked: str | None = None) -> RenderableType:
    if question.closed:
        return _options(question.options, question.answer, picked)
    rows = [("False premise", question.false_premise), ("Really", question.really)]
    rows = [*(row for row in rows if question.gated and row[1]), ("Reference", question.answer)]
    return labelled_rows([(label, plain_text(text)) for label, text in rows])


def question_without_answer(question: Question) -> RenderableType:
    """Without the reference."""
    if not question.closed:
        return plain_text(question.text, "bold")
    first, last = (key_label(f"pick.option_{n}") for n in (1, min(9, len(question.options))))
    prompt = plain_text(f"Which is right? Press {first} to {last}.", "bold yellow")
    return Group(plain_text(question.text, "bold"), prompt, _options(question.options, None, None))


def dispute_body(item_view: ItemView[Content]) -> RenderableType:
    return Group(plain_text(item_view.item.content.text), *_verdicts(item_view), "")


def clipboard_text(item_view: ItemView[Content]) -> str:
    content = item_view.item.content
    if not isinstance(content, Question):
        return content.text
    answer = [] if item_view.asks_for_pick else [f"Answer: {content.answer}"]
    return "\n".join([item_view.item.key, content.text, *content.options, *answer])


def question_summary(question: Question | None, text: str | None, reference: str | None) -> Text:
    """A question with its reference, and without the wrong options."""
    lines = [
        plain_text(text or "", "bold"),
        Text.assemble(("Reference  ", "dim"), plain_text(reference or UNKNOWN)),
    ]
    if question and question.gated and question.false_premise:
        lines.append(Text.assemble(("False premise  ", "dim"), plain_text(question.false_premise)))
    return Text("\n").join(lines)


def unsaved_text(heading: str, fields: Fields, original: Fields) -> RenderableType:
    typed = [text for name, text in fields.items() if text != original.get(name) and text.strip()]
    return Group(Text(heading, "bold yellow"), *(plain_text(text, "italic") for text in typed))


def question_strip(
    item_views: Sequence[ItemView[Question]], current: int | None, width: int
) -> Text:
    """A video's questions in one line, scrolled so that the current one shows."""
    line, middle = Text(no_wrap=True, overflow="ellipsis"), 0
    for item_view in item_views:
        sign, colour = _SIGNS[item_view.state]
        here = item_view.item.id == current
        middle = len(line) if here else middle
        label = f"{sign}{one_line(escape_control_characters(item_view.item.content.task[:12]))}"
        line.append(f"[{label}]" if here else f" {label} ", f"{colour} bold" if here else colour)
    start = min(middle - width // 2, len(line) - width)
    return line[start:] if start > 0 else line


def _item_parts(
    item_view: ItemView[Content], unsaved: Mapping[str, Fields]
) -> Iterator[RenderableType]:
    content = item_view.item.content
    if typed := unsaved.get(editing.slot_of(item_view.item)):
        yield unsaved_text(
            f"Unsaved edit ({key_label('item.edit')} resumes it):", typed, forms.fields_of(content)
        )
        yield ""
    if isinstance(content, Question) and item_view.asks_for_pick:
        yield question_without_answer(content)
    else:
        yield content_body(content, item_view.picked)
    if isinstance(content, Question) and content.clip:
        yield Text(f"On the clip from {content.clip[0]:g} to {content.clip[1]:g} s.", "dim")
    if item_view.span:
        yield Text("Evidence from {:.2f} to {:.2f} s.".format(*item_view.span), "dim")
    yield from (plain_text(f"! {warning}", "yellow") for warning in item_view.warnings)
    yield from _verdicts(item_view)
    if item_view.disputed_changes:
        yield Text("What was changed:", "dim")
        yield changes_text(item_view.disputed_changes)
    for probe in (probe for probe in item_view.probes if probe.easy):
        yield plain_text(f"~ easy for {probe.model}, {probe.ablation}: {probe.finding}", "yellow")
        yield plain_text(f"  “{probe.replies[0]}”", "dim italic")
    if item_view.state is ItemState.FILTERED:
        yield plain_text(f"{key_label('item.restore')} restores it, as does an edit.", "dim")
    yield from (plain_text(f"{each.by.name}: {each.note}", "cyan") for each in item_view.comments)
    for note, id in _NOTE_KEYS.items():
        if typed := unsaved.get(editing.note_slot(note, item_view.item)):
            heading = f"Unsent {note} ({key_label(id)} resumes it):"
            yield unsaved_text(heading, {"reason": typed["reason"]}, {})


def _verdicts(item_view: ItemView[Content]) -> Iterator[Text]:
    for verdict in item_view.verdicts:
        said = f"{_VERDICTS[verdict.decision]} by {verdict.person}"
        said += ", before the last edit" * (verdict.revision_id != item_view.item.revision_id)
        said += f": {verdict.reason}" * bool(verdict.reason)
        content = item_view.item.content
        if isinstance(content, Question) and verdict.choice not in (None, content.answer):
            said += f" (chose “{verdict.choice}”)"
        yield plain_text(said, "red" if verdict.is_objection else "green")


def _options(options: Sequence[str], right: str | None, picked: str | None) -> RenderableType:
    rows = []
    for number, option in enumerate(options, 1):
        style = "green" if option == right else "red" if option == picked else ""
        label = Text(f"{'✓' if option == right else ' '}{number}", style or "dim")
        rows.append((label, plain_text(option + "  ← your answer" * (option == picked), style)))
    return labelled_rows(rows)
