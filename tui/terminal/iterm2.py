"""Draw a picture as a JPEG, with iTerm2's protocol for inline images.

The protocol is described at https://iterm2.com/documentation-images.html.
"""

from base64 import b64encode
from io import BytesIO

from PIL import Image
from textual.geometry import Region

from cfgtui.tui.terminal.escapes import move_to
from cfgtui.tui.terminal.renderer import Size
from cfgtui.tui.terminal.tmux import Tmux

_MOVING_QUALITY = 60
_STILL_QUALITY = 90
_MAX_SIDE_PIXELS = 1400  # tmux and iTerm2 drop a sequence of more than a megabyte.


class ITerm2Renderer:
    """Sends each picture whole. The terminal scales it to its box of cells."""

    name = "iterm2"
    upscales = True

    def __init__(self, cell_size: Size, tmux: Tmux | None) -> None:
        """With `tmux`, pictures are passed through it to the terminal outside."""
        self.cell_size = cell_size
        self._tmux = tmux

    def draw(self, picture: Image.Image, box: Region, *, exact: bool) -> str:
        """Return the codes that show the picture in the box."""
        cell_width, cell_height = self.cell_size
        scaled = picture.convert("RGB")
        limit = (box.width * cell_width, box.height * cell_height)
        scaled.thumbnail((min(limit[0], _MAX_SIDE_PIXELS), min(limit[1], _MAX_SIDE_PIXELS)))
        jpeg = BytesIO()
        scaled.save(
            jpeg, "JPEG", quality=_STILL_QUALITY if exact else _MOVING_QUALITY, optimize=True
        )
        codes = (
            f"\x1b]1337;File=inline=1;size={jpeg.tell()};width={box.width};height={box.height};"
            f"preserveAspectRatio=0:{b64encode(jpeg.getvalue()).decode()}\x07"
        )
        if self._tmux:
            return self._tmux.pass_through_at(box.x, box.y, [codes])
        return move_to(box.x, box.y) + codes

    def erase(self) -> str:
        """Return no codes, since writing text over an inline image removes it."""
        return ""
