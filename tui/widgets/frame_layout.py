"""What is made of a frame before it is drawn: a zoomed part of it, or it above a filmstrip."""

from collections.abc import Mapping
from dataclasses import dataclass

from PIL import Image, ImageDraw

ZOOMS = (1, 2, 4, 8)
THUMBNAILS = 6

_OUTLINE = "#ffa62b"


@dataclass(frozen=True)
class Zoom:
    factor: int = 1
    x: float = 0.5
    y: float = 0.5
    """The centre of what shows, as shares of the whole frame."""

    def stepped(self, by: int) -> "Zoom":
        """Past the closest, it starts again from the whole frame."""
        return self._within(ZOOMS[max(0, ZOOMS.index(self.factor) + by) % len(ZOOMS)], 0, 0)

    def panned(self, across: float, down: float) -> "Zoom":
        """By shares of what shows."""
        return self._within(self.factor, across / self.factor, down / self.factor)

    def crop(self, picture: Image.Image) -> Image.Image:
        if self.factor == 1:
            return picture
        width, height = (max(1, side // self.factor) for side in picture.size)
        left = round(self.x * picture.width - width / 2)
        top = round(self.y * picture.height - height / 2)
        return picture.crop((left, top, left + width, top + height))

    def _within(self, factor: int, across: float, down: float) -> "Zoom":
        edge = 0.5 / factor
        x, y = (min(max(at, edge), 1 - edge) for at in (self.x + across, self.y + down))
        return Zoom(factor, x, y)


def above_filmstrip(
    picture: Image.Image, thumbnails: Mapping[int, Image.Image | None], current: int
) -> Image.Image:
    """A thumbnail that is not ready yet leaves its place empty."""
    width = max(picture.width, 640)
    height, slot = round(picture.height * width / picture.width), width // THUMBNAILS
    tall = max(1, height // THUMBNAILS)
    video_view = Image.new("RGB", (width, height + tall))
    video_view.paste(picture.resize((width, height), Image.Resampling.BILINEAR))
    for place, (number, thumbnail) in enumerate(thumbnails.items()):
        if thumbnail:
            video_view.paste(thumbnail.resize((slot - 2, tall)), (place * slot + 1, height))
        if number == current:
            box = (place * slot, height, (place + 1) * slot - 1, height + tall - 1)
            ImageDraw.Draw(video_view).rectangle(box, outline=_OUTLINE, width=max(2, slot // 16))
    return video_view
