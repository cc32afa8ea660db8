"""Draw a picture with the kitty graphics protocol.

A command is a list of `key=value` pairs and a base64 payload. These are the keys in use:

    a     the action: T transmits and shows an image, d deletes one, q only queries
    i     the image's id
    f     the format: 100 is PNG, 24 is raw RGB
    s, v  the width and height of raw data, in pixels
    t=d   the data is in the payload
    c, r  the columns and rows to fill
    m=1   more chunks of the payload follow
    C=1   leave the cursor where it is
    U=1   show the image wherever its placeholder characters are
    d=I   delete by id, and free the image's data too
    q=2   send no reply
"""

import base64
import io
import os

from PIL import Image
from textual.geometry import Region

from cfgtui.tui.terminal.escapes import END_STRING, FOREGROUND, move_to, set_palette_colour
from cfgtui.tui.terminal.renderer import Size
from cfgtui.tui.terminal.tmux import Tmux

_BEGIN_COMMAND = "\x1b_G"

QUERY = f"{_BEGIN_COMMAND}i=1,s=1,v=1,a=q,t=d,f=24;AAAA{END_STRING}"
"""Asks whether the terminal could show an image of one pixel."""
SUPPORTED_REPLY = f"{_BEGIN_COMMAND}i=1;OK{END_STRING}"

_MAX_CHUNK_BYTES = 4096
# A placeholder names its image by its colour, so ids are taken from the palette's 16 to 255.
_FIRST_IMAGE_ID = 16
_IMAGE_ID_PAIRS = 120

_PLACEHOLDER = "\U0010eeee"
# The protocol writes a placeholder's row and column as combining marks after it. These are the
# marks for 0, 1, 2 and so on, as inclusive ranges of code points.
# fmt: off
_MARK_RANGES = (
    (0x305, 0x305), (0x30D, 0x30E), (0x310, 0x310), (0x312, 0x312), (0x33D, 0x33F),
    (0x346, 0x346), (0x34A, 0x34C), (0x350, 0x352), (0x357, 0x357), (0x35B, 0x35B),
    (0x363, 0x36F), (0x483, 0x487), (0x592, 0x595), (0x597, 0x599), (0x59C, 0x5A1),
    (0x5A8, 0x5A9), (0x5AB, 0x5AC), (0x5AF, 0x5AF), (0x5C4, 0x5C4), (0x610, 0x617),
    (0x657, 0x65B), (0x65D, 0x65E), (0x6D6, 0x6DC), (0x6DF, 0x6E2), (0x6E4, 0x6E4),
)
# fmt: on
_NUMBER_MARKS = [chr(code) for first, last in _MARK_RANGES for code in range(first, last + 1)]
MAX_ROWS = len(_NUMBER_MARKS)


class KittyRenderer:
    """Sends each picture as a PNG, which the terminal scales to its box.

    Two image ids take turns, so that one picture stays on screen while the next arrives. In tmux
    the picture is tied to placeholder characters, which tmux moves and hides like any text.
    """

    name = "kitty"
    upscales = True

    def __init__(self, cell_size: Size, tmux: Tmux | None) -> None:
        self.cell_size = cell_size
        self._tmux = tmux
        # All panes of a terminal share its ids, so each process picks its own pair.
        first_id = _FIRST_IMAGE_ID + 2 * (os.getpid() % _IMAGE_ID_PAIRS)
        self._image_ids = (first_id, first_id + 1)

    def draw(self, picture: Image.Image, box: Region, *, exact: bool) -> str:
        """Return the codes that show the picture in the box, in place of the previous one."""
        old_id, new_id = self._image_ids
        self._image_ids = (new_id, old_id)
        payload = self._encode(picture, box, exact=exact)
        keys = f"a=T,f=100,i={new_id},c={box.width},r={box.height}"
        if self._tmux and self._tmux.has_placeholders:
            commands = _chunked_commands(f"{keys},U=1", payload)
            return self._tmux.pass_through(commands) + _placeholders(new_id, box)
        commands = [*_chunked_commands(f"{keys},C=1", payload), _delete_command(old_id)]
        if self._tmux:
            return self._tmux.pass_through_at(box.x, box.y, commands)
        return "".join([move_to(box.x, box.y), *commands])

    def erase(self) -> str:
        """Return the codes that delete both images."""
        commands = [_delete_command(image_id) for image_id in self._image_ids]
        return self._tmux.pass_through(commands) if self._tmux else "".join(commands)

    def _encode(self, picture: Image.Image, box: Region, *, exact: bool) -> str:
        """Return the picture as a base64 PNG, no wider than the box."""
        cell_width, cell_height = self.cell_size
        width = box.width * cell_width
        if picture.width > width:
            picture = picture.resize((width, box.height * cell_height), Image.Resampling.BILINEAR)
        if not exact:
            # Keeping five bits per channel halves the size of the PNG.
            picture = picture.point(lambda value: value & 0b11111000 | 0b100)
        png = io.BytesIO()
        picture.save(png, "PNG", compress_level=1)
        return base64.b64encode(png.getvalue()).decode()


def _command(keys: str, payload: str = "") -> str:
    return f"{_BEGIN_COMMAND}q=2,{keys};{payload}{END_STRING}"


def _chunked_commands(keys: str, payload: str) -> list[str]:
    """Split a long payload over several commands, of which only the first carries the keys."""
    commands = []
    for start in range(0, len(payload), _MAX_CHUNK_BYTES):
        end = start + _MAX_CHUNK_BYTES
        more = "m=1" if end < len(payload) else "m=0"
        commands.append(_command(f"{keys},{more}" if start == 0 else more, payload[start:end]))
    return commands


def _delete_command(image_id: int) -> str:
    return _command(f"a=d,d=I,i={image_id}")


def _placeholders(image_id: int, box: Region) -> str:
    """Return the text that fills the box with an image's placeholders.

    Only the first cell of a row states its row and column. The terminal infers the others.
    """
    column_mark = _NUMBER_MARKS[0]
    rest_of_row = _PLACEHOLDER * (box.width - 1)
    rows = (
        f"{move_to(box.x, y)}{_PLACEHOLDER}{row_mark}{column_mark}{rest_of_row}"
        for y, row_mark in zip(box.line_range, _NUMBER_MARKS, strict=False)
    )
    return set_palette_colour(FOREGROUND, image_id) + "".join(rows)
