"""What every screen has: a title, a message line, keys, and an eye on the database."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.screen import Screen

from cfgtui.engine.status import EngineStatus, engine_status
from cfgtui.engine.workflow.hold import Hold
from cfgtui.store import results
from cfgtui.store.errors import UserError
from cfgtui.tui.keys import DEFAULTS, bind
from cfgtui.tui.reports.help import help_page
from cfgtui.tui.reports.jobs import activity
from cfgtui.tui.screens.page import PageScreen
from cfgtui.tui.seat import Seat
from cfgtui.tui.terminal.picturing import Pictured
from cfgtui.tui.widgets.bars import KeyLine, MessageLine, TitleBar, keys_in_force
from cfgtui.tui.widgets.panel import Panel

_POLL_SECONDS = 0.3
_ENGINE_SECONDS = 3  # an engine can die without any commit to notice


class BaseScreen(Screen[None], Pictured):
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

    def __init__(self, seat: Seat) -> None:
        super().__init__()
        self.seat = seat
        self.bar = TitleBar()
        self.message = MessageLine()
        self.hold: Hold | None = None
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
        self.bar.set(person=self.seat.person.name)
        await self.seat.take_up(self.hold)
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
        self.bar.set(engine=f"engine: {activity(status)}")

    async def action_help(self) -> None:
        in_forms = (id for id in DEFAULTS if id.startswith("form."))
        page = PageScreen("Help")
        page.panel.show(help_page(self.ABOUT, [*keys_in_force(self), *in_forms]))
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
                self.message.complain(str(error))
            await asyncio.sleep(seconds)

    async def _poll(self) -> None:
        version = await self.seat.do(self.seat.project.db.version)
        if self._is_new("commits", version):
            await self.reload()
        if self._is_new("engine", version, time.monotonic() // _ENGINE_SECONDS):
            self.show_engine(await self.seat.do(engine_status, self.seat.project))

    async def _poll_reports(self) -> None:
        db, choice = self.seat.project.db, self.seat.choice
        if self._is_new("commits for reports", await self.seat.compute(db.version), choice) and (
            self._is_new("reports", await self.seat.compute(results.version, db), choice)
        ):
            await self.reload_reports()

    def _is_new(self, name: str, *token: object) -> bool:
        before, self._tokens[name] = self._tokens.get(name), token
        return token != before
