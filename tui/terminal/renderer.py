"""The interface of the ways to draw a picture in a terminal."""

from typing import Protocol

from PIL import Image
from textual.geometry import Region

Size = tuple[int, int]
"""A width and a height, in pixels."""


class Renderer(Protocol):
    """Turns pictures into the escape sequences that draw them."""

    name: str
    cell_size: Size
    """How many of a picture's pixels it shows in one character cell."""
    upscales: bool
    """Whether the terminal enlarges a small picture to fill its box."""

    def draw(self, picture: Image.Image, box: Region, *, exact: bool) -> str:
        """Return the codes that draw the picture in a box of cells.

        Unless `exact` is set, detail that is too slight to see in motion may be left out.
        """

    def erase(self) -> str:
        """Forget what is on screen, and return codes that remove what text would not overwrite."""
