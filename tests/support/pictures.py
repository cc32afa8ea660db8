"""Plain readers of what the three renderers write, which share no code with them."""

import base64
import io
import re

import numpy as np
from PIL import Image

GRAPHICS = re.compile(rb"\x1b[P_].*?\x1b\\", re.DOTALL)


def from_sixel(codes):
    width, height, body = re.search(r'q"1;1;(\d+);(\d+)(.*?)\x1b', codes, re.DOTALL).groups()
    pixels, palette = np.full((int(height), int(width), 3), -1), {}
    x = top = colour = 0
    tokens = r"#(\d+)(?:;2;(\d+);(\d+);(\d+))?|(?:!(\d+))?([?-~])|(.)"
    for register, *percent, count, sixel, other in re.findall(tokens, body):
        if percent[0]:
            palette[register] = [round(int(each) * 2.55) for each in percent]
        elif register:
            colour = palette[register]
        elif sixel:
            for row in (row for row in range(6) if ord(sixel) - 63 >> row & 1):
                pixels[top + row, x : x + int(count or 1)] = colour
            x += int(count or 1)
        else:
            x, top = 0, top + {"$": 0, "-": 6}[other]
    assert (pixels >= 0).all()
    return Image.fromarray(pixels.astype(np.uint8))


def from_kitty(codes):
    chunks = re.findall(r"\x1b_G[^;]*m=([01]);([^\x1b]*)", codes)
    assert [more for more, _ in chunks] == ["1"] * (len(chunks) - 1) + ["0"]
    assert all(len(data) <= 4096 for _, data in chunks)
    return Image.open(io.BytesIO(base64.b64decode("".join(data for _, data in chunks))))


def from_blocks(screen, columns, rows):
    """One pixel for each cell of a pyte screen that shows the picture, by its background."""
    cells = np.array([[screen.buffer[y][x].bg for x in columns] for y in rows])
    drawn = (cells != "121212") & (cells != "default")
    if not drawn.any():
        return None
    ys, xs = np.nonzero(drawn)
    cells = cells[ys.min() : ys.max() + 1, xs.min() : xs.max() + 1]
    return Image.frombytes("RGB", cells.shape[::-1], bytes.fromhex("".join(cells.ravel())))
