"""Simple decoders for the output of the renderers, which share no code with them."""

import base64
import io
import re

import numpy as np
from PIL import Image

GRAPHICS = re.compile(rb"\x1b[P_].*?\x1b\\|\x1b\]1337;.*?\x07", re.DOTALL)
"""A sixel picture, a kitty graphics command or an inline image."""
THEME_BACKGROUND = "121212"

_SIXEL_PICTURE = re.compile(r'q"1;1;(\d+);(\d+)(.*?)\x1b', re.DOTALL)
_SIXEL_TOKEN = re.compile(
    r"#(?P<colour>\d+)(?:;2;(?P<percentages>\d+;\d+;\d+))?"
    r"|(?:!(?P<repeat>\d+))?(?P<sixel>[?-~])"
    r"|(?P<move>.)"
)
_ROWS_DOWN = {"$": 0, "-": 6}


def from_sixel(codes):
    """Decode a sixel picture, and check that it paints every pixel."""
    width, height, body = _SIXEL_PICTURE.search(codes).groups()
    pixels = np.full((int(height), int(width), 3), -1)
    palette = {}
    x = top = colour = 0
    for token in _SIXEL_TOKEN.finditer(body):
        if token["percentages"]:
            channels = token["percentages"].split(";")
            palette[token["colour"]] = [round(int(channel) * 2.55) for channel in channels]
        elif token["colour"]:
            colour = palette[token["colour"]]
        elif token["sixel"]:
            bits = ord(token["sixel"]) - ord("?")
            repeat = int(token["repeat"] or 1)
            for row in range(6):
                if bits & (1 << row):
                    pixels[top + row, x : x + repeat] = colour
            x += repeat
        else:
            x = 0
            top += _ROWS_DOWN[token["move"]]
    assert (pixels >= 0).all()
    return Image.fromarray(pixels.astype(np.uint8))


def from_kitty(codes):
    """Decode a kitty picture, and check that it is split into chunks as the protocol demands."""
    chunks = re.findall(r"\x1b_G[^;]*m=([01]);([^\x1b]*)", codes)
    assert [more for more, _ in chunks] == ["1"] * (len(chunks) - 1) + ["0"]
    assert all(len(data) <= 4096 for _, data in chunks)
    return Image.open(io.BytesIO(base64.b64decode("".join(data for _, data in chunks))))


def from_iterm2(codes):
    """Decode an inline image, and check the size that it states."""
    size, data = re.search(r"\x1b\]1337;File=inline=1;size=(\d+);[^:]*:(.*?)\x07", codes).groups()
    jpeg = base64.b64decode(data)
    assert len(jpeg) == int(size)
    return Image.open(io.BytesIO(jpeg))


def from_blocks(screen, columns, rows):
    """Return the picture on a pyte screen, with each cell's background as a pixel, or None."""
    cells = np.array([[screen.buffer[y][x].bg for x in columns] for y in rows])
    drawn = (cells != THEME_BACKGROUND) & (cells != "default")
    if not drawn.any():
        return None
    ys, xs = np.nonzero(drawn)
    cells = cells[ys.min() : ys.max() + 1, xs.min() : xs.max() + 1]
    height, width = cells.shape
    return Image.frombytes("RGB", (width, height), bytes.fromhex("".join(cells.ravel())))
