"""Folders of numbered pictures, which are videos at a given frame rate."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

from PIL import Image, ImageOps

from cfgtui.engine.video.index import fingerprint
from cfgtui.store.dataset.frame_index import FrameIndex
from cfgtui.store.errors import UserError
from cfgtui.store.hashing import digest

_NUMBERED = re.compile(r"(?!\.)(.*?)([0-9]+)([^0-9]*)\.(?:jpe?g|png|bmp|webp|tiff?)", re.IGNORECASE)
_MODES_OF_MEASUREMENTS = ("I", "F")


def is_numbered_picture(name: str) -> bool:
    """Say whether a file is named like a frame, as in 00012.jpg or frame_7.png."""
    return _NUMBERED.fullmatch(name) is not None


def list_pictures(folder: Path) -> tuple[str, ...]:
    """Return the names of a folder's pictures by their numbers, so that 10 follows 9."""
    by_number: dict[int, re.Match[str]] = {}
    first = None
    for match in filter(None, map(_NUMBERED.fullmatch, sorted(os.listdir(folder)))):  # noqa: PTH208
        first = first or match
        other = by_number.setdefault(int(match[2]), match)
        if other is not match or (match[1], match[3]) != (first[1], first[3]):
            raise UserError(
                f"{folder} holds more than one series of pictures, such as "
                f"{(first if other is match else other)[0]} and {match[0]}. Keep them apart."
            )
    if not by_number:
        raise UserError(f"{folder} holds no numbered pictures.")
    return tuple(by_number[number][0] for number in sorted(by_number))


def find_gap(names: Iterable[str]) -> tuple[int, int] | None:
    """Return two adjacent numbers that are further apart than the closest two, if there are any."""
    numbers = [int(match[2]) for name in names if (match := _NUMBERED.fullmatch(name))]
    step = min((after - before for before, after in pairwise(numbers)), default=1)
    return next((pair for pair in pairwise(numbers) if pair[1] - pair[0] > step), None)


def folder_fingerprint(folder: Path, names: Sequence[str], fps: float) -> str:
    """Hash the rate, each picture's name and size, and the first, middle and last pictures."""
    sizes = [(folder / name).stat().st_size for name in names]
    sampled = [fingerprint(folder / names[number]) for number in (0, len(names) // 2, -1)]
    return digest(float(fps), names, sizes, sampled)


def build_folder_index(folder: Path, names: Sequence[str], fps: float) -> FrameIndex:
    """Check that the pictures are alike, and space them evenly."""
    first_size = None
    for name in names:
        with _open(folder / name) as picture:
            first_size = first_size or picture.size
            if picture.mode.startswith(_MODES_OF_MEASUREMENTS):
                raise UserError(f"{folder / name} has over 8 bits a pixel, as depth maps do.")
            if picture.size != first_size:
                raise UserError(f"{folder / name} has another size than {names[0]} beside it.")
    width, height = read_picture(folder / names[0]).size
    times = tuple(number / fps for number in range(len(names)))
    return FrameIndex(times, width, height, seekable=True, plain=False)


def read_picture(path: Path) -> Image.Image:
    """Return a picture upright and in RGB."""
    with _open(path) as picture:
        return ImageOps.exif_transpose(picture).convert("RGB")


@contextmanager
def _open(path: Path) -> Iterator[Image.Image]:
    try:
        with Image.open(path) as picture:
            yield picture
    except (OSError, Image.DecompressionBombError) as error:
        raise UserError(f"{path} cannot be read as a picture: {error}.") from error
