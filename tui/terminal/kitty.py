"""Draw a picture with the kitty graphics protocol."""

import base64
import io
import os

from PIL import Image
from textual.geometry import Region

from cfgtui.tui.terminal.renderer import Size, move_to
from cfgtui.tui.terminal.tmux import Tmux

QUERY = "\x1b_Gi=1,s=1,v=1,a=q,t=d,f=24;AAAA\x1b\\"
SUPPORTED = "\x1b_Gi=1;OK\x1b\\"

_CHUNK = 4096
_PLACEHOLDER = "\U0010eeee"
# The protocol's marks for the numbers from 0, as ranges of code points.
_MARKS = "".join(
    chr(code)
    for first, last in (
        *((0x305, 0x305), (0x30D, 0x30E), (0x310, 0x310), (0x312, 0x312), (0x33D, 0x33F)),
        *((0x346, 0x346), (0x34A, 0x34C), (0x350, 0x352), (0x357, 0x357), (0x35B, 0x35B)),
        *((0x363, 0x36F), (0x483, 0x487), (0x592, 0x595), (0x597, 0x599), (0x59C, 0x5A1)),
        *((0x5A8, 0x5A9), (0x5AB, 0x5AC), (0x5AF, 0x5AF), (0x5C4, 0x5C4), (0x610, 0x617)),
        *((0x657, 0x65B), (0x65D, 0x65E), (0x6D6, 0x6DC), (0x6DF, 0x6E2), (0x6E4, 0x6E4)),
    )
    for code in range(first, last + 1)
)
MOST_ROWS = len(_MARKS)


class KittyRenderer:
    """Two image ids take turns, so that one stays on screen while the next arrives.

    In tmux the picture is tied to placeholder characters, which tmux moves and hides like text.
    """

    name = "kitty"
    stretches = True

    def __init__(self, cell: Size, through: Tmux | None) -> None:
        self.cell = cell
        self._through = through
        first = 16 + 2 * (os.getpid() % 120)  # apart from other panes', and valid as a colour
        self._ids = (first, first + 1)

    def draw(self, picture: Image.Image, box: Region, *, exact: bool) -> str:
        new, old = self._ids = self._ids[::-1]
        size = (box.width * self.cell[0], box.height * self.cell[1])
        if picture.width > size[0]:
            picture = picture.resize(size, Image.Resampling.BILINEAR)
        if not exact:  # which halves the bytes
            picture = picture.point(lambda value: value & 0xF8 | 4)
        picture.save(png := io.BytesIO(), "PNG", compress_level=1)
        data = base64.b64encode(png.getvalue()).decode()
        virtual = self._through is not None and self._through.has_placeholders
        keys = f"a=T,f=100,i={new},c={box.width},r={box.height},{'U' if virtual else 'C'}=1,"
        commands = [
            _command(f"{keys * (at == 0)}m={int(at + _CHUNK < len(data))}", data[at : at + _CHUNK])
            for at in range(0, len(data), _CHUNK)
        ]
        if self._through is None:
            return "".join([move_to(box.x, box.y), *commands, _delete(old)])
        if not virtual:
            return self._through.at(box.x, box.y, [*commands, _delete(old)])
        return self._through.passed(commands) + _placeholders(new, box)

    def erase(self) -> str:
        commands = [_delete(each) for each in self._ids]
        return self._through.passed(commands) if self._through else "".join(commands)


def _command(keys: str, payload: str = "") -> str:
    return f"\x1b_Gq=2,{keys};{payload}\x1b\\"


def _delete(image: int) -> str:
    return _command(f"a=d,d=I,i={image}")


def _placeholders(image: int, box: Region) -> str:
    """A row's first cell gives its row and column, and the others follow on from it."""
    rest = _PLACEHOLDER * (box.width - 1)
    rows = (
        f"{move_to(box.x, y)}{_PLACEHOLDER}{mark}{_MARKS[0]}{rest}"
        for y, mark in zip(box.line_range, _MARKS, strict=False)
    )
    return f"\x1b[38;5;{image}m{''.join(rows)}"
