"""Draw a picture with coloured block characters, which every terminal has.

A cell shows two colours. Each takes the block shape that splits its 4×8 pixels best, which
keeps edges much sharper than half blocks alone.
"""

from functools import lru_cache

import numpy as np
import numpy.typing as npt
from PIL import Image
from textual.geometry import Region

from cfgtui.tui.terminal.renderer import Words, joined, move_to, words

_Ints = npt.NDArray[np.int32]

_ACROSS, _DOWN = 4, 8
_Y, _X = np.mgrid[:_DOWN, :_ACROSS]
_LEFT, _TOP = _X < _ACROSS // 2, _Y < _DOWN // 2
_SHAPES = {
    **{glyph: _DOWN - eighths <= _Y for eighths, glyph in enumerate("▁▂▃▄▅▆▇", 1)},
    **{glyph: quarters > _X for quarters, glyph in enumerate("▎▌▊", 1)},
    "▘": _TOP & _LEFT,
    "▝": _TOP & ~_LEFT,
    "▖": ~_TOP & _LEFT,
    "▗": ~_TOP & ~_LEFT,
    "▚": _TOP == _LEFT,
}
_GLYPHS = words([*_SHAPES, " "])
_BLANK = len(_SHAPES)
_MASKS = np.array([mask.ravel() for mask in _SHAPES.values()], np.float32)
_INKED = _MASKS.sum(axis=1)[:, None]
_FLAT = 6  # colours this close are drawn as one, which makes a frame far smaller on the wire
_UNSEEN = 10  # a change this small is not sent while the video plays

_RGB = (words(f"\x1b[38;2;{n}" for n in range(256)), words(f"\x1b[48;2;{n}" for n in range(256)))
_GREEN, _BLUE = words(f";{n}" for n in range(256)), words(f";{n}m" for n in range(256))
_INDEXED = tuple(words(f"\x1b[{layer};5;{n}m" for n in range(256)) for layer in (38, 48))
_CUBE = np.array([0, 95, 135, 175, 215, 255])
_NEAREST_IN_CUBE = np.abs(np.arange(256)[:, None] - _CUBE).argmin(axis=1)


class BlockRenderer:
    """Sends only the cells that differ from those on screen."""

    name = "blocks"
    cell = (_ACROSS, _DOWN)
    stretches = False

    def __init__(self, *, true_colour: bool) -> None:
        self._true_colour = true_colour
        self._on_screen: tuple[Region, _Ints] | None = None

    def draw(self, picture: Image.Image, box: Region, *, exact: bool) -> str:
        cells = _cells(picture, box.width, box.height)
        changed = np.ones(len(cells), bool)
        if self._on_screen and self._on_screen[0] == box:
            before = self._on_screen[1]
            moved = np.abs(cells - before)[:, 1:].max(axis=1) > (0 if exact else _UNSEEN)
            changed = moved | (cells[:, 0] != before[:, 0])
            cells = np.where(changed[:, None], cells, before)
        self._on_screen = (box, cells)
        where = np.flatnonzero(changed)
        if not len(where):
            return ""
        sent = cells[where]
        jumps = (np.diff(where, prepend=-2) != 1) | (where % box.width == 0)
        return joined(
            np.where(jumps, _moves(box)[where], b""),
            *self._colours(sent[:, 1:4], 0, sent[:, 0] != _BLANK),
            *self._colours(sent[:, 4:], 1, np.ones(len(sent), bool)),
            _GLYPHS[sent[:, 0]],
        )

    def erase(self) -> str:
        self._on_screen = None
        return ""

    def _colours(self, rgb: _Ints, layer: int, needed: npt.NDArray[np.bool_]) -> list[Words]:
        """The codes for each cell that needs a colour other than the last one set."""
        if self._true_colour:
            packed = rgb @ np.array([1 << 16, 1 << 8, 1])
            codes = [_RGB[layer][rgb[:, 0]], _GREEN[rgb[:, 1]], _BLUE[rgb[:, 2]]]
        else:
            packed = _indexed(rgb)
            codes = [_INDEXED[layer][packed]]
        new = needed.copy()
        new[needed] = np.diff(packed[needed], prepend=-1) != 0
        return [np.where(new, code, b"") for code in codes]


def _cells(picture: Image.Image, columns: int, rows: int) -> _Ints:
    """For each cell, its shape and its two colours."""
    scaled = picture.convert("RGB").resize((columns * _ACROSS, rows * _DOWN), Image.Resampling.BOX)
    pixels = np.asarray(scaled).reshape(rows, _DOWN, columns, _ACROSS, 3)
    # With the cells last, each step below is a few long loops and not many short ones.
    cells = pixels.transpose(4, 1, 3, 0, 2).reshape(3, _DOWN * _ACROSS, -1).astype(np.float32)

    ink = np.einsum("sp,cpn->csn", _MASKS, cells)
    total = cells.sum(axis=1)
    paper = total[:, None] - ink
    blank = _DOWN * _ACROSS - _INKED
    # The squared error is least where the two parts' means explain the most.
    best = ((ink**2).sum(axis=0) / _INKED + (paper**2).sum(axis=0) / blank).argmax(axis=0)
    each = np.arange(rows * columns)
    fore, back = ink[:, best, each].T / _INKED[best], paper[:, best, each].T / blank[best]
    flat = np.abs(fore - back).max(axis=1) < _FLAT
    fore[flat] = back[flat] = total.T[flat] / (_DOWN * _ACROSS)
    best[flat] = _BLANK
    colours = np.hstack([fore, back]).round().astype(np.int32) & 0xFC | 2
    return np.column_stack([best, colours]).astype(np.int32)


def _indexed(rgb: _Ints) -> _Ints:
    """The nearest of the 256 colours: in their cube, or on their finer ramp of greys."""
    steps = _NEAREST_IN_CUBE[rgb]
    grey = np.clip((rgb.sum(axis=1) // 3 - 3) // 10, 0, 23)
    off_cube = ((_CUBE[steps] - rgb) ** 2).sum(axis=1)
    off_ramp = ((8 + 10 * grey[:, None] - rgb) ** 2).sum(axis=1)
    nearest: _Ints = np.where(off_ramp < off_cube, 232 + grey, 16 + steps @ [36, 6, 1])
    return nearest


@lru_cache(maxsize=4)
def _moves(box: Region) -> Words:
    return words(move_to(x, y) for y in box.line_range for x in box.column_range)
