"""What the three ways of drawing a picture in a terminal have in common."""

from collections.abc import Iterable
from typing import Protocol

import numpy as np
import numpy.typing as npt
from PIL import Image
from textual.geometry import Region

Size = tuple[int, int]
Words = npt.NDArray[np.bytes_]


class Renderer(Protocol):
    name: str
    cell: Size
    """How many of the picture's pixels it shows in a cell."""
    stretches: bool
    """Whether the terminal enlarges a small picture to its box."""

    def draw(self, picture: Image.Image, box: Region, *, exact: bool) -> str:
        """The escape codes. Unless `exact`, changes too slight to see in motion may be left out."""

    def erase(self) -> str:
        """Forget what is on screen, and remove what writing text over it would not."""


def move_to(x: int, y: int) -> str:
    return f"\x1b[{y + 1};{x + 1}H"


def words(texts: Iterable[str]) -> Words:
    """A table to look escape codes up in, a whole array at a time."""
    return np.array([text.encode() for text in texts], np.bytes_)


def joined(*columns: Words) -> str:
    """Row by row. A picture has too many codes to format them one at a time."""
    padded = np.hstack(
        [np.ascontiguousarray(c).view(np.uint8).reshape(-1, c.itemsize) for c in columns]
    )
    return padded.tobytes().replace(b"\0", b"").decode()
