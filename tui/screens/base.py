"""What every screen has: a title, a message line, keys, and an eye on the database."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.screen import Screen

from cfgtui.engine.annotation.video_claim import VideoClaim
from cfgtui.engine.services.status import EngineStatus, engine_status
from cfgtui.store.errors import UserError
from cfgtui.store.evaluation import results
from cfgtui.tui.app_context import AppContext
from cfgtui.tui.keys import DEFAULT_KEYS, bind
from cfgtui.tui.reports.help import help_page
from cfgtui.tui.reports.jobs import activity_label
from cfgtui.tui.screens.page import PageScreen
from cfgtui.tui.terminal.canvas_app import HasPicture
from cfgtui.tui.widgets.bars import KeyLine, MessageLine, TitleBar, active_keys
from cfgtui.tui.widgets.panel import Panel

_POLL_SECONDS = 0.3
_ENGINE_SECONDS = 3  # an engine can die without any commit to notice


class BaseScreen(Screen[None], HasPicture):
    AUTO_FOCUS = ""
    VERTICAL_BREAKPOINTS = [(0, "short"), (30, "tall")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("app.help", "help", "help"),
        bind("app.quit", "app.quit", "quit"),
        bind("app.back", "back"),
        bind("app.down", "scroll_text(1)"),
        bind("app.up", "scroll_text(-1)"),
    ]
    ABOUT: ClassVar[str] = ""
    """What the help says above the keys."""
    HAS_REPORTS: ClassVar[bool] = False

    def __init__(self, app_context: AppContext) -> None:
        super().__init__()
        self.app_context = app_context
        self.bar = TitleBar()
        self.message = MessageLine()
        self.video_claim: VideoClaim | None = None
        self._tokens: dict[str, object] = {}

    def compose(self) -> ComposeResult:
        yield self.bar
        yield from self.compose_body()
        yield self.message
        yield KeyLine()

    def compose_body(self) -> ComposeResult:
        yield from ()

    async def replace(self, current: Screen[object] | Screen[None]) -> None:
        await current.app.switch_screen(self)
        await self.begin()

    async def begin(self) -> None:
        """Runs once the screen is mounted, and before it gets any key."""
        self.bar.set(person=self.app_context.person.name)
        await self.app_context.switch_claim(self.video_claim)
        await self.start()
        self.run_worker(self.watch_with(self._poll))
        if self.HAS_REPORTS:
            self.run_worker(self.watch_with(self._poll_reports, _POLL_SECONDS / 3))

    async def start(self) -> None:
        """Show what there is to begin with."""

    async def reload(self) -> None:
        """Something was committed. Read what is quick to read."""

    async def reload_reports(self) -> None:
        """Results may have changed. Compute what is slow."""

    def show_engine(self, status: EngineStatus) -> None:
        self.bar.set(engine=f"engine: {activity_label(status)}")

    async def action_help(self) -> None:
        in_forms = (id for id in DEFAULT_KEYS if id.startswith("form."))
        page = PageScreen("Help")
        page.panel.show(help_page(self.ABOUT, [*active_keys(self), *in_forms]))
        await self.app.push_screen(page)

    async def action_back(self) -> None:
        await self.run_action("app.dashboard")

    def action_scroll_text(self, by: int) -> None:
        for panel in self.query(Panel).filter(".selected"):
            panel.scroll_lines(2 * by)

    async def watch_with(
        self, poll: Callable[[], Awaitable[None]], seconds: float = _POLL_SECONDS
    ) -> None:
        while True:
            try:
                await poll()
            except UserError as error:
                self.message.show_error(str(error))
            await asyncio.sleep(seconds)

    async def _poll(self) -> None:
        version = await self.app_context.run_action(self.app_context.project.db.version)
        if self._is_new("commits", version):
            await self.reload()
        if self._is_new("engine", version, time.monotonic() // _ENGINE_SECONDS):
            self.show_engine(
                await self.app_context.run_action(engine_status, self.app_context.project)
            )

    async def _poll_reports(self) -> None:
        db, choice = self.app_context.project.db, self.app_context.comparison_request
        if self._is_new(
            "commits for reports", await self.app_context.run_report(db.version), choice
        ) and (
            self._is_new("reports", await self.app_context.run_report(results.version, db), choice)
        ):
            await self.reload_reports()

    def _is_new(self, name: str, *token: object) -> bool:
        before, self._tokens[name] = self._tokens.get(name), token
        return token != before
