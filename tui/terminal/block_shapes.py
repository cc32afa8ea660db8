"""The shapes of the block characters, and the one that fits each cell of a picture best."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import numpy.typing as npt
from PIL import Image

Floats = npt.NDArray[np.float32]


@dataclass(frozen=True)
class Shapes:
    """Characters that are drawn on one grid, each with the pixels that its foreground covers."""

    glyphs: Sequence[str]
    masks: Floats
    """The axes are (glyph, row, column)."""


def _blocks() -> Shapes:
    y, x = np.mgrid[:8, :4]
    left, top = x < 2, y < 4
    masks = {
        **{glyph: 8 - eighths <= y for eighths, glyph in enumerate("▁▂▃▄▅▆▇", 1)},
        **{glyph: quarters > x for quarters, glyph in enumerate("▎▌▊", 1)},
        "▘": top & left,
        "▝": top & ~left,
        "▖": ~top & left,
        "▗": ~top & ~left,
        "▚": top == left,
    }
    return Shapes(list(masks), np.array(list(masks.values()), np.float32))


def _sextants() -> Shapes:
    """A sextant's number has a bit for each sixth of the cell, in reading order.

    Those from 32 up are the others with their colours swapped. Unicode leaves out 21, which is ▌.
    """
    numbers = [number for number in range(1, 32) if number != 21]
    glyphs = [chr(0x1FB00 + index) for index in range(len(numbers))]
    masks = [(number >> np.arange(6) & 1).reshape(3, 2) for number in numbers]
    return Shapes(glyphs, np.array(masks, np.float32))


BLOCKS = _blocks()
SEXTANTS = _sextants()


def fit_shapes(
    picture: Image.Image, columns: int, rows: int, families: Sequence[Shapes]
) -> tuple[npt.NDArray[np.intp], Floats, Floats]:
    """Return each cell's glyph, counted through the families, and its two colours."""
    rgb = picture.convert("RGB")
    fits, foregrounds, backgrounds = (
        np.concatenate(parts, axis=-2)
        for parts in zip(
            *(_try_shapes(rgb, columns, rows, family) for family in families), strict=True
        )
    )
    glyphs = fits.argmax(axis=0)
    cells = np.arange(rows * columns)
    return glyphs, foregrounds[:, glyphs, cells].T, backgrounds[:, glyphs, cells].T


def _try_shapes(
    picture: Image.Image, columns: int, rows: int, shapes: Shapes
) -> tuple[Floats, Floats, Floats]:
    """Return the fit (shape, cell), and the mean colours in and outside (channel, shape, cell)."""
    count, height, width = shapes.masks.shape
    scaled = picture.resize((columns * width, rows * height), Image.Resampling.BOX)
    grid = np.asarray(scaled).reshape(rows, height, columns, width, 3)
    # The axes become (channel, pixel, cell). With the cells last, each step below runs as a few
    # long loops and not as many short ones.
    pixels = grid.transpose(4, 1, 3, 0, 2).reshape(3, height * width, -1).astype(np.float32)
    masks = shapes.masks.reshape(count, -1)
    inside_count = masks.sum(axis=1)[:, None]
    outside_count = height * width - inside_count
    inside_sums = np.einsum("sp,cpn->csn", masks, pixels)
    inside = inside_sums / inside_count
    outside = (pixels.sum(axis=1)[:, None] - inside_sums) / outside_count
    # Each part is painted in its mean colour. The squared error is then least where this is
    # greatest. It is the variance between the two parts, so it compares across grids.
    share = inside_count / (height * width)
    return ((inside - outside) ** 2).sum(axis=0) * share * (1 - share), inside, outside
