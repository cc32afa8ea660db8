"""Questions and captions as the annotate and verify screens show them."""

from collections.abc import Iterator, Mapping, Sequence

from rich.console import Group, RenderableType
from rich.text import Text

from cfgtui.engine.workflow import editing, forms
from cfgtui.engine.workflow.editing import Note
from cfgtui.engine.workflow.forms import Fields
from cfgtui.engine.workflow.sheets import Card
from cfgtui.store.authors import Source
from cfgtui.store.content import Content, Question
from cfgtui.store.items import State
from cfgtui.store.settings import Settings
from cfgtui.store.verdicts import Decision
from cfgtui.tui.keys import shown
from cfgtui.tui.reports.history import differences
from cfgtui.tui.reports.tables import labelled
from cfgtui.tui.wording import UNKNOWN, harmless, one_line, plain

_SIGNS = {
    State.DRAFT: ("·", ""),
    State.AWAITING: ("+", "yellow"),
    State.VERIFIED: ("✓", "green"),
    State.DISPUTED: ("!", "red"),
    State.REJECTED: ("✗", "red"),
    State.FILTERED: ("~", "dim"),
    None: ("?", ""),
}
_VERDICTS = {
    Decision.APPROVE: "✓ approved",
    Decision.REJECT: "✗ rejected",
    Decision.DISPUTE: "! disputed",
}
_NOTE_KEYS = {
    Note.REASON: "item.reject",
    Note.COMMENT: "item.comment",
    Note.SETTLEMENT: "item.settle",
}
LEGEND = "  ".join(f"{sign} {state or 'blind'}" for state, (sign, _) in _SIGNS.items())
_WRITTEN = {Source.PERSON: "edited by", Source.MODEL: "model-written by", Source.IMPORT: "from"}


def state_of(card: Card[Content]) -> str:
    return card.state or "blind"


def origin(card: Card[Content]) -> str:
    author = card.item.author
    name = author.name.rpartition("/")[2] if author.source is Source.MODEL else author.name
    return "" if card.state is None else f"{_WRITTEN[author.source]} {name}"


def question_title(card: Card[Question], settings: Settings) -> str:
    question = card.item.content
    task = settings.tasks.get(question.task)
    marks = ["GATED" * question.gated, "FLAGGED" * card.item.flagged]
    parts = [question.task, state_of(card), *marks, task.name if task else ""]
    return " · ".join(filter(None, parts))


def card_body(card: Card[Content], unsaved: Mapping[str, Fields]) -> RenderableType:
    return Group(*_card_parts(card, unsaved))


def content_body(content: Content, picked: str | None = None) -> RenderableType:
    if not isinstance(content, Question):
        return plain(content.text)
    return Group(plain(content.text, "bold"), _reference(content, picked))


def _reference(question: Question, picked: str | None = None) -> RenderableType:
    if question.closed:
        return _options(question.options, question.answer, picked)
    rows = [("False premise", question.false_premise), ("Really", question.really)]
    rows = [*(row for row in rows if question.gated and row[1]), ("Reference", question.answer)]
    return labelled([(label, plain(text)) for label, text in rows])


def as_asked(question: Question) -> RenderableType:
    """Without the reference."""
    if not question.closed:
        return plain(question.text, "bold")
    first, last = (shown(f"pick.option_{n}") for n in (1, min(9, len(question.options))))
    prompt = plain(f"Which is right? Press {first} to {last}.", "bold yellow")
    return Group(plain(question.text, "bold"), prompt, _options(question.options, None, None))


def in_dispute(card: Card[Content]) -> RenderableType:
    return Group(plain(card.item.content.text), *_verdicts(card), "")


def for_clipboard(card: Card[Content]) -> str:
    content = card.item.content
    if not isinstance(content, Question):
        return content.text
    answer = [] if card.asks_for_pick else [f"Answer: {content.answer}"]
    return "\n".join([card.item.key, content.text, *content.options, *answer])


def in_brief(question: Question | None, text: str | None, reference: str | None) -> Text:
    """A question with its reference, and without the wrong options."""
    lines = [
        plain(text or "", "bold"),
        Text.assemble(("Reference  ", "dim"), plain(reference or UNKNOWN)),
    ]
    if question and question.gated and question.false_premise:
        lines.append(Text.assemble(("False premise  ", "dim"), plain(question.false_premise)))
    return Text("\n").join(lines)


def unsaved_text(heading: str, fields: Fields, original: Fields) -> RenderableType:
    typed = [text for name, text in fields.items() if text != original.get(name) and text.strip()]
    return Group(Text(heading, "bold yellow"), *(plain(text, "italic") for text in typed))


def strip(cards: Sequence[Card[Question]], current: int | None, width: int) -> Text:
    """A video's questions in one line, scrolled so that the current one shows."""
    line, middle = Text(no_wrap=True, overflow="ellipsis"), 0
    for card in cards:
        sign, colour = _SIGNS[card.state]
        here = card.item.id == current
        middle = len(line) if here else middle
        label = f"{sign}{one_line(harmless(card.item.content.task[:12]))}"
        line.append(f"[{label}]" if here else f" {label} ", f"{colour} bold" if here else colour)
    start = min(middle - width // 2, len(line) - width)
    return line[start:] if start > 0 else line


def _card_parts(card: Card[Content], unsaved: Mapping[str, Fields]) -> Iterator[RenderableType]:
    content = card.item.content
    if typed := unsaved.get(editing.slot_of(card.item)):
        yield unsaved_text(
            f"Unsaved edit ({shown('item.edit')} resumes it):", typed, forms.fields_of(content)
        )
        yield ""
    if isinstance(content, Question) and card.asks_for_pick:
        yield as_asked(content)
    else:
        yield content_body(content, card.picked)
    if isinstance(content, Question) and content.clip:
        yield Text(f"On the clip from {content.clip[0]:g} to {content.clip[1]:g} s.", "dim")
    if card.span:
        yield Text("Evidence from {:.2f} to {:.2f} s.".format(*card.span), "dim")
    yield from (plain(f"! {warning}", "yellow") for warning in card.warnings)
    yield from _verdicts(card)
    if card.disputed_changes:
        yield Text("What was changed:", "dim")
        yield differences(card.disputed_changes)
    for probe in (probe for probe in card.probes if probe.easy):
        yield plain(f"~ easy for {probe.model}, {probe.handicap}: {probe.finding}", "yellow")
        yield plain(f"  “{probe.replies[0]}”", "dim italic")
    if card.state is State.FILTERED:
        yield plain(f"{shown('item.restore')} restores it, as does an edit.", "dim")
    yield from (plain(f"{each.by.name}: {each.note}", "cyan") for each in card.comments)
    for note, id in _NOTE_KEYS.items():
        if typed := unsaved.get(editing.note_slot(note, card.item)):
            heading = f"Unsent {note} ({shown(id)} resumes it):"
            yield unsaved_text(heading, {"reason": typed["reason"]}, {})


def _verdicts(card: Card[Content]) -> Iterator[Text]:
    for verdict in card.verdicts:
        said = f"{_VERDICTS[verdict.decision]} by {verdict.person}"
        said += ", before the last edit" * (verdict.revision_id != card.item.revision_id)
        said += f": {verdict.reason}" * bool(verdict.reason)
        content = card.item.content
        if isinstance(content, Question) and verdict.choice not in (None, content.answer):
            said += f" (chose “{verdict.choice}”)"
        yield plain(said, "red" if verdict.objects else "green")


def _options(options: Sequence[str], right: str | None, picked: str | None) -> RenderableType:
    rows = []
    for number, option in enumerate(options, 1):
        style = "green" if option == right else "red" if option == picked else ""
        label = Text(f"{'✓' if option == right else ' '}{number}", style or "dim")
        rows.append((label, plain(option + "  ← your answer" * (option == picked), style)))
    return labelled(rows)
