"""Draw a picture in the sixel format.

The picture is cut into bands, six pixels high. A band is painted in layers, one for each colour,
from left to right. A sixel is one character, whose six bits say which pixels of a column to paint.

    #n;2;r;g;b  defines colour n, in percent
    #n          selects colour n
    ? to ~      are the sixels, from no pixel to all six
    !n          repeats the next sixel n times
    $           returns to the left edge, for another layer
    -           moves down to the next band
"""

from functools import cache

import numpy as np
import numpy.typing as npt
from PIL import Image
from textual.geometry import Region

from cfgtui.tui.terminal.escapes import (
    BEGIN_DEVICE_STRING,
    END_STRING,
    CodeArray,
    code_table,
    join_codes,
    move_to,
)
from cfgtui.tui.terminal.renderer import Size
from cfgtui.tui.terminal.tmux import Tmux

MAX_SIDE_PIXELS = 1000  # xterm crops a picture that is wider or higher.

_BAND_HEIGHT = 6
_PALETTE_SIZE = 256
_PALETTE_SAMPLE_STEP = 4  # The palette is chosen from a copy this many times smaller, for speed.
_ROW_BITS = (1 << np.arange(_BAND_HEIGHT, dtype=np.uint8))[None, :, None]
_EMPTY_SIXEL = "?"
_SIXELS = code_table(chr(ord(_EMPTY_SIXEL) + bits) for bits in range(1 << _BAND_HEIGHT))
_SELECT_COLOUR = code_table(f"#{colour}" for colour in range(_PALETTE_SIZE))
_NEXT_LAYER = b"$"
_NEXT_BAND = b"-"
# "0;1q" leaves unpainted pixels as they are, and '"1;1' makes pixels square. The size follows.
_BEGIN_PICTURE = f'{BEGIN_DEVICE_STRING}0;1q"1;1'


class SixelRenderer:
    """Sends each picture as sixels, with a palette of its own."""

    name = "sixel"
    upscales = False

    def __init__(self, cell_size: Size, max_colours: int, tmux: Tmux | None) -> None:
        """With `tmux`, pictures are passed through it to the terminal outside."""
        self.cell_size = cell_size
        self._max_colours = max_colours
        self._tmux = tmux

    def draw(self, picture: Image.Image, box: Region, *, exact: bool) -> str:
        """Return the codes that paint the picture in the box."""
        cell_width, cell_height = self.cell_size
        width = box.width * cell_width
        # Some terminals would paint a partial band in full, and so beyond the box.
        height = max(1, box.height * cell_height // _BAND_HEIGHT) * _BAND_HEIGHT
        scaled = picture.convert("RGB").resize((width, height), Image.Resampling.BILINEAR)
        method = Image.Quantize.MEDIANCUT if exact else Image.Quantize.FASTOCTREE
        palette = scaled.reduce(_PALETTE_SAMPLE_STEP).quantize(self._max_colours, method)
        codes = encode(scaled.quantize(palette=palette, dither=Image.Dither.NONE))
        if self._tmux:
            return self._tmux.pass_through_at(box.x, box.y, [codes])
        return move_to(box.x, box.y) + codes

    def erase(self) -> str:
        """Return no codes, since writing text over a sixel picture removes it."""
        return ""


def encode(picture: Image.Image) -> str:
    """Return the sixel sequence for a palette image whose height is a whole number of bands."""
    width, height = picture.size
    layers, columns, sixels = _list_sixels(picture)

    # A run is a stretch of equal sixels that stand side by side in one layer.
    starts_layer = np.diff(layers, prepend=-1) != 0
    gaps = np.where(starts_layer, columns, np.diff(columns, prepend=0) - 1)
    run_starts = np.flatnonzero(starts_layer | (gaps > 0) | (np.diff(sixels, prepend=0) != 0))
    run_lengths = np.diff(run_starts, append=len(columns))
    run_layers = layers[run_starts]
    run_sixels = _SIXELS[sixels[run_starts]]
    run_starts_layer = starts_layer[run_starts]
    run_starts_band = np.diff(run_layers // _PALETTE_SIZE, prepend=0) != 0

    skip_codes, repeat_codes = _skip_and_repeat_codes(width)
    body = join_codes(
        np.where(run_starts_band, _NEXT_BAND, np.where(run_starts_layer, _NEXT_LAYER, b"")),
        np.where(run_starts_layer, _SELECT_COLOUR[run_layers % _PALETTE_SIZE], b""),
        skip_codes[gaps[run_starts]],
        repeat_codes[run_lengths],
        np.where(run_lengths == 2, run_sixels, b""),  # Two sixels are shorter than "!2" and one.
        run_sixels,
    )
    palette = _define_colours(picture, np.unique(layers % _PALETTE_SIZE))
    return f"{_BEGIN_PICTURE};{width};{height}{palette}{body}{END_STRING}"


def _list_sixels(
    picture: Image.Image,
) -> tuple[npt.NDArray[np.intp], npt.NDArray[np.intp], npt.NDArray[np.uint8]]:
    """Return the layer, the column and the bits of each sixel that paints, in painting order.

    A layer is numbered `band * _PALETTE_SIZE + colour`.
    """
    pixels = np.asarray(picture).reshape(-1, _BAND_HEIGHT, picture.width)  # (band, row, column)
    # A pixel's sixel has a bit for each row of its column that shares its colour.
    bits = np.zeros(pixels.shape, np.uint8)
    for row in range(_BAND_HEIGHT):
        bits |= (pixels == pixels[:, row : row + 1]) * _ROW_BITS[:, row : row + 1]
    # Each sixel is taken once, at its top pixel, which is the one with no bit for a row above it.
    bands, rows, columns = np.nonzero((bits & (_ROW_BITS - 1)) == 0)
    layers = bands * _PALETTE_SIZE + pixels[bands, rows, columns]
    order = np.argsort(layers * picture.width + columns)
    return layers[order], columns[order], bits[bands, rows, columns][order]


def _define_colours(picture: Image.Image, colours: npt.NDArray[np.intp]) -> str:
    """Return the codes that define these colours of the picture's palette."""
    percentages = (np.reshape(picture.getpalette() or [], (-1, 3)) / 2.55).round().astype(int)
    return "".join("#{};2;{};{};{}".format(colour, *percentages[colour]) for colour in colours)


@cache
def _skip_and_repeat_codes(width: int) -> tuple[CodeArray, CodeArray]:
    """Return two tables by count: the code that skips columns, and the prefix that repeats a sixel.

    Small counts are written out, where "!n" would be no shorter.
    """
    counts = range(width + 1)
    skips = (_EMPTY_SIXEL * count if count < 4 else f"!{count}{_EMPTY_SIXEL}" for count in counts)
    repeats = (f"!{count}" if count > 2 else "" for count in counts)
    return code_table(skips), code_table(repeats)
