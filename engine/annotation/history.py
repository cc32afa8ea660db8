"""An item's history, with the differences between its revisions."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from cfgtui.engine.annotation import forms
from cfgtui.store.authors import Source
from cfgtui.store.database.connection import Database
from cfgtui.store.dataset import changes, events, items, probes
from cfgtui.store.dataset.content import Content
from cfgtui.store.dataset.events import Event, EventKind
from cfgtui.store.dataset.items import Item, Revision
from cfgtui.store.dataset.probes import Probe
from cfgtui.store.review import verdicts
from cfgtui.store.review.verdicts import Decision, Verdict

DECISION_VERBS = {
    Decision.APPROVE: "approved",
    Decision.REJECT: "rejected",
    Decision.DISPUTE: "disputed",
}

_REVISION_VERBS = {Source.IMPORT: "imported", Source.MODEL: "drafted", Source.PERSON: "wrote"}
_EVENT_VERBS = {
    EventKind.FILTERED: "filtered it",
    EventKind.RESTORED: "restored it",
    EventKind.IMPORTED_VERIFIED: "imported it as verified",
    EventKind.WITHDRAWN: "withdrew a verdict",
    EventKind.SETTLED: "set aside",
    EventKind.REOPENED: "brought back",
    EventKind.COMMENTED: "commented",
    EventKind.GROUNDED: "checked it against the caption",
    EventKind.BALANCED: "reordered its options",
    EventKind.SPANNED: "set the evidence span",
    EventKind.RELABELLED: "changed its task or tags",
    EventKind.ARCHIVED: "archived it",
    EventKind.UNARCHIVED: "restored it from the archive",
    EventKind.UNDONE: "undid change",
}


@dataclass(frozen=True)
class FieldChange:
    """One field's text in two revisions."""

    field: str
    before: str
    after: str


@dataclass(frozen=True)
class HistoryEntry:
    """One line of a history: when it happened, who acted, and what they did."""

    created_at: float
    author: str
    action: str
    """What they did, as a phrase that follows their name, such as "approved it blind"."""
    note: str = ""


@dataclass(frozen=True)
class RevisionHistory:
    """One revision, and what happened while it was the current one."""

    number: int
    written: HistoryEntry
    """Who wrote the revision, and when."""
    content: Content
    changes: Sequence[FieldChange]
    """How it differs from the revision before it."""
    entries: Sequence[HistoryEntry]


def field_changes(before: Content, after: Content) -> list[FieldChange]:
    """List the fields in which two revisions differ."""
    old_fields = forms.display_fields(before)
    new_fields = forms.display_fields(after)
    differences = (
        FieldChange(name, old_fields.get(name, ""), new_fields.get(name, ""))
        for name in new_fields | old_fields
    )
    return [change for change in differences if change.before != change.after]


def changes_in_dispute(
    db: Database, item: Item[Content], verdicts_in_force: Sequence[Verdict]
) -> list[FieldChange]:
    """List how a disputed item has changed since the oldest objection to it.

    If all the objections are to the current revision, it is compared with the one before.
    """
    oldest_id = min(verdict.revision_id for verdict in verdicts_in_force if verdict.is_objection)
    past_revisions = [
        revision
        for revision in items.revisions(db, item.id)
        if revision.id == revision.anchor_id != item.revision_id
    ]
    earlier = [revision for revision in past_revisions if revision.id <= oldest_id]
    return field_changes(earlier[-1].content, item.content) if earlier else []


def caption_changes_since_check(db: Database, item: Item[Content]) -> list[FieldChange]:
    """List how the caption differs from the one that a question was drafted from or checked by."""
    caption = items.caption_of(db, item.video_id)
    checked_hash = events.last_note(events.of_item(db, item.id), EventKind.GROUNDED)
    for revision in items.revisions(db, caption.id) if caption else ():
        if caption and revision.content.graded_hash == checked_hash:
            changes = field_changes(revision.content, caption.content)
            return [FieldChange("caption", change.before, change.after) for change in changes]
    return []


def of_item(db: Database, item_id: int) -> list[RevisionHistory]:
    """Load an item's revisions with their verdicts and events, the oldest first."""
    with db.read():
        revisions = items.revisions(db, item_id)
        verdicts_by_id = {verdict.id: verdict for verdict in verdicts.of_item(db, item_id)}
        item_events = events.of_item(db, item_id, with_undone=True)
        probes_by_revision = {
            revision.id: probes.of_revision(db, revision.id) for revision in revisions
        }
        written = [_revision_entry(db, revision) for revision in revisions]

    entries = [
        (verdict.revision_id, _verdict_entry(verdict)) for verdict in verdicts_by_id.values()
    ]
    entries += [
        (
            event.revision_id,
            _event_entry(event, verdicts_by_id, probes_by_revision[event.revision_id]),
        )
        for event in item_events
    ]
    entries_by_revision = defaultdict(list)
    for anchor_id, entry in sorted(entries, key=lambda pair: pair[1].created_at):
        # Several revisions can share an anchor. An entry goes under the one that was then current.
        earlier_ids = (
            revision.id
            for revision in revisions
            if revision.anchor_id == anchor_id and revision.created_at <= entry.created_at
        )
        entries_by_revision[max(earlier_ids, default=anchor_id)].append(entry)
    return [
        RevisionHistory(
            index + 1,
            written[index],
            revision.content,
            field_changes(revisions[max(0, index - 1)].content, revision.content),
            entries_by_revision[revision.id],
        )
        for index, revision in enumerate(revisions)
    ]


def _revision_entry(db: Database, revision: Revision) -> HistoryEntry:
    if revision.anchor_id != revision.id and revision.change_id:
        change = changes.get(db, revision.change_id)
        action = "brought back an earlier revision" if change.undoes else "relabelled it"
        return HistoryEntry(revision.created_at, change.person, action, f"change {change.id}")
    author = revision.author
    return HistoryEntry(revision.created_at, author.name, _REVISION_VERBS[author.source])


def _verdict_entry(verdict: Verdict) -> HistoryEntry:
    action = DECISION_VERBS[verdict.decision]
    if verdict.blind:
        action += " it blind"
    note = verdict.full_reason
    if verdict.choice:
        note += f" Chose “{verdict.choice}”"
    return HistoryEntry(verdict.created_at, verdict.person, action, note.strip())


def _event_entry(
    event: Event, verdicts_by_id: Mapping[int, Verdict], revision_probes: Sequence[Probe]
) -> HistoryEntry:
    action = _EVENT_VERBS[event.kind]
    note = event.note
    match event.kind:
        case EventKind.SETTLED | EventKind.REOPENED:
            if event.verdict_id is not None and event.verdict_id in verdicts_by_id:
                action += f" the verdict of {verdicts_by_id[event.verdict_id].person}"
            else:
                action += " the imported verification"
        case EventKind.GROUNDED:
            if event.author.source is Source.MODEL:
                action = "worked from the caption"
            note = ""  # The stored note is the caption's hash.
        case EventKind.UNDONE:
            action, note = f"{action} {note}", ""
        case EventKind.SPANNED:
            span = events.parse_span(note)
            note = f"{span[0]:.2f} to {span[1]:.2f} s" if span else "none"
        case EventKind.FILTERED:
            easy_probes = [probe for probe in revision_probes if probe.easy]
            note = "; ".join(f"{probe.ablation}: {probe.finding}" for probe in easy_probes)
    return HistoryEntry(event.created_at, event.author.name, action, note)
