"""The app: which screen shows, the palette, and the one place where a user's error is told."""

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
    TITLE = "cfgtui"
    CSS_PATH = "app.tcss"
    BINDINGS: ClassVar[list[BindingType]] = [
        keys.bind("app.palette", "command_palette", priority=True)
    ]

    def __init__(
        self, app_context: AppContext, first: Callable[[AppContext], BaseScreen] | None = None
    ) -> None:
        self._chosen_keys = keys.load()
        super().__init__()
        self.app_context = app_context
        self._first = first or _dashboard
        self.ansi_theme_light = theme.LIGHT_COLOURS
        if (chosen := theme.load_theme()) and chosen in self.available_themes:
            self.theme = chosen

    async def on_mount(self) -> None:
        self.set_keymap(self._chosen_keys)
        if not self.is_headless:
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, self.exit)
        screen = self._first(self.app_context)
        await self.push_screen(screen)
        await screen.begin()
        gc.freeze()  # or a full collection would now and then walk every module, between two keys

    def watch_theme(self, name: str) -> None:
        if self.is_running:
            with suppress(OSError):  # it still holds for this sitting
                theme.save_theme(name)

    def after_keystroke(self) -> None:
        self.app_context.renew_claim()

    def get_system_commands(self, screen: Screen[Any]) -> Iterator[SystemCommand]:
        for id, active in active_keys(screen).items():
            if id != "app.palette" and not id.startswith("pick."):
                does = keys.DEFAULT_KEYS[id].does
                run = partial(self.run_action, active.binding.action, active.node)
                yield SystemCommand(does[0].upper() + does[1:], keys.key_label(id, every=True), run)
        yield SystemCommand("Theme", "Choose a light or a dark one", self.action_change_theme)

    async def run_action(
        self,
        action: "str | ActionParseResult",
        default_namespace: DOMNode | None = None,
        namespaces: Mapping[str, DOMNode] | None = None,
    ) -> bool:
        try:
            return await super().run_action(action, default_namespace, namespaces)
        except UserError as error:
            self.screen.query_one(MessageLine).show_error(str(error))
        except OSError as error:
            self.screen.query_one(MessageLine).show_error(f"{error.filename}: {error.strerror}.")
        return True

    async def action_dashboard(self) -> None:
        await _dashboard(self.app_context).replace(self.screen)


def _dashboard(app_context: AppContext) -> BaseScreen:
    # Its reports load polars, which annotators need not wait for.
    from cfgtui.tui.screens.dashboard import DashboardScreen

    return DashboardScreen(app_context)
