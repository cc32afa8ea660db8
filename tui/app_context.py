"""What all screens share: the project, the person, and the threads that do their work."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar, TypeVarTuple

from cfgtui.engine.annotation.video_claim import VideoClaim
from cfgtui.engine.video.cache import FrameCache
from cfgtui.store.authors import Author
from cfgtui.store.browsing.ordering import Sort
from cfgtui.store.folder.project import Project
from cfgtui.tui.command_lines import Command
from cfgtui.tui.viewers.open_viewers import OpenViewers
from cfgtui.tui.widgets.panel import Page

if TYPE_CHECKING:
    from cfgtui.engine.results.live import LiveResults
    from cfgtui.engine.review.comparison import ComparisonRequest

Args = TypeVarTuple("Args")
T = TypeVar("T")


class Tab(IntEnum):
    """The workspace's tabs. Each has the module and the screen of its name."""

    OVERVIEW = 1
    ITEMS = 2
    VIDEOS = 3
    RUNS = 4
    TEAM = 5
    JOBS = 6


@dataclass
class TableState:
    """Where a person was in a table, which is kept while they are on another screen."""

    search: str = ""
    sort: Sort = field(default_factory=Sort)
    cursor: int = 0
    top: int = 0
    selected: dict[Hashable, None] = field(default_factory=dict)
    """The keys of the selected rows, in the order of their selection."""


class AppContext:
    """One person at one project, for as long as the app is open.

    Actions, tables, reports, comparisons and statistics each have a thread. So the event loop never
    waits for the database, a key never waits for a report, and counts never wait for intervals.
    """

    def __init__(
        self,
        project: Project,
        person: Author,
        commands: Mapping[str, Command],
        notice: Callable[[], str] = str,
    ) -> None:
        self.commands = commands
        """The commands that the workspace offers, by name."""
        self.tab = Tab.OVERVIEW
        self.overview_pages: dict[str, Page] = {}
        """What the overview last showed, which it shows again while it counts anew."""
        self.table_states: defaultdict[str, TableState] = defaultdict(TableState)
        self.project = project
        self.person = person
        self.notice = notice
        """A message to show on the workspace."""
        self.comparison_request: ComparisonRequest | None = None
        """What the workspace and the review compare."""
        self.last_draft_model: dict[str, str] = {}
        """The model and base URL that were last used to draft, which prefill the drafting form."""
        self.viewers = OpenViewers()
        self.frame_cache = FrameCache.for_project(project)
        self._video_claim: VideoClaim | None = None
        self._actions = ThreadPoolExecutor(1, "actions")
        self._listings = ThreadPoolExecutor(1, "listings")
        self._reports = ThreadPoolExecutor(1, "reports")
        self._comparisons = ThreadPoolExecutor(1, "comparisons")
        self._statistics = ThreadPoolExecutor(1, "statistics")

    async def run_action(self, work: Callable[[*Args], T], *arguments: *Args) -> T:
        """Run quick work, in the order asked. Once asked, it is done even if the screen closes."""
        return await asyncio.shield(asyncio.wrap_future(self._actions.submit(work, *arguments)))

    async def run_listing(self, work: Callable[[*Args], T], *arguments: *Args) -> T:
        """Read the rows that a table is about to show."""
        return await asyncio.wrap_future(self._listings.submit(work, *arguments))

    async def run_report(self, work: Callable[[*Args], T], *arguments: *Args) -> T:
        """Run work that reads the project and may be slow."""
        return await asyncio.wrap_future(self._reports.submit(work, *arguments))

    async def run_comparison(self, work: Callable[[*Args], T], *arguments: *Args) -> T:
        """Run the counting of two runs' pairs, beside the reports."""
        return await asyncio.wrap_future(self._comparisons.submit(work, *arguments))

    async def run_statistics(self, work: Callable[[], T]) -> T:
        """Run resampling, which needs no database."""
        return await asyncio.wrap_future(self._statistics.submit(work))

    @cached_property
    def results(self) -> "LiveResults":
        """The cache of the compared runs' results, for use inside `run_comparison`."""
        # This loads polars, which annotators need not wait for.
        from cfgtui.engine.results.live import LiveResults

        return LiveResults(self.project)

    async def switch_claim(self, video_claim: VideoClaim | None) -> None:
        """Take over a new screen's claim, and release the video that the last screen held."""
        previous_claim = self._video_claim
        self._video_claim = video_claim
        if previous_claim:
            await self.run_action(previous_claim.release)

    def renew_claim(self) -> None:
        """Extend the claim on the video in view, without waiting for that."""
        if self._video_claim:
            self._actions.submit(self._video_claim.renew)

    def finish_and_release(self) -> None:
        """Finish the actions that were asked for, release the claim, and close the viewers."""
        video_claim = self._video_claim
        self._video_claim = None
        with suppress(RuntimeError):  # On a second call, the thread has ended already.
            if video_claim:
                self._actions.submit(video_claim.release)
            self._actions.submit(self.project.close_connection)
        self._actions.shutdown()
        self.viewers.close()

    def close(self) -> None:
        """Finish the actions, and end all threads without waiting for a report nobody will read."""
        self.finish_and_release()
        self.project.cancel_long_reads()
        for thread in (self._listings, self._reports, self._comparisons):
            thread.submit(self.project.close_connection)
            thread.shutdown()
        self._statistics.shutdown(wait=False, cancel_futures=True)
