"""An app that leaves part of its screen to a canvas."""

import asyncio
import time
from typing import Any

from rich.console import COLOR_SYSTEMS, RenderableType
from textual._compositor import ChopsUpdate, LayoutUpdate
from textual.color import Color
from textual.driver import Driver
from textual.geometry import Region
from textual.screen import Screen

from cfgtui.tui.terminal.canvas import Canvas
from cfgtui.tui.terminal.driver import ReplyFilteringDriver, TerminalReply
from cfgtui.tui.terminal.masked_update import MaskedUpdate
from cfgtui.tui.terminal.typeahead import TypeaheadApp

_LAST_REPLIES_SECONDS = 2


class HasPicture:
    """A screen on which a picture may show."""

    def picture_region(self) -> Region | None:
        """Where, while this screen is on top."""
        return None


class CanvasApp(TypeaheadApp):
    def __init__(self) -> None:
        super().__init__()
        self.canvas = Canvas(self._write)
        self._has_terminal = True
        self._blank = "\x1b[49m"

    def get_driver_class(self) -> type[Driver]:
        return ReplyFilteringDriver

    async def on_mount(self) -> None:
        self.canvas.ask_the_terminal()
        self.theme_changed_signal.subscribe(self, self._take_the_background, immediate=True)
        self._take_the_background(self.current_theme)
        self.app_suspend_signal.subscribe(self, self._give_up_terminal, immediate=True)
        self.app_resume_signal.subscribe(self, self._take_back_terminal, immediate=True)

    def on_terminal_reply(self, message: TerminalReply) -> None:
        self.canvas.hear(message.reply)

    def on_resize(self) -> None:
        self.canvas.look_again()
        self.screen.refresh()

    def on_app_focus(self) -> None:
        if self.canvas.in_tmux:  # which does not redraw what was passed through it
            self.on_resize()

    async def action_quit(self) -> None:
        """Replies that are still on their way would be typed at the shell's prompt."""
        self._give_up_terminal(self)
        deadline = time.monotonic() + _LAST_REPLIES_SECONDS
        while self.canvas.link.awaits_replies and time.monotonic() < deadline:
            await asyncio.sleep(0.02)
        self.exit()

    def exit(self, *arguments: Any, **options: Any) -> None:
        self._give_up_terminal(self)
        super().exit(*arguments, **options)

    def _display(self, screen: Screen[Any], renderable: RenderableType | None) -> None:
        if isinstance(renderable, ChopsUpdate | LayoutUpdate) and not self._batch_count:
            before = self.canvas.region
            hole = screen.picture_region() if isinstance(screen, HasPicture) else None
            hole = hole if self._has_terminal else None
            if before and hole != before:
                self.canvas.wipe()
                screen.refresh()  # for the cells that Textual gets back
            self.canvas.place(hole, self._blank)
            if hole:
                renderable = MaskedUpdate(renderable, hole)  # type: ignore[assignment]
        super()._display(screen, renderable)

    def _take_the_background(self, _: object) -> None:
        system = COLOR_SYSTEMS.get(self.console.color_system or "")
        if system and not self.no_color:
            colour = Color.parse(self.get_css_variables()["background"]).rich_color
            codes = colour.downgrade(system).get_ansi_codes(foreground=False)
            self._blank = f"\x1b[{';'.join(codes)}m"

    def _give_up_terminal(self, _: object) -> None:
        self.canvas.wipe()
        self.canvas.place(None)
        self._has_terminal = False

    def _take_back_terminal(self, _: object) -> None:
        self._has_terminal = True

    def _write(self, codes: str) -> None:
        if self._driver and self._has_terminal:
            self._driver.write(codes)
            self._driver.flush()
