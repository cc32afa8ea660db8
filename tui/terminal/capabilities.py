"""Which renderer a terminal gets: by what it answers, and by $CFGTUI_RENDERER."""

import fcntl
import os
import re
import struct
import termios
from contextlib import suppress
from dataclasses import dataclass, replace

from cfgtui.store.errors import UserError
from cfgtui.tui.terminal import kitty
from cfgtui.tui.terminal.blocks import BlockRenderer
from cfgtui.tui.terminal.kitty import KittyRenderer
from cfgtui.tui.terminal.renderer import Renderer, Size
from cfgtui.tui.terminal.sixel import SixelRenderer
from cfgtui.tui.terminal.tmux import Tmux

RENDERERS = ("kitty", "sixel", "blocks")

_USUAL_CELL = (8, 16)
_MOST_COLOURS = 255


@dataclass(frozen=True)
class Capabilities:
    """What is known so far. Nothing waits for an answer, which may come late or never."""

    tmux: Tmux | None = None
    kitty: bool = False
    sixel: bool = False
    colours: int = _MOST_COLOURS
    told_cell: Size | None = None

    @property
    def queries(self) -> str:
        """For kitty graphics, the size of a cell, sixel's colours, and sixel itself."""
        return "\x1b[c" if self.tmux else f"{kitty.QUERY}\x1b[16t\x1b[?1;1;0S\x1b[c"

    @property
    def cell(self) -> Size:
        told = self.tmux.cell if self.tmux else self.told_cell
        return _cell_by_the_kernel() or told or _USUAL_CELL

    def hearing(self, reply: str) -> "Capabilities":
        if reply == kitty.SUPPORTED:
            return replace(self, kitty=True)
        if match := re.fullmatch(r"\x1b\[\?\d+((?:;\d*)*)c", reply):
            return replace(self, sixel="4" in match[1].split(";"))
        if match := re.fullmatch(r"\x1b\[6;([1-9]\d{0,2});([1-9]\d{0,2})t", reply):
            return replace(self, told_cell=(int(match[2]), int(match[1])))
        if match := re.fullmatch(r"\x1b\[\?1;0;(\d{1,9})S", reply):
            return replace(self, colours=min(max(2, int(match[1])), _MOST_COLOURS))
        return self

    def best(self) -> str:
        if tmux := self.tmux:
            speaks_kitty = any(name in tmux.terminal for name in ("kitty", "ghostty"))
            if speaks_kitty and tmux.passes_through and tmux.has_placeholders:
                return "kitty"
            return "sixel" if self.sixel and tmux.draws_sixel else "blocks"
        return "kitty" if self.kitty else "sixel" if self.sixel else "blocks"

    def renderer(self, chosen: str | None) -> Renderer:
        """A choice that tmux would swallow gives blocks, so that a picture always shows."""
        name, tmux = chosen or self.best(), self.tmux
        if name == "sixel" and (tmux is None or (self.sixel and tmux.draws_sixel)):
            return SixelRenderer(self.cell, self.colours, None)
        if name != "blocks" and (tmux is None or tmux.passes_through):
            return (
                KittyRenderer(self.cell, tmux)
                if name == "kitty"
                else SixelRenderer(self.cell, self.colours, tmux)
            )
        return BlockRenderer(true_colour=os.environ.get("COLORTERM") in ("truecolor", "24bit"))


def chosen_renderer() -> str | None:
    """None leaves it to detection."""
    name = os.environ.get("CFGTUI_RENDERER", "").strip().lower() or "auto"
    if name not in ("auto", *RENDERERS):
        raise UserError(f"CFGTUI_RENDERER is auto, {', '.join(RENDERERS)} or unset, not {name!r}.")
    return None if name == "auto" else name


def _cell_by_the_kernel() -> Size | None:
    with suppress(OSError, ZeroDivisionError):
        rows, columns, width, height = struct.unpack(
            "4H", fcntl.ioctl(0, termios.TIOCGWINSZ, bytes(8))
        )
        if width >= columns and height >= rows:
            return width // columns, height // rows
    return None
