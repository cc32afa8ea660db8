"""Keep Textual's screen updates off the cells that the canvas owns."""

from collections.abc import Iterator

from rich.console import Console
from textual._compositor import ChopsUpdate, CompositorUpdate, LayoutUpdate
from textual.geometry import Region
from textual.strip import Strip

from cfgtui.tui.terminal.escapes import move_to


class MaskedUpdate(CompositorUpdate):
    """A screen update with one region left out.

    Text that is written over a picture erases it, and a form repaints the whole screen at every
    key. Without the mask, the picture would have to be sent again each time.
    """

    def __init__(self, update: ChopsUpdate | LayoutUpdate, mask: Region) -> None:
        self._update = update
        self._mask = mask

    def render_segments(self, console: Console) -> str:
        """Return the codes that draw the parts of the update that lie outside the mask."""
        mask = self._mask
        codes = []
        for x, y, strip in self._strips():
            end = x + strip.cell_length
            spans = [(x, end)]
            if mask.y <= y < mask.bottom:
                spans = [(x, min(end, mask.x)), (max(x, mask.right), end)]
            for left, right in spans:
                if left < right:
                    part = strip if (left, right) == (x, end) else strip.crop(left - x, right - x)
                    codes += [move_to(left, y), part.render(console)]
        return "".join(codes)

    def _strips(self) -> Iterator[tuple[int, int, Strip]]:
        """Yield each run of text in the update, after the column and row at which it starts."""
        update = self._update
        if isinstance(update, LayoutUpdate):  # This kind repaints whole lines.
            for y, strips in enumerate(update.strips, update.region.y):
                yield update.region.x, y, Strip.join(strips)
            return
        # The other kind has lines cut into "chops", and repaints those that touch a changed span.
        for y, left, right in update.spans:
            for end, (x, strip) in zip(update.chop_ends[y], update.chops[y].items(), strict=False):
                if strip is not None and x < right and end > left:
                    yield x, y, strip
