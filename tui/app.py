"""The Textual app: its first screen, its command palette, and how it shows a user's errors."""

import asyncio
import gc
import signal
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, ClassVar

from textual.actions import ActionParseResult
from textual.app import SystemCommand
from textual.binding import BindingType
from textual.dom import DOMNode
from textual.screen import Screen

from cfgtui.store.errors import UserError
from cfgtui.tui import keys, theme
from cfgtui.tui.app_context import AppContext
from cfgtui.tui.screens.base import BaseScreen
from cfgtui.tui.terminal.canvas_app import CanvasApp
from cfgtui.tui.widgets.bars import MessageLine, active_keys


class CfgApp(CanvasApp):
    """The cfgtui app. It opens on the screen that `make_first_screen` returns, or the dashboard."""

    TITLE = "cfgtui"
    CSS_PATH = "app.tcss"
    BINDINGS: ClassVar[list[BindingType]] = [
        keys.bind("app.palette", "command_palette", priority=True)
    ]

    def __init__(
        self,
        app_context: AppContext,
        make_first_screen: Callable[[AppContext], BaseScreen] | None = None,
    ) -> None:
        self._user_keymap = keys.load()
        super().__init__()
        self.app_context = app_context
        self._make_first_screen = make_first_screen or _make_dashboard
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

    def get_system_commands(self, screen: Screen[Any]) -> Iterator[SystemCommand]:
        """Yield the palette's commands: the actions of the screen's keys, and the theme."""
        for key_id, active in active_keys(screen).items():
            if key_id == "app.palette" or key_id.startswith("pick."):
                continue
            description = keys.DEFAULT_KEYS[key_id].description
            yield SystemCommand(
                title=description[0].upper() + description[1:],
                help=keys.key_label(key_id, all_keys=True),
                callback=partial(self.run_action, active.binding.action, active.node),
            )
        yield SystemCommand("Theme", "Choose a light or a dark one", self.action_change_theme)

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
        """Replace the current screen with the dashboard."""
        await _make_dashboard(self.app_context).replace(self.screen)


def _make_dashboard(app_context: AppContext) -> BaseScreen:
    # This import is late because the dashboard loads polars, which annotators need not wait for.
    from cfgtui.tui.screens.dashboard import DashboardScreen

    return DashboardScreen(app_context)
