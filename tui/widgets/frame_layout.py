"""Compose the picture that the player draws: a zoomed part of a frame, and a filmstrip under it."""

from collections.abc import Mapping
from dataclasses import dataclass

from PIL import Image, ImageDraw

THUMBNAIL_COUNT = 6

_ZOOM_FACTORS = (1, 2, 4, 8)
_MIN_FILMSTRIP_WIDTH = 640
_OUTLINE_COLOUR = "#ffa62b"


@dataclass(frozen=True)
class Zoom:
    """The visible part of a frame. Its centre is in fractions of the frame's width and height."""

    factor: int = 1
    x: float = 0.5
    y: float = 0.5

    def step(self, levels: int) -> "Zoom":
        """Return a closer or a wider zoom. After the closest comes the whole frame again."""
        level = max(0, _ZOOM_FACTORS.index(self.factor) + levels) % len(_ZOOM_FACTORS)
        return _zoom_inside_frame(_ZOOM_FACTORS[level], self.x, self.y)

    def pan(self, dx: float, dy: float) -> "Zoom":
        """Return this zoom moved right and down, by fractions of the visible part."""
        return _zoom_inside_frame(self.factor, self.x + dx / self.factor, self.y + dy / self.factor)

    def crop(self, picture: Image.Image) -> Image.Image:
        """Return the visible part of the picture."""
        if self.factor == 1:
            return picture
        width = max(1, picture.width // self.factor)
        height = max(1, picture.height // self.factor)
        left = round(self.x * picture.width - width / 2)
        top = round(self.y * picture.height - height / 2)
        return picture.crop((left, top, left + width, top + height))


def _zoom_inside_frame(factor: int, x: float, y: float) -> Zoom:
    """Return a zoom whose centre is as near to (x, y) as it can be without passing an edge."""
    margin = 0.5 / factor
    return Zoom(factor, min(max(x, margin), 1 - margin), min(max(y, margin), 1 - margin))


def add_filmstrip(
    picture: Image.Image, thumbnails: Mapping[int, Image.Image | None], current_frame: int
) -> Image.Image:
    """Return the picture above a row of thumbnails, in which the current frame has an outline.

    A thumbnail that is not ready yet leaves its slot empty.
    """
    width = max(picture.width, _MIN_FILMSTRIP_WIDTH)
    height = round(picture.height * width / picture.width)
    slot_width = width // THUMBNAIL_COUNT
    slot_height = max(1, height // THUMBNAIL_COUNT)
    composite = Image.new("RGB", (width, height + slot_height))
    composite.paste(picture.resize((width, height), Image.Resampling.BILINEAR))
    for slot, (number, thumbnail) in enumerate(thumbnails.items()):
        left = slot * slot_width
        if thumbnail:  # One pixel stays free on each side.
            composite.paste(thumbnail.resize((slot_width - 2, slot_height)), (left + 1, height))
        if number == current_frame:
            box = (left, height, left + slot_width - 1, height + slot_height - 1)
            thickness = max(2, slot_width // 16)
            ImageDraw.Draw(composite).rectangle(box, outline=_OUTLINE_COLOUR, width=thickness)
    return composite
