"""Merge imported questions and captions into a project, leaving people's work alone."""

from dataclasses import dataclass, field

from cfgtui.store import events, items
from cfgtui.store.authors import Author
from cfgtui.store.content import Content
from cfgtui.store.database import Database
from cfgtui.store.events import Event
from cfgtui.store.items import Item, State


@dataclass
class ItemImport:
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    kept: list[str] = field(default_factory=list)
    """Items that differ from the file, and stay as they are because people worked on them."""
    missing_videos: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    columns: dict[str, dict[str, str]] = field(default_factory=dict)
    """For each file, the column that each field was read from."""


@dataclass(frozen=True)
class Merger:
    db: Database
    by: Author
    verified: bool
    report: ItemImport = field(default_factory=ItemImport)

    def added(self, item_id: int, content: Content) -> None:
        self.report.added += 1
        self._vouch(item_id, content)

    def merge(self, item: Item[Content], content: Content, name: str) -> None:
        if content == item.content:
            self.report.unchanged += 1
        elif items.touched_by_people(self.db, item.id):
            self.report.kept.append(name)
            return
        else:
            items.revise(self.db, item.id, content, self.by)
            self.report.updated += 1
        self._vouch(item.id, content)

    def _vouch(self, item_id: int, content: Content) -> None:
        if self.verified:
            item = items.get(self.db, item_id)
            if item.content == content and item.state in (State.DRAFT, State.AWAITING):
                events.record(self.db, item, Event.IMPORTED_VERIFIED, self.by)
