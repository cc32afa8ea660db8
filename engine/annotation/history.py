"""An item's history, with the differences between its revisions."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from cfgtui.engine.annotation import forms
from cfgtui.store.authors import Source
from cfgtui.store.database.connection import Database
from cfgtui.store.dataset import events, items, probes
from cfgtui.store.dataset.content import Content
from cfgtui.store.dataset.events import Event, EventKind
from cfgtui.store.dataset.items import Item
from cfgtui.store.review import verdicts
from cfgtui.store.review.verdicts import Decision, Verdict

PAST_TENSE = {
    Decision.APPROVE: "approved",
    Decision.REJECT: "rejected",
    Decision.DISPUTE: "disputed",
}

_EVENTS = {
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
}


@dataclass(frozen=True)
class FieldChange:
    field: str
    before: str
    after: str


@dataclass(frozen=True)
class HistoryEntry:
    at: float
    who: str
    did: str
    note: str = ""


@dataclass(frozen=True)
class RevisionHistory:
    """One revision, and what happened while it was the current one."""

    number: int
    written: HistoryEntry
    content: Content
    changes: Sequence[FieldChange]
    entries: Sequence[HistoryEntry]


def field_changes(before: Content, after: Content) -> list[FieldChange]:
    was, now = forms.shown_fields(before), forms.shown_fields(after)
    found = (FieldChange(name, was.get(name, ""), now.get(name, "")) for name in now | was)
    return [change for change in found if change.before != change.after]


def changes_in_dispute(
    db: Database, item: Item[Content], standing: Sequence[Verdict]
) -> list[FieldChange]:
    """Since the oldest objection or, if all are to the current revision, since the one before."""
    revisions = items.revisions(db, item.id)
    oldest = min(verdict.revision_id for verdict in standing if verdict.is_objection)
    earlier = [each for each in revisions[:-1] if each.id <= oldest]
    return field_changes(earlier[-1].content, item.content) if earlier else []


def of_item(db: Database, item_id: int) -> list[RevisionHistory]:
    """The oldest first."""
    with db.read():
        revisions = items.revisions(db, item_id)
        given = {verdict.id: verdict for verdict in verdicts.of_item(db, item_id)}
        happened = events.of_item(db, item_id)
        tried = {revision.id: probes.of_revision(db, revision.id) for revision in revisions}
    revision_histories = []
    for number, (before, revision) in enumerate(pairwise([revisions[0], *revisions]), 1):
        entries = [
            *(_verdict(each) for each in given.values() if each.revision_id == revision.id),
            *(
                _event(each, given.get(each.verdict_id or 0), tried[revision.id])
                for each in happened
                if each.revision_id == revision.id
            ),
        ]
        did = {Source.IMPORT: "imported", Source.MODEL: "drafted", Source.PERSON: "wrote"}
        written = HistoryEntry(
            revision.created_at, revision.author.name, did[revision.author.source]
        )
        differences = field_changes(before.content, revision.content)
        entries.sort(key=lambda entry: entry.at)
        revision_histories.append(
            RevisionHistory(number, written, revision.content, differences, entries)
        )
    return revision_histories


def _verdict(verdict: Verdict) -> HistoryEntry:
    did = PAST_TENSE[verdict.decision] + " it blind" * verdict.blind
    chose = f"Chose “{verdict.choice}”" if verdict.choice else ""
    return HistoryEntry(
        verdict.created_at, verdict.person, did, f"{verdict.reason} {chose}".strip()
    )


def _event(happened: Event, verdict: Verdict | None, tried: Sequence[probes.Probe]) -> HistoryEntry:
    did, note = _EVENTS[happened.event], happened.note
    match happened.event:
        case EventKind.SETTLED | EventKind.REOPENED:
            did += f" the verdict of {verdict.person}" if verdict else " the imported verification"
        case EventKind.GROUNDED:
            did = "worked from the caption" if happened.by.source is Source.MODEL else did
            note = ""
        case EventKind.SPANNED:
            span = events.parse_span(note)
            note = "{:.2f} to {:.2f} s".format(*span) if span else "none"
        case EventKind.FILTERED:
            note = "; ".join(f"{p.ablation}: {p.finding}" for p in tried if p.easy)
    return HistoryEntry(happened.created_at, happened.by.name, did, note)
