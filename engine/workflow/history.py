"""An item's history, with the differences between its revisions."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from cfgtui.engine.workflow import forms
from cfgtui.store import events, items, probes, verdicts
from cfgtui.store.authors import Source
from cfgtui.store.content import Content
from cfgtui.store.database import Database
from cfgtui.store.events import Event, Happened
from cfgtui.store.items import Item
from cfgtui.store.verdicts import Decision, Given

PAST = {Decision.APPROVE: "approved", Decision.REJECT: "rejected", Decision.DISPUTE: "disputed"}

_EVENTS = {
    Event.FILTERED: "filtered it",
    Event.RESTORED: "restored it",
    Event.IMPORTED_VERIFIED: "imported it as verified",
    Event.WITHDRAWN: "withdrew a verdict",
    Event.SETTLED: "set aside",
    Event.REOPENED: "brought back",
    Event.COMMENTED: "commented",
    Event.GROUNDED: "checked it against the caption",
    Event.BALANCED: "reordered its options",
    Event.SPANNED: "set the evidence span",
}


@dataclass(frozen=True)
class Change:
    field: str
    before: str
    after: str


@dataclass(frozen=True)
class Entry:
    at: float
    who: str
    did: str
    note: str = ""


@dataclass(frozen=True)
class Chapter:
    """One revision, and what happened while it was the current one."""

    number: int
    written: Entry
    content: Content
    changes: Sequence[Change]
    entries: Sequence[Entry]


def changes(before: Content, after: Content) -> list[Change]:
    was, now = forms.shown_fields(before), forms.shown_fields(after)
    found = (Change(name, was.get(name, ""), now.get(name, "")) for name in now | was)
    return [change for change in found if change.before != change.after]


def changes_in_dispute(
    db: Database, item: Item[Content], standing: Sequence[Given]
) -> list[Change]:
    """Since the oldest objection or, if all are to the current revision, since the one before."""
    revisions = items.revisions(db, item.id)
    oldest = min(verdict.revision_id for verdict in standing if verdict.objects)
    earlier = [each for each in revisions[:-1] if each.id <= oldest]
    return changes(earlier[-1].content, item.content) if earlier else []


def of(db: Database, item_id: int) -> list[Chapter]:
    """The oldest first."""
    with db.read():
        revisions = items.revisions(db, item_id)
        given = {verdict.id: verdict for verdict in verdicts.every(db, item_id)}
        happened = events.every(db, item_id)
        tried = {revision.id: probes.of(db, revision.id) for revision in revisions}
    chapters = []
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
        written = Entry(revision.created_at, revision.author.name, did[revision.author.source])
        differences = changes(before.content, revision.content)
        entries.sort(key=lambda entry: entry.at)
        chapters.append(Chapter(number, written, revision.content, differences, entries))
    return chapters


def _verdict(verdict: Given) -> Entry:
    did = PAST[verdict.decision] + " it blind" * verdict.blind
    chose = f"Chose “{verdict.choice}”" if verdict.choice else ""
    return Entry(verdict.created_at, verdict.person, did, f"{verdict.reason} {chose}".strip())


def _event(happened: Happened, verdict: Given | None, tried: Sequence[probes.Probe]) -> Entry:
    did, note = _EVENTS[happened.event], happened.note
    match happened.event:
        case Event.SETTLED | Event.REOPENED:
            did += f" the verdict of {verdict.person}" if verdict else " the imported verification"
        case Event.GROUNDED:
            did = "worked from the caption" if happened.by.source is Source.MODEL else did
            note = ""
        case Event.SPANNED:
            span = events.span_in(note)
            note = "{:.2f} to {:.2f} s".format(*span) if span else "none"
        case Event.FILTERED:
            note = "; ".join(f"{p.handicap}: {p.finding}" for p in tried if p.easy)
    return Entry(happened.created_at, happened.by.name, did, note)
