"""What every screen has: a title bar, a message line, keys, and polling of the database."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.screen import Screen

from cfgtui.engine.annotation.video_claim import VideoClaim
from cfgtui.engine.services.guidelines import guidelines_news, read_guidelines
from cfgtui.engine.services.polling import database_version, results_version
from cfgtui.engine.services.status import EngineStatus, engine_status
from cfgtui.store.errors import UserError
from cfgtui.tui.app_context import AppContext
from cfgtui.tui.keys import DEFAULT_KEYS, bind, key_label
from cfgtui.tui.reports.help import help_page
from cfgtui.tui.reports.jobs import activity_label
from cfgtui.tui.screens.menu import Entries
from cfgtui.tui.screens.page import PageScreen
from cfgtui.tui.terminal.canvas_app import HasPicture
from cfgtui.tui.widgets.bars import KeyLine, MessageLine, TitleBar, active_keys
from cfgtui.tui.widgets.panel import Panel

_POLL_SECONDS = 0.3
_REPORT_POLL_SECONDS = 0.1
_ENGINE_POLL_SECONDS = 3  # An engine can die without a commit that would announce it.
_GUIDELINES_POLL_SECONDS = 3


class BaseScreen(Screen[None], HasPicture):
    """The base of the app's screens, which keeps them up to date as the project changes.

    A subclass lays out its widgets in `compose_body`, fills them in `start`, and refreshes them in
    `reload` and `reload_reports`.
    """

    AUTO_FOCUS = ""
    VERTICAL_BREAKPOINTS = [(0, "short"), (30, "tall")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("app.help", "help", "help"),
        bind("app.quit", "app.quit", "quit"),
        bind("app.guidelines", "guidelines"),
        bind("app.back", "back"),
        bind("app.down", "scroll_text(1)"),
        bind("app.up", "scroll_text(-1)"),
    ]
    DESCRIPTION: ClassVar[str] = ""
    """The description that the screen's help shows above the keys."""
    HAS_REPORTS: ClassVar[bool] = False
    """Whether to poll for changed results, and call `reload_reports`."""

    def __init__(self, app_context: AppContext) -> None:
        super().__init__()
        self.app_context = app_context
        self.title_bar = TitleBar()
        self.message = MessageLine()
        self.video_claim: VideoClaim | None = None
        self._last_versions: dict[str, object] = {}

    def compose(self) -> ComposeResult:
        """Put the body between the title bar and the two bottom lines."""
        yield self.title_bar
        yield from self.compose_body()
        yield self.message
        yield KeyLine()

    def compose_body(self) -> ComposeResult:
        """Yield the screen's own widgets."""
        yield from ()

    async def replace(self, current: Screen[object] | Screen[None]) -> None:
        """Show this screen in place of the current one."""
        await current.app.switch_screen(self)
        await self.begin()

    async def begin(self) -> None:
        """Fill the screen and start polling. Call it once it is mounted, before it gets a key."""
        self.title_bar.set(person=self.app_context.person.name)
        await self.app_context.switch_claim(self.video_claim)
        await self.start()
        self.run_worker(self.poll_forever(self._poll))
        if self.HAS_REPORTS:
            self.run_worker(self.poll_forever(self._poll_reports, _REPORT_POLL_SECONDS))

    async def start(self) -> None:
        """Load and show the screen's first contents."""

    async def reload(self) -> None:
        """Refresh whatever is quick to read. It is called after any commit to the database."""

    async def reload_reports(self) -> None:
        """Recompute the slow reports. It is called when results may have changed."""

    def show_engine(self, status: EngineStatus) -> None:
        """Show in the title bar what the engine is doing."""
        self.title_bar.set(engine=f"engine: {activity_label(status)}")

    async def action_help(self) -> None:
        """Open a page that describes this screen and lists its keys, and those of forms."""
        form_keys = [key_id for key_id in DEFAULT_KEYS if key_id.startswith("form.")]
        page = PageScreen("Help")
        page.panel.show(help_page(self.DESCRIPTION, [*active_keys(self), *form_keys]))
        await self.app.push_screen(page)

    def palette_entries(self) -> Entries:
        """Return what the palette offers here besides the screen's keys."""
        return {}

    def make_room(self, form_width: int | None) -> None:
        """Move aside for a form of this width, or with None, take the room back."""

    def task_in_view(self) -> str | None:
        """Return the task of the question on screen, if there is one."""
        return None

    async def action_guidelines(self) -> None:
        """Open a page with the project's guidelines and the definitions of its tasks."""
        from cfgtui.tui.reports.guidelines import guidelines_page  # Markdown is slow to import.

        context = self.app_context
        guidelines = await context.run_action(read_guidelines, context.project, context.person)
        self.title_bar.set(notice="")
        page = PageScreen("Guidelines")
        page.panel.show(guidelines_page(guidelines, self.task_in_view()))
        await self.app.push_screen(page)

    async def action_back(self) -> None:
        """Return to the workspace."""
        await self.run_action("app.dashboard")

    def action_scroll_text(self, step: int) -> None:
        """Scroll the selected panel down for a step of 1, or up for -1."""
        for panel in self.query(Panel).filter(".selected"):
            panel.scroll_lines(2 * step)

    async def poll_forever(
        self, poll: Callable[[], Awaitable[None]], seconds: float = _POLL_SECONDS
    ) -> None:
        """Call `poll` at this interval until the screen closes, and show any `UserError`."""
        while True:
            try:
                await poll()
            except UserError as error:
                self.message.show_error(str(error))
            await asyncio.sleep(seconds)

    async def _poll(self) -> None:
        project = self.app_context.project
        version = await self.app_context.run_action(database_version, project)
        if self._has_changed("database", version):
            await self.reload()
        if self._has_changed("engine", (version, time.monotonic() // _ENGINE_POLL_SECONDS)):
            self.show_engine(await self.app_context.run_action(engine_status, project))
        if self._has_changed("guidelines", time.monotonic() // _GUIDELINES_POLL_SECONDS):
            person = self.app_context.person
            news = await self.app_context.run_action(guidelines_news, project, person)
            self.title_bar.set(notice=news and f"{news} Press {key_label('app.guidelines')}.")

    async def _poll_reports(self) -> None:
        """Reload the reports if the results, or the runs chosen for comparison, have changed."""
        project = self.app_context.project
        comparison = self.app_context.comparison_request
        # The database's version is the cheaper to read, so it is checked first.
        version = await self.app_context.run_report(database_version, project)
        if not self._has_changed("database, for reports", (version, comparison)):
            return
        results = await self.app_context.run_report(results_version, project)
        if self._has_changed("results", (results, comparison)):
            await self.reload_reports()

    def _has_changed(self, name: str, version: object) -> bool:
        """Remember `version` under this name, and return whether it differs from the last one."""
        previous = self._last_versions.get(name)
        self._last_versions[name] = version
        return version != previous
