"""Merge imported questions and captions into a project, leaving people's work alone."""

from dataclasses import dataclass, field

from cfgtui.engine.formats.readers.columns import Columns
from cfgtui.store.authors import Author
from cfgtui.store.database.connection import Database
from cfgtui.store.dataset import events, items
from cfgtui.store.dataset.content import Content
from cfgtui.store.dataset.events import EventKind
from cfgtui.store.dataset.items import Item, ItemState
from cfgtui.store.dataset.staged_questions import NewQuestion


@dataclass
class ImportReport:
    """What every import reports."""

    warnings: list[str] = field(default_factory=list)
    formats: dict[str, str] = field(default_factory=dict)
    columns: dict[str, dict[str, str]] = field(default_factory=dict)
    """For each file, the column that each field was read from."""
    tags: dict[str, list[str]] = field(default_factory=dict)
    """For each file, the other columns."""

    def note(self, columns: Columns) -> None:
        file = str(columns.table.path)
        self.formats[file], self.tags[file] = columns.format_name, columns.others
        self.columns[file] = columns.how_read()


@dataclass
class ItemImport(ImportReport):
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    kept: list[str] = field(default_factory=list)
    """Items that differ from the file, and stay as they are because people worked on them."""
    missing_videos: list[str] = field(default_factory=list)
    unmatched: list[str] = field(default_factory=list)
    """Keys that have a question and no answer, or an answer and no question."""
    first: list[NewQuestion] = field(default_factory=list)


@dataclass(frozen=True)
class ItemMerger:
    db: Database
    by: Author
    verified: bool
    report: ItemImport = field(default_factory=ItemImport)

    def added(self, item_id: int, content: Content) -> None:
        self.report.added += 1
        self._vouch(item_id, content)

    def merge(self, item: Item[Content], content: Content, name: str) -> None:
        # A balanced question has its options in another order than its revision.
        if content == item.content or content == items.revisions(self.db, item.id)[-1].content:
            self.report.unchanged += 1
            if item.state is ItemState.VERIFIED:
                return
            content = item.content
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
            if item.content == content and item.state in (ItemState.DRAFT, ItemState.AWAITING):
                events.record(self.db, item, EventKind.IMPORTED_VERIFIED, self.by)
