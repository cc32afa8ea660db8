"""Textual's update of the screen, less the cells that the canvas owns."""

from collections.abc import Iterator

from rich.console import Console
from textual._compositor import ChopsUpdate, CompositorUpdate, LayoutUpdate
from textual.geometry import Region
from textual.strip import Strip

from cfgtui.tui.terminal.renderer import move_to


class MaskedUpdate(CompositorUpdate):
    """Writing over a picture would wipe it, and a form repaints the whole screen at every key."""

    def __init__(self, update: ChopsUpdate | LayoutUpdate, hole: Region) -> None:
        self._update = update
        self._hole = hole

    def render_segments(self, console: Console) -> str:
        hole, codes = self._hole, []
        for x, y, strip in self._pieces():
            end = x + strip.cell_length
            parts = [(x, end)]
            if hole.y <= y < hole.bottom:
                parts = [(x, min(end, hole.x)), (max(x, hole.right), end)]
            for left, right in parts:
                if left < right:
                    part = strip if (left, right) == (x, end) else strip.crop(left - x, right - x)
                    codes += [move_to(left, y), part.render(console)]
        return "".join(codes)

    def _pieces(self) -> Iterator[tuple[int, int, Strip]]:
        update = self._update
        if isinstance(update, LayoutUpdate):
            for y, strips in enumerate(update.strips, update.region.y):
                yield update.region.x, y, Strip.join(strips)
            return
        for y, left, right in update.spans:
            for end, (x, strip) in zip(update.chop_ends[y], update.chops[y].items(), strict=False):
                if strip is not None and x < right and end > left:
                    yield x, y, strip
