"""Merge imported questions and captions into a project, leaving people's work alone."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from cfgtui.engine.formats.readers.columns import Columns
from cfgtui.engine.formats.readers.rows import BadRow
from cfgtui.engine.video.matching import VideoNames
from cfgtui.store.authors import Author
from cfgtui.store.database.connection import Database
from cfgtui.store.dataset import events, items
from cfgtui.store.dataset.content import Content
from cfgtui.store.dataset.events import EventKind, Span
from cfgtui.store.dataset.items import Item, ItemState
from cfgtui.store.dataset.staged_questions import NewQuestion
from cfgtui.store.dataset.videos import Video

PREVIEW_ROWS = 3
"""How many rows a report holds in `first`, for a dry run to show."""


@dataclass
class ImportReport:
    """What every import reports: its warnings, and how it read each file."""

    warnings: list[str] = field(default_factory=list)
    formats: dict[str, str] = field(default_factory=dict)
    """For each file, the name of its format."""
    columns: dict[str, dict[str, str]] = field(default_factory=dict)
    """For each file, the column that each field was read from."""
    tags: dict[str, list[str]] = field(default_factory=dict)
    """For each file, the columns that hold no field."""
    sheets: dict[str, str] = field(default_factory=dict)
    """For each workbook, the sheet that was read."""
    encodings: dict[str, str] = field(default_factory=dict)
    """For each text file that is not UTF-8, its encoding."""
    skipped_rows: list[BadRow] = field(default_factory=list)
    """The bad rows that were left out, as `skip_bad_rows` asked."""
    notes: dict[str, list[str]] = field(default_factory=dict)
    """For each file, what else was assumed or left in reading it."""
    change: int | None = None
    """The id with which `undo` takes it back. It is None if nothing was changed."""

    def add_file(self, columns: Columns) -> None:
        """Record how a file was read."""
        path = str(columns.table.path)
        self.formats[path] = columns.format_name
        self.columns[path] = columns.describe_sources()
        self.tags[path] = columns.unmatched
        self.notes[path] = columns.notes
        self.warnings += columns.table.warnings
        self.warnings += [f"{path}: {warning}" for warning in columns.warnings]
        for table in (columns.table, *columns.table.joined):
            if table.sheet is not None:
                self.sheets[str(table.path)] = table.sheet
            if table.encoding:
                self.encodings[str(table.path)] = table.encoding


@dataclass
class ItemImport(ImportReport):
    """What an import of questions or captions did."""

    added: int = 0
    updated: int = 0
    unchanged: int = 0
    kept: list[str] = field(default_factory=list)
    """Items that differ from the file, and stay as they are because people worked on them."""
    missing_videos: list[str] = field(default_factory=list)
    """The names of the videos that have no file yet."""
    unmatched: list[str] = field(default_factory=list)
    """Keys that have a question and no answer, or an answer and no question."""
    first: list[NewQuestion] = field(default_factory=list)
    """The first few questions, as they were read."""
    gained_verification: int = 0
    """How many items are verified now and were not before, including the new ones."""
    lost_verification: int = 0
    """How many items were verified and no longer are. A new caption can cost its questions that."""

    def add_videos(self, video_names: VideoNames, named_videos: Iterable[Video]) -> None:
        """Record which videos have no file yet, and what was assumed in matching their names."""
        distinct = set(named_videos)
        self.missing_videos = sorted(video.name for video in distinct if video.path is None)
        if archived := sorted(video.name for video in distinct if video.archived):
            self.warnings.append(
                f"Videos that are archived: {len(archived):,}, such as {archived[0]}. Their "
                "questions are archived too, and their captions are not imported."
            )
        self.warnings += video_names.warnings()


@dataclass(frozen=True)
class ItemMerger:
    """Applies imported content to a project's items, and counts the outcomes in `report`."""

    db: Database
    author: Author
    verified: bool
    """Whether to take the imported items as verified elsewhere."""
    report: ItemImport = field(default_factory=ItemImport)

    @contextmanager
    def counting_verification(self) -> Iterator[None]:
        """Count the items that gain or lose verification in the block, inside a transaction."""
        before = items.verified_ids(self.db)
        yield
        after = items.verified_ids(self.db)
        self.report.gained_verification = len(after - before)
        self.report.lost_verification = len(before - after)

    def record_added(self, item_id: int, content: Content) -> None:
        """Count an item that the caller has just added, and mark it verified if that was asked."""
        self.report.added += 1
        self._verify_if_requested(item_id, content)

    def merge(
        self, item: Item[Content], content: Content, name: str, new_span: Span | None = None
    ) -> None:
        """Update an existing item unless people have worked on it. The report calls it `name`.

        `new_span` is a question's evidence, if that differs from what the project has.
        """
        # A balanced question has its options in another order than its latest revision.
        is_same = (
            content == item.content or content == items.revisions(self.db, item.id)[-1].content
        )
        if is_same and not new_span:
            self.report.unchanged += 1
        elif items.touched_by_people(self.db, item.id):
            self.report.kept.append(name)
        else:
            self.report.updated += 1
            if not is_same:
                items.revise(self.db, item.id, content, self.author)
                self._verify_if_requested(item.id, content)
            if new_span:
                events.set_span(self.db, items.get(self.db, item.id), new_span, self.author)
        if is_same and item.state is not ItemState.VERIFIED:
            self._verify_if_requested(item.id, item.content)

    def _verify_if_requested(self, item_id: int, content: Content) -> None:
        if not self.verified:
            return
        item = items.get(self.db, item_id)
        if item.content == content and item.state in (ItemState.DRAFT, ItemState.AWAITING):
            events.record(self.db, item, EventKind.IMPORTED_VERIFIED, self.author)
