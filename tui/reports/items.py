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
from cfgtui.tui.reports.word_differences import changed_passages, mark_differences

# Each state has a symbol and a style. None is a state that is hidden from a verifier.
STATE_SYMBOLS = {
    ItemState.DRAFT: ("·", ""),
    ItemState.AWAITING: ("+", "yellow"),
    ItemState.VERIFIED: ("✓", "green"),
    ItemState.DISPUTED: ("!", "red"),
    ItemState.REJECTED: ("✗", "red"),
    ItemState.FILTERED: ("~", "dim"),
    None: ("?", ""),
}
_DECISION_LABELS = {
    Decision.APPROVE: "✓ approved",
    Decision.REJECT: "✗ rejected",
    Decision.DISPUTE: "! disputed",
}
_SOURCE_LABELS = {
    Source.PERSON: "edited by",
    Source.MODEL: "model-written by",
    Source.IMPORT: "from",
}
_NOTE_KEY_IDS = {
    NoteKind.REASON: "item.reject",
    NoteKind.COMMENT: "item.comment",
    NoteKind.SETTLEMENT: "item.settle",
}
_MAX_PICKABLE_OPTIONS = 9  # An option is picked with one digit.
_MAX_TASK_LENGTH_IN_STRIP = 12

LEGEND = "  ".join(f"{symbol} {state or 'blind'}" for state, (symbol, _) in STATE_SYMBOLS.items())


def state_label(item_view: ItemView[Content]) -> str:
    """Name an item's state, or say "blind" while it is hidden."""
    return item_view.state or "blind"


def origin_label(item_view: ItemView[Content]) -> str:
    """Say who wrote an item's current revision, unless the viewer is blind to it."""
    if item_view.is_blind:
        return ""
    author = item_view.item.author
    name = author.name.rpartition("/")[2] if author.source is Source.MODEL else author.name
    return f"{_SOURCE_LABELS[author.source]} {name}"


def question_title(item_view: ItemView[Question], settings: Settings) -> str:
    """Build a panel's title from a question's task code, state, flags and task name."""
    question = item_view.item.content
    parts = [question.task, state_label(item_view)]
    if question.gated:
        parts.append("GATED")
    if item_view.item.flagged:
        parts.append("FLAGGED")
    if task := settings.tasks.get(question.task):
        parts.append(task.name)
    return " · ".join(part for part in parts if part)


def item_body(item_view: ItemView[Content], unsaved: Mapping[str, Fields]) -> RenderableType:
    """Show an item with its warnings, its verdicts, its comments and any unsaved text about it."""
    return Group(
        *_unsaved_edit_lines(item_view, unsaved),
        *_content_lines(item_view),
        *_review_lines(item_view),
        *_unsaved_note_lines(item_view, unsaved),
    )


def content_body(content: Content, picked_option: str | None = None) -> RenderableType:
    """Show a caption, or a question with its options or its reference answer."""
    if not isinstance(content, Question):
        return plain_text(content.text)
    if content.closed:
        reference = _option_rows(content.options, content.answer, {"your answer": picked_option})
    else:
        reference = _reference_rows(content)
    return Group(plain_text(content.text, "bold"), reference)


def question_without_answer(question: Question) -> RenderableType:
    """Show a question for a person to answer, with nothing that reveals the reference."""
    text = plain_text(question.text, "bold")
    if not question.closed:
        return text
    first_key = key_label("pick.option_1")
    last_key = key_label(f"pick.option_{min(_MAX_PICKABLE_OPTIONS, len(question.options))}")
    prompt = plain_text(f"Which is right? Press {first_key} to {last_key}.", "bold yellow")
    return Group(text, prompt, _option_rows(question.options))


def text_with_verdicts(item_view: ItemView[Content]) -> RenderableType:
    """Show an item's text and its verdicts, above the form for a note about it."""
    return Group(plain_text(item_view.item.content.text), *_verdict_lines(item_view), "")


def clipboard_text(item_view: ItemView[Content]) -> str:
    """Return an item as plain text, without an answer that is still hidden from the person."""
    content = item_view.item.content
    if not isinstance(content, Question):
        return content.text
    lines = [item_view.item.key, content.text, *content.options]
    if not item_view.needs_pick:
        lines.append(f"Answer: {content.answer}")
    return "\n".join(lines)


def question_summary(
    question: Question | None,
    text: str | None,
    reference: str | None,
    choices: Mapping[str, str | None] | None = None,
) -> RenderableType:
    """Show a question with its reference and any false premise.

    With `choices`, which are by the name of who made them, a closed question shows its options.
    The text and the reference are passed separately, because an imported result can have them
    although its question is not in the project.
    """
    lines = [plain_text(text or "", "bold")]
    if question and question.closed and choices:
        return Group(*lines, _option_rows(question.options, question.answer, choices))
    lines.append(Text.assemble(("Reference  ", "dim"), plain_text(reference or UNKNOWN)))
    if question and question.gated and question.false_premise:
        lines.append(Text.assemble(("False premise  ", "dim"), plain_text(question.false_premise)))
    return Text("\n").join(lines)


def unsaved_text(heading: str, fields: Fields, original: Fields) -> RenderableType:
    """Show the text of each field that differs from the original, under a heading."""
    typed = [text for name, text in fields.items() if text != original.get(name) and text.strip()]
    return Group(Text(heading, "bold yellow"), *(plain_text(text, "italic") for text in typed))


def question_strip(
    questions: Sequence[ItemView[Question]], current_id: int | None, width: int
) -> Text:
    """Show a video's questions in one line, scrolled so that the current one is in view."""
    line = Text(no_wrap=True, overflow="ellipsis")
    current_offset = 0
    for question in questions:
        symbol, style = STATE_SYMBOLS[question.state]
        task = question.item.content.task[:_MAX_TASK_LENGTH_IN_STRIP]
        label = symbol + one_line(escape_control_characters(task))
        if question.item.id == current_id:
            current_offset = len(line)
            line.append(f"[{label}]", f"{style} bold")
        else:
            line.append(f" {label} ", style)
    start = min(current_offset - width // 2, len(line) - width)
    return line[start:] if start > 0 else line


def _unsaved_edit_lines(
    item_view: ItemView[Content], unsaved: Mapping[str, Fields]
) -> Iterator[RenderableType]:
    if fields := unsaved.get(editing.slot_of(item_view.item)):
        heading = f"Unsaved edit ({key_label('item.edit')} resumes it):"
        yield unsaved_text(heading, fields, forms.fields_of(item_view.item.content))
        yield ""


def _content_lines(item_view: ItemView[Content]) -> Iterator[RenderableType]:
    content = item_view.item.content
    if isinstance(content, Question) and item_view.needs_pick:
        yield question_without_answer(content)
    else:
        yield content_body(content, item_view.picked_option)
    if isinstance(content, Question) and content.clip:
        start, end = content.clip
        yield Text(f"On the clip from {start:g} to {end:g} s.", "dim")
    if item_view.span:
        start, end = item_view.span
        yield Text(f"Evidence from {start:.2f} to {end:.2f} s.", "dim")


def _review_lines(item_view: ItemView[Content]) -> Iterator[RenderableType]:
    """Yield what the checks, people and probing models have found about an item."""
    for warning in item_view.warnings:
        yield plain_text(f"! {warning}", "yellow")
    for change in item_view.caption_changes:
        yield changed_passages(change.before, change.after)
    yield from _verdict_lines(item_view)
    if item_view.disputed_changes:
        yield Text("What was changed:", "dim")
        yield changes_text(item_view.disputed_changes)
    for probe in item_view.probes:
        if probe.easy:
            finding = f"~ easy for {probe.model}, {probe.ablation}: {probe.finding}"
            yield plain_text(finding, "yellow")
            yield plain_text(f"  “{probe.replies[0]}”", "dim italic")
    if item_view.state is ItemState.FILTERED:
        yield plain_text(f"{key_label('item.restore')} restores it, as does an edit.", "dim")
    for comment in item_view.comments:
        yield plain_text(f"{comment.author.name}: {comment.note}", "cyan")


def _unsaved_note_lines(
    item_view: ItemView[Content], unsaved: Mapping[str, Fields]
) -> Iterator[RenderableType]:
    for kind, key_id in _NOTE_KEY_IDS.items():
        if fields := unsaved.get(editing.note_slot(kind, item_view.item)):
            heading = f"Unsent {kind} ({key_label(key_id)} resumes it):"
            yield unsaved_text(heading, {"reason": fields["reason"]}, {})


def _verdict_lines(item_view: ItemView[Content]) -> Iterator[Text]:
    item = item_view.item
    for verdict in item_view.verdicts:
        line = f"{_DECISION_LABELS[verdict.decision]} by {verdict.person}"
        if verdict.revision_id != item.revision_id:
            line += ", before the last edit"
        if verdict.full_reason:
            line += f": {verdict.full_reason}"
        if isinstance(item.content, Question) and verdict.choice not in (None, item.content.answer):
            line += f" (chose “{verdict.choice}”)"
        yield plain_text(line, "red" if verdict.is_objection else "green")


def _reference_rows(question: Question) -> RenderableType:
    rows = []
    if question.gated and question.false_premise:
        rows.append(("False premise", plain_text(question.false_premise)))
    if question.gated and question.really:
        rows.append(("Really", plain_text(question.really)))
    rows.append(("Reference", plain_text(question.answer)))
    return labelled_rows(rows)


def _option_rows(
    options: Sequence[str],
    right_option: str | None = None,
    choices: Mapping[str, str | None] | None = None,
) -> RenderableType:
    rows = []
    for number, (option, text) in enumerate(
        zip(options, mark_differences(options), strict=True), 1
    ):
        choosers = [name for name, choice in (choices or {}).items() if choice == option]
        style = "green" if option == right_option else "red" if choosers else ""
        text.stylize_before(style)
        if choosers:
            text += plain_text(f"  ← {', '.join(choosers)}", f"bold {style}")
        tick = "✓" if option == right_option else " "
        rows.append((Text(f"{tick}{number}", style or "dim"), text))
    return labelled_rows(rows)
