"""The part of the screen that shows a picture. It is written directly, and not by Textual."""

import asyncio
import os
from collections.abc import Callable
from dataclasses import replace

from PIL import Image, ImageOps
from textual.geometry import Region

from cfgtui.tui.terminal import escapes, flow_control, kitty, sixel
from cfgtui.tui.terminal.blocks import BlockRenderer
from cfgtui.tui.terminal.capabilities import RENDERERS, Capabilities, configured_renderer
from cfgtui.tui.terminal.flow_control import FlowControl, configured_link_rate
from cfgtui.tui.terminal.renderer import Size
from cfgtui.tui.terminal.tmux import ask_tmux


class Canvas:
    """Draws pictures in a region of the screen, with the best renderer that the terminal has."""

    def __init__(self, write: Callable[[str], None]) -> None:
        self._write = write
        self._renderer_choice = configured_renderer()
        self._capabilities = Capabilities(ask_tmux())
        self._background_code = ""
        self._picture_box: Region | None = None
        """The cells of the region that the current picture covers."""
        self.flow_control = FlowControl(configured_link_rate())
        self.renderer = self._capabilities.make_renderer(self._renderer_choice)
        self.region: Region | None = None
        self.clear_count = 0
        """How often the canvas has been cleared. When it grows, the picture must be drawn again."""
        self.on_change: Callable[[], None] = lambda: None
        """Called when the canvas has been cleared, or the link may have room for a picture."""

    @property
    def in_tmux(self) -> bool:
        """Whether the app runs inside tmux."""
        return self._capabilities.tmux is not None

    @property
    def advice(self) -> str | None:
        """How to get real pictures, if block characters are drawn and were not asked for."""
        is_fallback = isinstance(self.renderer, BlockRenderer) and not self._renderer_choice
        return self._capabilities.advice if is_fallback else None

    def query_terminal(self) -> None:
        """Ask the terminal what it can draw, and time an empty round trip to it."""
        self._write(flow_control.STATUS_REQUEST + self._capabilities.queries)
        self.flow_control.record_sent(0, moving=False)

    def handle_reply(self, reply: str) -> None:
        """Take note of a reply, which either acknowledges a picture or names a capability."""
        if reply == flow_control.STATUS_REPLY:
            self.flow_control.record_reply()
            self.on_change()
            return
        capabilities = self._capabilities.with_reply(reply)
        if capabilities != self._capabilities:
            self._capabilities = capabilities
            self._replace_renderer()

    def reset(self) -> None:
        """Start again after a resize or a return to the window, when a pane may have moved."""
        self.region = None  # Clearing the old region could now write into another pane.
        if self.in_tmux:
            self._capabilities = replace(self._capabilities, tmux=ask_tmux())
        self._replace_renderer()

    def cycle_renderer(self) -> str:
        """Switch to the next renderer, and return a message about it for the user."""
        current = RENDERERS.index(self._renderer_choice or self.renderer.name)
        name = RENDERERS[(current + 1) % len(RENDERERS)]
        self._renderer_choice = name
        self._replace_renderer()
        if self.renderer.name != name:
            return f"tmux lets {name} through only with `set -g allow-passthrough on`."
        return f"Drawing with {name}, if the terminal can. CFGTUI_RENDERER keeps a choice."

    def set_region(self, region: Region | None, background_code: str = "") -> None:
        """Move the canvas, or hide it with None. `background_code` colours its empty cells."""
        if region != self.region or background_code != self._background_code:
            self.region = region
            self._background_code = background_code
            self.clear()

    def clear(self) -> None:
        """Remove the picture and blank the region."""
        self._send(self._erase_picture())
        self.clear_count += 1
        self.on_change()

    def display_width(self, size: Size) -> int:
        """Return how many pixels wide a picture with these proportions would be drawn."""
        if not self.region:
            return 0
        return self._fit_box(size, 1).width * self.renderer.cell_size[0]

    def fraction_at(self, x: int, y: int) -> tuple[float, float] | None:
        """Return where a screen cell lies in the picture, from 0 to 1 each way, if it does."""
        box = self._picture_box
        if box is None or not box.contains(x, y):
            return None
        return (x - box.x + 0.5) / box.width, (y - box.y + 0.5) / box.height

    async def show(self, picture: Image.Image, *, exact: bool) -> bool:
        """Draw a picture. Return False if the canvas was cleared before it could be sent.

        Unless `exact` is set, the picture shrinks as far as a slow link demands.
        """
        clear_count = self.clear_count
        renderer = self.renderer
        scale = 1 if exact else self.flow_control.scale
        # A terminal that upscales gets fewer pixels in the same box. Any other gets a smaller box.
        box = self._fit_box(picture.size, 1 if renderer.upscales else scale)
        codes = ""
        if self._picture_box not in (None, box):
            codes = self._erase_picture()
        self._picture_box = box

        def render() -> str:
            image = ImageOps.grayscale(picture) if os.environ.get("NO_COLOR") else picture
            if renderer.upscales and scale < 1:
                width = min(image.width, box.width * renderer.cell_size[0]) * scale
                image = ImageOps.scale(image, width / image.width, Image.Resampling.BILINEAR)
            return renderer.draw(image, box, exact=exact)

        codes += await asyncio.to_thread(render)
        if clear_count != self.clear_count:
            self.clear()  # Otherwise the renderer would believe that this picture is on screen.
            return False
        self._send(codes + flow_control.STATUS_REQUEST)
        self.flow_control.record_sent(len(codes.encode()), moving=not exact)
        return True

    def _replace_renderer(self) -> None:
        self._send(self._erase_picture())  # Only the old renderer can remove its own picture.
        self.renderer = self._capabilities.make_renderer(self._renderer_choice)
        self.clear()

    def _erase_picture(self) -> str:
        """Forget the current picture, and return the codes that blank the region."""
        codes = self.renderer.erase()
        self._picture_box = None
        region = self.region
        if not region:
            return codes
        tmux = self._capabilities.tmux
        if tmux and tmux.passes_through and self.renderer.name in ("sixel", "iterm2"):
            # tmux knows nothing of the picture, and would not write blanks over what it takes for
            # blanks. So the outer terminal is told directly.
            row = self._background_code + escapes.erase_cells(region.width) + escapes.CURSOR_DOWN
            codes += tmux.pass_through_at(region.x, region.y, [row] * region.height)
        spaces = " " * region.width
        rows = "".join(escapes.move_to(region.x, y) + spaces for y in region.line_range)
        return codes + self._background_code + rows

    def _fit_box(self, size: Size, scale: float) -> Region:
        """Return the largest centred box with the picture's proportions, shrunk by `scale`."""
        region = self.region
        assert region
        width, height = size
        cell_width, cell_height = self._capabilities.cell_size
        max_width = region.width * cell_width
        max_height = min(region.height, kitty.MAX_ROWS) * cell_height
        if self.renderer.name == "sixel":
            limit = sixel.MAX_SIDE_PIXELS - cell_height  # The box is rounded to whole cells below.
            max_width = min(max_width, limit)
            max_height = min(max_height, limit)
        zoom = scale * min(max_width / width, max_height / height)
        columns = max(1, round(width * zoom / cell_width))
        rows = max(1, round(height * zoom / cell_height))
        x = region.x + (region.width - columns) // 2
        y = region.y + (region.height - rows) // 2
        return Region(x, y, columns, rows)

    def _send(self, codes: str) -> None:
        """Write codes without disturbing Textual's cursor or colours."""
        if codes:
            self._write(
                f"{escapes.SAVE_CURSOR}{codes}{escapes.RESTORE_CURSOR}{escapes.RESET_STYLE}"
            )
