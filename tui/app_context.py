"""One person at one project, and the threads that keep the database out of the event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar, TypeVarTuple

from cfgtui.engine.annotation.video_claim import VideoClaim
from cfgtui.engine.video.cache import FrameCache
from cfgtui.store.authors import Author
from cfgtui.store.folder.project import Project
from cfgtui.tui.viewers.open_viewers import OpenViewers

if TYPE_CHECKING:
    from cfgtui.engine.results.tables import LiveResults
    from cfgtui.engine.review.comparison import ComparisonRequest

Args = TypeVarTuple("Args")
T = TypeVar("T")


class AppContext:
    def __init__(self, project: Project, person: Author, notice: str = "") -> None:
        self.project = project
        self.person = person
        self.notice = notice
        """What the dashboard says above all else."""
        self.comparison_request: ComparisonRequest | None = None
        """What the dashboard and the review compare."""
        self.last_draft_model: dict[str, str] = {}
        """The model that last drafted, which the form for drafting starts with."""
        self.viewers = OpenViewers()
        self.frames = FrameCache.for_project(project)
        self._video_claim: VideoClaim | None = None
        self._actions = ThreadPoolExecutor(1, "actions")
        self._reports = ThreadPoolExecutor(1, "reports")
        self._statistics = ThreadPoolExecutor(1, "statistics")

    async def run_action(self, work: Callable[[*Args], T], *arguments: *Args) -> T:
        """Run quick work, in the order asked. Once asked, it is done even if the screen closes."""
        return await asyncio.shield(asyncio.wrap_future(self._actions.submit(work, *arguments)))

    async def run_report(self, work: Callable[[*Args], T], *arguments: *Args) -> T:
        """Run a report, which may be slow and so never holds up a key."""
        return await asyncio.wrap_future(self._reports.submit(work, *arguments))

    async def run_statistics(self, work: Callable[[], T]) -> T:
        """Run statistics, which counts should not wait for."""
        return await asyncio.wrap_future(self._statistics.submit(work))

    @cached_property
    def results(self) -> "LiveResults":
        """For the reports' thread."""
        from cfgtui.engine.results.tables import LiveResults

        return LiveResults(self.project)

    async def switch_claim(self, video_claim: VideoClaim | None) -> None:
        """Free the last screen's video, as another screen begins."""
        before, self._video_claim = self._video_claim, video_claim
        if before:
            await self.run_action(before.release)

    def renew_claim(self) -> None:
        if self._video_claim:
            self._actions.submit(self._video_claim.renew)

    def leave(self) -> None:
        """Finish the actions that were asked for, free the claim, and close the viewers."""
        video_claim, self._video_claim = self._video_claim, None
        with suppress(RuntimeError):  # it has left already
            if video_claim:
                self._actions.submit(video_claim.release)
            self._actions.submit(self.project.db.close)
        self._actions.shutdown()
        self.viewers.close()

    def close(self) -> None:
        self.leave()
        self.project.db.cancel_batches()  # or quitting would wait for a report that nobody reads
        self._reports.submit(self.project.db.close)
        self._reports.shutdown()
        self._statistics.shutdown(wait=False, cancel_futures=True)
