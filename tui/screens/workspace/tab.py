"""What all the workspace's tabs share: the bar of tabs, and the keys that start any work."""

import sys
from functools import partial
from typing import ClassVar

from textual.binding import BindingType

from cfgtui.engine.annotation.human_baseline import DEFAULT_BASELINE_RUN, HumanBaseline
from cfgtui.engine.services import engine_control
from cfgtui.tui.app_context import AppContext, Tab, TableState
from cfgtui.tui.formatting import plain_text
from cfgtui.tui.keys import bind, key_label
from cfgtui.tui.screens import request_forms
from cfgtui.tui.screens.annotate import AnnotateScreen, DisputesScreen, VerifyScreen
from cfgtui.tui.screens.commands import open_command
from cfgtui.tui.screens.comparison import ComparisonScreen
from cfgtui.tui.screens.human_baseline import HumanBaselineScreen
from cfgtui.tui.screens.menu import Entries, open_menu
from cfgtui.tui.screens.page import PageScreen
from cfgtui.tui.screens.review import ReviewScreen
from cfgtui.tui.screens.tools import ToolsScreen
from cfgtui.tui.widgets.bars import TabBar

LOG_LINES = 500
_NAME_WIDTH = 18


class TabScreen(ComparisonScreen):
    """One tab of the workspace."""

    TAB: ClassVar[Tab]
    NEW_COMMANDS: ClassVar[tuple[str, ...]] = ()
    """The commands that add to what this tab shows."""
    CSS_PATH = "workspace.tcss"
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (110, "wide")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        *(bind(f"tab.{tab.name.lower()}", f"app.tab({tab.value})") for tab in Tab),
        bind("tab.next", "turn(1)"),
        bind("tab.previous", "turn(-1)"),
        bind("dashboard.new", "new", "new"),
        bind("dashboard.command", "command", "command"),
        bind("dashboard.changes", "changes"),
        *(
            bind(f"dashboard.{action}", action)
            for action in (
                *("annotate", "verify", "disputes", "suspects", "review", "take", "clips", "tools"),
                *("draft", "run", "judge", "pair", "report", "export"),
                *("start", "stop", "pause", "cancel", "logs"),
            )
        ),
    ]

    def __init__(self, app_context: AppContext) -> None:
        super().__init__(app_context)
        app_context.tab = self.TAB
        labels = [(key_label(f"tab.{tab.name.lower()}"), tab.name.capitalize()) for tab in Tab]
        self.title_bar = TabBar(labels, list(Tab).index(self.TAB))
        self.title_bar.set(name=app_context.project.folder.name)

    def command_entries(self, names: tuple[str, ...] = ()) -> Entries:
        """Return a menu's entries for these commands, or for all."""
        commands = self.app_context.commands
        return {
            f"{name:{_NAME_WIDTH}}{commands[name].summary}": partial(open_command, self, name)
            for name in names or commands
        }

    def palette_entries(self) -> Entries:
        """Offer every command in the palette too."""
        return self.command_entries()

    async def open_items(self, search: str) -> None:
        """Open the Items tab on a search."""
        self.app_context.table_states["Items"] = TableState(search)
        await self.run_action(f"app.tab({Tab.ITEMS.value})")

    def on_tab_bar_clicked(self, event: TabBar.Clicked) -> None:
        """Open the tab that was clicked."""
        self.app.call_later(self.app.run_action, f"tab({list(Tab)[event.index].value})")

    async def action_turn(self, step: int) -> None:
        """Open the next (1) or previous (-1) tab."""
        tabs = list(Tab)
        await self.run_action(f"app.tab({tabs[(tabs.index(self.TAB) + step) % len(tabs)].value})")

    async def action_new(self) -> None:
        """Offer the commands that add to this tab."""
        await open_menu(self, "Add or start", self.command_entries(self.NEW_COMMANDS))

    async def action_command(self) -> None:
        """Offer every command."""
        await open_menu(self, "Run a command", self.command_entries())

    async def action_changes(self) -> None:
        """List the imports and bulk changes, to look at or undo."""
        from cfgtui.tui.screens.workspace.changes import ChangesScreen  # It is a tab's subclass.

        await ChangesScreen(self.app_context).replace(self)

    async def action_annotate(self) -> None:
        """Open the annotation queue."""
        await AnnotateScreen(self.app_context).replace(self)

    async def action_verify(self) -> None:
        """Open the verification queue."""
        await VerifyScreen(self.app_context).replace(self)

    async def action_disputes(self) -> None:
        """Open the queue of disputed items."""
        await DisputesScreen(self.app_context).replace(self)

    async def action_suspects(self) -> None:
        """Open the queue of suspect questions."""
        from cfgtui.tui.screens.suspects import SuspectsScreen  # It loads polars.

        await SuspectsScreen(self.app_context).replace(self)

    async def action_clips(self, video_name: str | None = None) -> None:
        """Open the screen on which recordings are cut."""
        from cfgtui.engine.services.clips import list_recordings  # It loads the table readers.
        from cfgtui.tui.screens.clips import ClipsScreen

        context = self.app_context
        recordings, first = await context.run_action(list_recordings, context.project, video_name)
        await ClipsScreen(context, recordings, first).replace(self)

    async def action_take(self) -> None:
        """Let the user answer the benchmark, as the human baseline."""
        project = self.app_context.project
        person = self.app_context.person
        baseline = await self.app_context.run_action(
            partial(HumanBaseline, project, person, DEFAULT_BASELINE_RUN, verified=False)
        )
        await HumanBaselineScreen(self.app_context, baseline).replace(self)

    async def action_tools(self) -> None:
        """Open the list of an agent's tools."""
        await ToolsScreen(self.app_context).replace(self)

    async def action_draft(self) -> None:
        """Open the form that has a model draft items for the whole project."""
        await request_forms.open_draft_form(self, None)

    async def action_review(self) -> None:
        """Review the two audited runs' answers side by side."""
        await ReviewScreen(self.app_context, await self.current_request()).replace(self)

    async def action_run(self) -> None:
        """Open the form that starts a run."""
        await request_forms.open_run_form(self)

    async def action_judge(self) -> None:
        """Open the form that has a model judge a run."""
        await request_forms.open_judge_form(self)

    async def action_export(self) -> None:
        """Open the form that exports the items."""
        await request_forms.open_export_form(self)

    async def action_start(self) -> None:
        """Start the engine on the user's waiting, paused and failed jobs."""
        project = self.app_context.project
        if await self.app_context.run_action(engine_control.continue_all, project):
            self.message.show_message("The engine is running.")
        else:
            self.message.show_message("No jobs of yours are waiting.")

    async def action_stop(self) -> None:
        """Ask the user's engine to stop, without waiting for it."""
        project = self.app_context.project
        if await self.app_context.run_action(engine_control.ask_to_stop, project):
            self.message.show_message("Asked the engine to stop.")
        else:
            self.message.show_message("Your engine is not running.")

    async def action_pause(self) -> None:
        """Pause the user's jobs."""
        project = self.app_context.project
        if await self.app_context.run_action(engine_control.pause, project):
            self.message.show_message(f"Paused. {key_label('dashboard.start')} goes on.")
        else:
            self.message.show_message("No job of yours is under way.")

    async def action_cancel(self) -> None:
        """Open the form that cancels the user's jobs."""
        await request_forms.open_cancel_form(self)

    async def action_logs(self) -> None:
        """Open the engine's log, scrolled to its end."""
        project = self.app_context.project
        lines = await self.app_context.run_action(engine_control.log_tail, project, LOG_LINES)
        page = PageScreen("The engine's log")
        page.panel.show(plain_text("\n".join(lines) or "Your engine has logged nothing yet."))
        await self.app.push_screen(page)
        page.call_after_refresh(page.panel.scroll_lines, sys.maxsize)

    async def action_back(self) -> None:
        """Do nothing, because there is no screen behind the workspace."""
