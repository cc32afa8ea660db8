"""Draw a picture with coloured block characters, which every terminal has.

A cell shows two colours. Each cell takes the shape that splits its pixels best, which keeps edges
much sharper than half blocks alone. Sextants add thirty shapes, where the terminal has them.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import numpy.typing as npt
from PIL import Image
from textual.geometry import Region

from cfgtui.tui.terminal.block_shapes import BLOCKS, SEXTANTS, Shapes, fit_shapes
from cfgtui.tui.terminal.escapes import (
    BACKGROUND,
    FOREGROUND,
    CodeArray,
    code_table,
    join_codes,
    move_to,
    set_palette_colour,
)

_Ints = npt.NDArray[np.int32]

_GLYPHS = code_table([*BLOCKS.glyphs, *SEXTANTS.glyphs, " "])
_SPACE = len(_GLYPHS) - 1  # The last glyph is for a cell of one colour.

# A picture becomes an array with a row for each cell, in reading order, and these columns.
_GLYPH = 0
_FOREGROUND_RGB = slice(1, 4)
_BACKGROUND_RGB = slice(4, 7)
_BOTH_COLOURS = slice(1, 7)

# Both thresholds are differences in a colour channel, and both save many bytes per frame.
_MIN_CONTRAST = 6  # Two colours in a cell that differ by less are drawn as one.
_MAX_SKIPPED_CHANGE = 10  # While the video plays, a cell that changes no more is not sent again.

# A 24-bit colour is set by "ESC [ layer ; 2 ; red ; green ; blue m", here in three pieces.
_RED_CODES = {
    layer: code_table(f"\x1b[{layer};2;{red}" for red in range(256))
    for layer in (FOREGROUND, BACKGROUND)
}
_GREEN_CODES = code_table(f";{green}" for green in range(256))
_BLUE_CODES = code_table(f";{blue}m" for blue in range(256))
_PALETTE_CODES = {
    layer: code_table(set_palette_colour(layer, colour) for colour in range(256))
    for layer in (FOREGROUND, BACKGROUND)
}

# The 256-colour palette has a 6×6×6 cube of colours, followed by a ramp of 24 greys.
_CUBE_START = 16
_CUBE_LEVELS = np.array([0, 95, 135, 175, 215, 255])
_NEAREST_CUBE_STEP = np.abs(np.arange(256)[:, None] - _CUBE_LEVELS).argmin(axis=1)
_GREY_START = 232
_GREY_COUNT = 24
_DARKEST_GREY = 8
_GREY_SPACING = 10


class BlockRenderer:
    """Draws with block characters, and sends only the cells that differ from those on screen."""

    cell_size = (4, 8)
    upscales = False

    def __init__(self, *, true_colour: bool, sextants: bool = False) -> None:
        self.name = "sextants" if sextants else "blocks"
        self._shapes = (BLOCKS, SEXTANTS) if sextants else (BLOCKS,)
        self._true_colour = true_colour
        self._on_screen: tuple[Region, _Ints] | None = None

    def draw(self, picture: Image.Image, box: Region, *, exact: bool) -> str:
        """Return the codes that update the cells in the box to show the picture."""
        cells = _picture_to_cells(picture, box.width, box.height, self._shapes)
        changed = np.ones(len(cells), bool)
        if self._on_screen and self._on_screen[0] == box:
            old_cells = self._on_screen[1]
            tolerance = 0 if exact else _MAX_SKIPPED_CHANGE
            recoloured = np.abs(cells - old_cells)[:, _BOTH_COLOURS].max(axis=1) > tolerance
            changed = recoloured | (cells[:, _GLYPH] != old_cells[:, _GLYPH])
            # A skipped cell keeps its old value, so that slow changes add up and are sent.
            cells = np.where(changed[:, None], cells, old_cells)
        self._on_screen = (box, cells)

        positions = np.flatnonzero(changed)
        if not len(positions):
            return ""
        updates = cells[positions]
        glyphs = updates[:, _GLYPH]
        # The cursor advances by itself, so it is moved only after a gap and at the start of a row.
        needs_move = (np.diff(positions, prepend=-2) != 1) | (positions % box.width == 0)
        shows_foreground = glyphs != _SPACE
        shows_background = np.ones(len(updates), bool)
        return join_codes(
            np.where(needs_move, _cursor_moves(box)[positions], b""),
            *self._colour_codes(updates[:, _FOREGROUND_RGB], FOREGROUND, shows_foreground),
            *self._colour_codes(updates[:, _BACKGROUND_RGB], BACKGROUND, shows_background),
            _GLYPHS[glyphs],
        )

    def erase(self) -> str:
        """Forget what is on screen. Blocks are text, so no code is needed to remove them."""
        self._on_screen = None
        return ""

    def _colour_codes(
        self, rgb: _Ints, layer: int, visible: npt.NDArray[np.bool_]
    ) -> list[CodeArray]:
        """Return the columns of codes that set each cell's colour on one layer.

        A cell gets no code if its colour is not visible, or is the colour that was last set.
        """
        if self._true_colour:
            colour_ids = rgb @ np.array([1 << 16, 1 << 8, 1])
            red, green, blue = rgb.T
            columns = [_RED_CODES[layer][red], _GREEN_CODES[green], _BLUE_CODES[blue]]
        else:
            colour_ids = _nearest_palette_colours(rgb)
            columns = [_PALETTE_CODES[layer][colour_ids]]
        needs_code = visible.copy()
        needs_code[visible] = np.diff(colour_ids[visible], prepend=-1) != 0
        return [np.where(needs_code, column, b"") for column in columns]


def _picture_to_cells(
    picture: Image.Image, columns: int, rows: int, shapes: Sequence[Shapes]
) -> _Ints:
    """Choose for each cell the glyph and the two colours that match its pixels best."""
    glyphs, foreground, background = fit_shapes(picture, columns, rows, shapes)
    uniform = np.abs(foreground - background).max(axis=1) < _MIN_CONTRAST
    foreground[uniform] = background[uniform] = (foreground[uniform] + background[uniform]) / 2
    glyphs[uniform] = _SPACE
    # With six bits per channel, neighbouring cells share a colour more often and need no code.
    colours = np.hstack([foreground, background]).round().astype(np.int32) & 0b11111100 | 0b10
    return np.column_stack([glyphs, colours]).astype(np.int32)


def _nearest_palette_colours(rgb: _Ints) -> _Ints:
    """Return the nearest of the 256 colours, from the cube or from the finer ramp of greys."""
    cube_steps = _NEAREST_CUBE_STEP[rgb]
    cube_colours = _CUBE_START + cube_steps @ [36, 6, 1]
    cube_error = ((_CUBE_LEVELS[cube_steps] - rgb) ** 2).sum(axis=1)

    brightness = rgb.sum(axis=1) // 3
    grey_steps = (brightness - _DARKEST_GREY + _GREY_SPACING // 2) // _GREY_SPACING
    grey_steps = np.clip(grey_steps, 0, _GREY_COUNT - 1)
    grey_error = ((_DARKEST_GREY + _GREY_SPACING * grey_steps[:, None] - rgb) ** 2).sum(axis=1)

    nearest: _Ints = np.where(grey_error < cube_error, _GREY_START + grey_steps, cube_colours)
    return nearest


@lru_cache(maxsize=4)
def _cursor_moves(box: Region) -> CodeArray:
    """Return the code that moves the cursor to each cell of the box, in reading order."""
    return code_table(move_to(x, y) for y in box.line_range for x in box.column_range)
