"""A Textual app that leaves part of its screen to a canvas."""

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
from cfgtui.tui.terminal.escapes import DEFAULT_BACKGROUND
from cfgtui.tui.terminal.masked_update import MaskedUpdate
from cfgtui.tui.terminal.typeahead import TypeaheadApp

_QUIT_TIMEOUT_SECONDS = 2
_QUIT_POLL_SECONDS = 0.02


class HasPicture:
    """A mixin for screens on which a picture may show."""

    def picture_region(self) -> Region | None:
        """Return the cells to leave to the canvas while this screen is on top, if any."""
        return None


class CanvasApp(TypeaheadApp):
    """Owns the canvas, gives it the terminal's replies, and keeps Textual from drawing over it."""

    def __init__(self) -> None:
        super().__init__()
        self.canvas = Canvas(self._write_to_terminal)
        self._has_terminal = True
        """False while another program has the terminal, and once the app is quitting."""
        self._background_code = DEFAULT_BACKGROUND

    def get_driver_class(self) -> type[Driver]:
        """Use the driver that separates the terminal's replies from keys."""
        return ReplyFilteringDriver

    async def on_mount(self) -> None:
        """Query the terminal, and subscribe to the signals that affect the canvas."""
        self.canvas.query_terminal()
        self.theme_changed_signal.subscribe(self, self._update_background_code, immediate=True)
        self._update_background_code()
        self.app_suspend_signal.subscribe(self, self._release_terminal, immediate=True)
        self.app_resume_signal.subscribe(self, self._reclaim_terminal, immediate=True)

    def on_terminal_reply(self, message: TerminalReply) -> None:
        """Forward a reply to the canvas."""
        self.canvas.handle_reply(message.reply)

    def on_resize(self) -> None:
        """Draw the picture again, since a resize may have removed it."""
        self.canvas.reset()
        self.screen.refresh()

    def on_app_focus(self) -> None:
        """Draw the picture again in tmux, which does not restore what it has passed through."""
        if self.canvas.in_tmux:
            self.on_resize()

    async def action_quit(self) -> None:
        """Quit once the outstanding replies are in, or they would be typed at the shell prompt."""
        self._release_terminal()
        deadline = time.monotonic() + _QUIT_TIMEOUT_SECONDS
        while self.canvas.flow_control.awaits_replies and time.monotonic() < deadline:
            await asyncio.sleep(_QUIT_POLL_SECONDS)
        self.exit()

    def exit(self, *args: Any, **kwargs: Any) -> None:
        """Remove the picture and exit."""
        self._release_terminal()
        super().exit(*args, **kwargs)

    def _display(self, screen: Screen[Any], renderable: RenderableType | None) -> None:
        """Mask the canvas out of each update. Textual sends all its drawing through this method."""
        if isinstance(renderable, ChopsUpdate | LayoutUpdate) and not self._batch_count:
            region = None
            if self._has_terminal and isinstance(screen, HasPicture):
                region = screen.picture_region()
            if self.canvas.region and self.canvas.region != region:
                self.canvas.clear()
                screen.refresh()  # Textual must paint the cells that it gets back.
            self.canvas.set_region(region, self._background_code)
            if region:
                renderable = MaskedUpdate(renderable, region)  # type: ignore[assignment]
        super()._display(screen, renderable)

    def _update_background_code(self, _signal: object = None) -> None:
        """Find the escape sequence for the theme's background colour."""
        colour_system = COLOR_SYSTEMS.get(self.console.color_system or "")
        if colour_system and not self.no_color:
            colour = Color.parse(self.get_css_variables()["background"]).rich_color
            parameters = colour.downgrade(colour_system).get_ansi_codes(foreground=False)
            self._background_code = f"\x1b[{';'.join(parameters)}m"

    def _release_terminal(self, _signal: object = None) -> None:
        self.canvas.clear()
        self.canvas.set_region(None)
        self._has_terminal = False

    def _reclaim_terminal(self, _signal: object) -> None:
        self._has_terminal = True

    def _write_to_terminal(self, codes: str) -> None:
        if self._driver and self._has_terminal:
            self._driver.write(codes)
            self._driver.flush()
