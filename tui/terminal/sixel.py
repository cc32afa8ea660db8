"""Draw a picture as sixels: bands six pixels high, painted one colour at a time."""

from functools import cache

import numpy as np
from PIL import Image
from textual.geometry import Region

from cfgtui.tui.terminal.renderer import Size, Words, joined, move_to, words
from cfgtui.tui.terminal.tmux import Tmux

LARGEST = 1000  # pixels each way, beyond which xterm crops

_BAND = 6
_BITS = (1 << np.arange(_BAND, dtype=np.uint8))[None, :, None]
_SIXELS = words(chr(63 + bits) for bits in range(64))
_REGISTERS = words(f"#{register}" for register in range(256))


class SixelRenderer:
    name = "sixel"
    stretches = False

    def __init__(self, cell: Size, colours: int, through: Tmux | None) -> None:
        self.cell = cell
        self._colours = colours
        self._through = through

    def draw(self, picture: Image.Image, box: Region, *, exact: bool) -> str:
        width, height = box.width * self.cell[0], box.height * self.cell[1]
        # Whole bands only, or some terminals paint past the box.
        scaled = picture.convert("RGB").resize(
            (width, max(_BAND, height - height % _BAND)), Image.Resampling.BILINEAR
        )
        method = Image.Quantize.MEDIANCUT if exact else Image.Quantize.FASTOCTREE
        palette = scaled.reduce(4).quantize(self._colours, method)
        codes = encode(scaled.quantize(palette=palette, dither=Image.Dither.NONE))
        if self._through:
            return self._through.at(box.x, box.y, [codes])
        return move_to(box.x, box.y) + codes

    def erase(self) -> str:
        return ""


def encode(picture: Image.Image) -> str:
    """A picture with a palette, whose height is a whole number of bands."""
    width, height = picture.size
    bands = np.asarray(picture).reshape(-1, _BAND, width)
    # Each pixel's sixel, which is the rows of its column that share its colour.
    bits = np.zeros(bands.shape, np.uint8)
    for row in range(_BAND):
        bits |= (bands == bands[:, row : row + 1]) * _BITS[:, row : row + 1]
    band, row_of, x = np.nonzero((bits & (_BITS - 1)) == 0)  # each sixel once, at its top pixel
    stroke = band * 256 + bands[band, row_of, x]
    order = np.argsort(stroke * width + x)
    stroke, x, sixel = stroke[order], x[order], bits[band, row_of, x][order]

    new_stroke = np.diff(stroke, prepend=-1) != 0
    gaps = np.where(new_stroke, x, np.diff(x, prepend=0) - 1)
    runs = np.flatnonzero(new_stroke | (gaps > 0) | (np.diff(sixel, prepend=0) != 0))
    lengths, opens = np.diff(runs, append=len(x)), new_stroke[runs]
    new_band = np.diff(stroke[runs] // 256, prepend=0) != 0
    returns = np.where(new_band, b"-", np.where(opens, b"$", b""))
    skips, repeats = _counts(width)
    body = joined(
        returns,
        np.where(opens, _REGISTERS[stroke[runs] % 256], b""),
        skips[gaps[runs]],
        repeats[lengths],
        np.where(lengths == 2, _SIXELS[sixel[runs]], b""),
        _SIXELS[sixel[runs]],
    )
    percent = (np.reshape(picture.getpalette() or [], (-1, 3)) / 2.55).round().astype(int)
    used = np.unique(stroke % 256)
    palette = "".join("#{};2;{};{};{}".format(n, *percent[n]) for n in used)
    return f'\x1bP0;1q"1;1;{width};{height}{palette}{body}\x1b\\'


@cache
def _counts(width: int) -> tuple[Words, Words]:
    """By a count: the code that skips so many columns, and the prefix that repeats a sixel."""
    counts = range(width + 1)
    skips = words("?" * n if n < 4 else f"!{n}?" for n in counts)
    return skips, words(f"!{n}" if n > 2 else "" for n in counts)
