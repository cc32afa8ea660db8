"""The Textual app: its first screen, its command palette, and how it shows a user's errors."""

import asyncio
import gc
import signal
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import ClassVar

from textual.actions import ActionParseResult
from textual.binding import BindingType
from textual.dom import DOMNode

from cfgtui.store.errors import UserError
from cfgtui.tui import keys, theme
from cfgtui.tui.app_context import AppContext, Tab
from cfgtui.tui.screens.base import BaseScreen
from cfgtui.tui.screens.menu import MenuScreen, open_menu
from cfgtui.tui.terminal.canvas_app import CanvasApp
from cfgtui.tui.widgets.bars import MessageLine, active_keys


class CfgApp(CanvasApp):
    """The cfgtui app. It opens on the screen that `make_first_screen` returns, or the workspace."""

    TITLE = "cfgtui"
    ENABLE_COMMAND_PALETTE = False
    CSS_PATH = "app.tcss"
    BINDINGS: ClassVar[list[BindingType]] = [keys.bind("app.palette", "palette", priority=True)]

    def __init__(
        self,
        app_context: AppContext,
        make_first_screen: Callable[[AppContext], BaseScreen] | None = None,
    ) -> None:
        self._user_keymap = keys.load()
        super().__init__()
        self.app_context = app_context
        self._make_first_screen = make_first_screen or _make_tab
        self.ansi_theme_light = theme.LIGHT_COLOURS
        saved_theme = theme.load_theme()
        if saved_theme and saved_theme in self.available_themes:
            self.theme = saved_theme

    async def on_mount(self) -> None:
        """Apply the person's keys, and show the first screen."""
        self.set_keymap(self._user_keymap)
        if not self.is_headless:
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, self.exit)
        screen = self._make_first_screen(self.app_context)
        await self.push_screen(screen)
        await screen.begin()
        # Otherwise a full garbage collection would now and then walk every module, and delay a key.
        gc.freeze()

    def watch_theme(self, name: str) -> None:
        """Save a theme that the person has chosen."""
        if self.is_running:
            with suppress(OSError):  # The theme still applies until the app quits.
                theme.save_theme(name)

    def after_keystroke(self) -> None:
        """Renew the person's claim on their video, since they are still working."""
        self.app_context.renew_claim()

    async def action_palette(self) -> None:
        """Offer the screen's actions, the themes and, in the workspace, the commands."""
        screen = self.screen
        if isinstance(screen, MenuScreen):
            return
        entries: dict[str, Callable[[], Awaitable[object]]] = {}
        for key_id, active in active_keys(screen).items():
            if key_id != "app.palette" and not key_id.startswith("pick."):
                description = keys.DEFAULT_KEYS[key_id].description
                label = f"{description:50}{keys.key_label(key_id, all_keys=True)}"
                entries[label] = partial(self.run_action, active.binding.action, active.node)
        themes = {name: partial(self._use_theme, name) for name in self.available_themes}
        entries["theme: choose a light or a dark one"] = partial(open_menu, screen, "Theme", themes)
        if isinstance(screen, BaseScreen):
            entries |= screen.palette_entries()
        await open_menu(screen, "Do", entries)

    async def _use_theme(self, name: str) -> None:
        self.theme = name

    async def run_action(
        self,
        action: "str | ActionParseResult",
        default_namespace: DOMNode | None = None,
        namespaces: Mapping[str, DOMNode] | None = None,
    ) -> bool:
        """Run an action, and show an error that the user can fix in the message line.

        Every key's action passes through this method, so screens can simply raise UserError.
        """
        try:
            return await super().run_action(action, default_namespace, namespaces)
        except UserError as error:
            self.screen.query_one(MessageLine).show_error(str(error))
        except OSError as error:
            self.screen.query_one(MessageLine).show_error(f"{error.filename}: {error.strerror}.")
        return True

    async def action_dashboard(self) -> None:
        """Return to the workspace, on the tab that was last open."""
        await self.action_tab(self.app_context.tab)

    async def action_tab(self, number: int) -> None:
        """Replace the current screen with one of the workspace's tabs."""
        await _make_tab(self.app_context, Tab(number)).replace(self.screen)


def _make_tab(app_context: AppContext, tab: Tab = Tab.OVERVIEW) -> BaseScreen:
    # The tabs are imported late, because they load polars, which annotators need not wait for.
    module = import_module(f"cfgtui.tui.screens.workspace.{tab.name.lower()}")
    screen: BaseScreen = getattr(module, f"{tab.name.capitalize()}Screen")(app_context)
    return screen
