"""The part of the screen that shows a picture. It is written directly, and not by Textual."""

import asyncio
import os
from collections.abc import Callable
from dataclasses import replace

from PIL import Image, ImageOps
from textual.geometry import Region

from cfgtui.tui.terminal import flow_control, kitty, sixel
from cfgtui.tui.terminal.capabilities import RENDERERS, Capabilities, chosen_renderer
from cfgtui.tui.terminal.flow_control import FlowControl, stated_rate
from cfgtui.tui.terminal.renderer import Size, move_to
from cfgtui.tui.terminal.tmux import ask_tmux


class Canvas:
    def __init__(self, write: Callable[[str], None]) -> None:
        self._write = write
        self._chosen = chosen_renderer()
        self._capabilities = Capabilities(ask_tmux())
        self._blank = ""
        self._box: Region | None = None
        self.link = FlowControl(stated_rate())
        self.renderer = self._capabilities.renderer(self._chosen)
        self.region: Region | None = None
        self.epoch = 0
        """Changes whenever the picture has been wiped, and must be drawn again."""
        self.on_change: Callable[[], None] = lambda: None

    @property
    def in_tmux(self) -> bool:
        return self._capabilities.tmux is not None

    def ask_the_terminal(self) -> None:
        self._write(flow_control.REQUEST + self._capabilities.queries)
        self.link.sent(0, moving=False)

    def hear(self, reply: str) -> None:
        if reply == flow_control.REPLY:
            self.link.replied()
            self.on_change()
        elif (known := self._capabilities.hearing(reply)) != self._capabilities:
            self._capabilities = known
            self._start_afresh()

    def look_again(self) -> None:
        """After a resize or a return, the picture may be gone, and a pane may have moved."""
        self.region = None  # which could now lie in another pane
        if self.in_tmux:
            self._capabilities = replace(self._capabilities, tmux=ask_tmux())
        self._start_afresh()

    def next_renderer(self) -> str:
        at = RENDERERS.index(self._chosen or self.renderer.name)
        self._chosen = RENDERERS[(at + 1) % len(RENDERERS)]
        self._start_afresh()
        if self.renderer.name != self._chosen:
            return f"tmux lets {self._chosen} through only with `set -g allow-passthrough on`."
        return f"Drawing with {self._chosen}, if the terminal can. CFGTUI_RENDERER keeps a choice."

    def place(self, region: Region | None, blank: str = "") -> None:
        """`blank` sets the colour of the cells around the picture."""
        if (region, blank) != (self.region, self._blank):
            self.region, self._blank = region, blank
            self.wipe()

    def wipe(self) -> None:
        self._send(self._wiping())
        self.epoch += 1
        self.on_change()

    def pixels_for(self, size: Size) -> int:
        """How many pixels across a picture of that shape can show."""
        return self._fit(size, 1).width * self.renderer.cell[0] if self.region else 0

    async def show(self, picture: Image.Image, *, exact: bool) -> bool:
        """Say whether it was drawn, which it is not if the canvas changed meanwhile."""
        epoch, renderer = self.epoch, self.renderer
        scale = 1 if exact else self.link.scale
        box = self._fit(picture.size, 1 if renderer.stretches else scale)
        before = self._wiping() if self._box not in (None, box) else ""
        self._box = box

        def draw() -> str:
            shown = ImageOps.grayscale(picture) if os.environ.get("NO_COLOR") else picture
            if renderer.stretches and scale < 1:
                width = min(shown.width, box.width * renderer.cell[0]) * scale
                shown = ImageOps.scale(shown, width / shown.width, Image.Resampling.BILINEAR)
            return renderer.draw(shown, box, exact=exact)

        codes = before + await asyncio.to_thread(draw)
        if epoch != self.epoch:
            self.wipe()  # as the renderer believes this picture to be on screen
            return False
        self._send(codes + flow_control.REQUEST)
        self.link.sent(len(codes.encode()), moving=not exact)
        return True

    def _start_afresh(self) -> None:
        self._send(self._wiping())
        self.renderer = self._capabilities.renderer(self._chosen)
        self.wipe()

    def _wiping(self) -> str:
        codes, self._box = self.renderer.erase(), None
        if region := self.region:
            rows = "".join(move_to(region.x, y) + " " * region.width for y in region.line_range)
            tmux = self._capabilities.tmux
            if tmux and tmux.passes_through and self.renderer.name == "sixel":
                # tmux knows nothing of the picture, and would not write blanks over blanks.
                blanks = [f"{self._blank}\x1b[{region.width}X\x1b[B"] * region.height
                codes += tmux.at(region.x, region.y, blanks)
            codes += self._blank + rows
        return codes

    def _fit(self, size: Size, scale: float) -> Region:
        """The most cells that keep the picture's proportions, in the middle of the region."""
        assert self.region
        room, (across, down) = self.region, self._capabilities.cell
        width, height = room.width * across, min(room.height, kitty.MOST_ROWS) * down
        if self.renderer.name == "sixel":
            width, height = (min(each, sixel.LARGEST - down) for each in (width, height))
        zoom = scale * min(width / size[0], height / size[1])
        columns = max(1, round(size[0] * zoom / across))
        rows = max(1, round(size[1] * zoom / down))
        x, y = room.x + (room.width - columns) // 2, room.y + (room.height - rows) // 2
        return Region(x, y, columns, rows)

    def _send(self, codes: str) -> None:
        if codes:
            self._write(f"\x1b7{codes}\x1b8\x1b[0m")

    def share_at(self, x: int, y: int) -> tuple[float, float] | None:
        """Where a cell of the screen lies in the picture, from 0 to 1 each way."""
        if (box := self._box) is None or not box.contains(x, y):
            return None
        return (x - box.x + 0.5) / box.width, (y - box.y + 0.5) / box.height
