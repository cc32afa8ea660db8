"""Choose a renderer, from the terminal's replies to queries and from $CFGTUI_RENDERER."""

import fcntl
import os
import re
import struct
import termios
from dataclasses import dataclass, replace

from cfgtui.store.errors import UserError
from cfgtui.tui.terminal import kitty
from cfgtui.tui.terminal.blocks import BlockRenderer
from cfgtui.tui.terminal.kitty import KittyRenderer
from cfgtui.tui.terminal.renderer import Renderer, Size
from cfgtui.tui.terminal.sixel import SixelRenderer
from cfgtui.tui.terminal.tmux import Tmux

RENDERERS = ("kitty", "sixel", "blocks")

_DEFAULT_CELL_SIZE = (8, 16)
_MIN_SIXEL_COLOURS = 2
_MAX_SIXEL_COLOURS = 255
_STDIN = 0

# "Primary device attributes": the reply lists the terminal's features by number.
_FEATURES_QUERY = "\x1b[c"
_FEATURES_REPLY = re.compile(r"\x1b\[\?\d+(?P<features>(?:;\d*)*)c")
_SIXEL_FEATURE = "4"
_CELL_SIZE_QUERY = "\x1b[16t"
_CELL_SIZE_REPLY = re.compile(r"\x1b\[6;(?P<height>[1-9]\d{0,2});(?P<width>[1-9]\d{0,2})t")
_SIXEL_COLOURS_QUERY = "\x1b[?1;1;0S"
_SIXEL_COLOURS_REPLY = re.compile(r"\x1b\[\?1;0;(?P<count>\d{1,9})S")


@dataclass(frozen=True)
class Capabilities:
    """What is known about the terminal so far.

    Nothing waits for the reply to a query, which may come late or never.
    """

    tmux: Tmux | None = None
    has_kitty: bool = False
    has_sixel: bool = False
    sixel_colours: int = _MAX_SIXEL_COLOURS
    reported_cell_size: Size | None = None

    @property
    def queries(self) -> str:
        """The escape sequences that ask the terminal for its capabilities."""
        if self.tmux:
            return _FEATURES_QUERY  # `ask_tmux` supplies the rest.
        return kitty.QUERY + _CELL_SIZE_QUERY + _SIXEL_COLOURS_QUERY + _FEATURES_QUERY

    @property
    def cell_size(self) -> Size:
        """The size of a character cell in pixels, or a typical size if it is not known."""
        reported = self.tmux.cell_size if self.tmux else self.reported_cell_size
        return _cell_size_from_kernel() or reported or _DEFAULT_CELL_SIZE

    def with_reply(self, reply: str) -> "Capabilities":
        """Return these capabilities updated by a reply. An unknown reply changes nothing."""
        if reply == kitty.SUPPORTED_REPLY:
            return replace(self, has_kitty=True)
        if match := _FEATURES_REPLY.fullmatch(reply):
            return replace(self, has_sixel=_SIXEL_FEATURE in match["features"].split(";"))
        if match := _CELL_SIZE_REPLY.fullmatch(reply):
            return replace(self, reported_cell_size=(int(match["width"]), int(match["height"])))
        if match := _SIXEL_COLOURS_REPLY.fullmatch(reply):
            count = min(max(_MIN_SIXEL_COLOURS, int(match["count"])), _MAX_SIXEL_COLOURS)
            return replace(self, sixel_colours=count)
        return self

    def make_renderer(self, choice: str | None) -> Renderer:
        """Return the renderer of that name, or for None, the best one that is known to work.

        A choice that tmux would block gives blocks instead, so that a picture always shows.
        """
        name = choice or self._best_renderer_name()
        if name == "sixel" and self._tmux_draws_sixel():
            return SixelRenderer(self.cell_size, self.sixel_colours, tmux=None)
        if self.tmux is None or self.tmux.passes_through:
            if name == "kitty":
                return KittyRenderer(self.cell_size, self.tmux)
            if name == "sixel":
                return SixelRenderer(self.cell_size, self.sixel_colours, self.tmux)
        return BlockRenderer(true_colour=os.environ.get("COLORTERM") in ("truecolor", "24bit"))

    def _best_renderer_name(self) -> str:
        tmux = self.tmux
        if tmux:
            has_kitty = "kitty" in tmux.terminal_names or "ghostty" in tmux.terminal_names
            if has_kitty and tmux.passes_through and tmux.has_placeholders:
                return "kitty"
            return "sixel" if self._tmux_draws_sixel() else "blocks"
        if self.has_kitty:
            return "kitty"
        return "sixel" if self.has_sixel else "blocks"

    def _tmux_draws_sixel(self) -> bool:
        """Return whether tmux itself understands sixel, and the terminal outside it does too."""
        return self.tmux is not None and self.has_sixel and self.tmux.terminal_has_sixel


def configured_renderer() -> str | None:
    """Return the renderer that $CFGTUI_RENDERER names, or None to detect one."""
    name = os.environ.get("CFGTUI_RENDERER", "").strip().lower() or "auto"
    if name not in ("auto", *RENDERERS):
        raise UserError(f"CFGTUI_RENDERER is auto, {', '.join(RENDERERS)} or unset, not {name!r}.")
    return None if name == "auto" else name


def _cell_size_from_kernel() -> Size | None:
    """Divide the window's size in pixels by its size in cells, if the kernel knows both."""
    try:
        window_size = fcntl.ioctl(_STDIN, termios.TIOCGWINSZ, bytes(8))
    except OSError:
        return None
    rows, columns, width, height = struct.unpack("4H", window_size)
    if 0 < columns <= width and 0 < rows <= height:
        return width // columns, height // rows
    return None
