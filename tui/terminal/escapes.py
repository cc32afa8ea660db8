"""Named escape sequences, and a fast way to assemble the thousands that make up a picture."""

from collections.abc import Iterable

import numpy as np
import numpy.typing as npt

ESCAPE = "\x1b"
SAVE_CURSOR = "\x1b7"
RESTORE_CURSOR = "\x1b8"
CURSOR_DOWN = "\x1b[B"
RESET_STYLE = "\x1b[0m"
DEFAULT_BACKGROUND = "\x1b[49m"
BEGIN_DEVICE_STRING = "\x1bP"
"""Opens a sixel picture, or a sequence that tmux is to pass through."""
END_STRING = "\x1b\\"
"""Closes a device string or a kitty graphics command."""

# The first parameter of a sequence that sets a colour.
FOREGROUND = 38
BACKGROUND = 48

CodeArray = npt.NDArray[np.bytes_]
"""An array of short byte strings, each an escape sequence, a part of one, or text."""


def move_to(x: int, y: int) -> str:
    """Return the sequence that moves the cursor to a cell, counted from 0."""
    return f"\x1b[{y + 1};{x + 1}H"


def erase_cells(count: int) -> str:
    """Return the sequence that blanks cells from the cursor rightwards, without moving it."""
    return f"\x1b[{count}X"


def set_palette_colour(layer: int, colour: int) -> str:
    """Return the sequence that sets FOREGROUND or BACKGROUND to one of the 256 colours."""
    return f"\x1b[{layer};5;{colour}m"


def code_table(codes: Iterable[str]) -> CodeArray:
    """Make a lookup table, which turns a whole array of numbers into codes when indexed by it."""
    return np.array([code.encode() for code in codes], np.bytes_)


def join_codes(*columns: CodeArray) -> str:
    """Concatenate arrays of equal length, row by row, into one string.

    A picture has too many codes to join in a Python loop. NumPy pads each code with zero bytes, so
    the columns are laid side by side as bytes, and the padding is then removed.
    """
    byte_columns = [
        np.ascontiguousarray(column).view(np.uint8).reshape(-1, column.itemsize)
        for column in columns
    ]
    return np.hstack(byte_columns).tobytes().replace(b"\0", b"").decode()
