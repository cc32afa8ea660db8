"""Write frames of a video as PNG files, exactly as a model would get them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cfgtui.engine.video import sampling
from cfgtui.engine.video.video_file import VideoFile
from cfgtui.store import permissions
from cfgtui.store.errors import UserError

_BATCH_SIZE = 64  # This bounds the number of frames in memory.


@dataclass(frozen=True)
class Still:
    """A frame that was written to a file."""

    index: int
    seconds: float
    file: str


def write_stills(
    video: VideoFile, numbers: Sequence[int], out: Path, max_pixels: int
) -> list[Still]:
    """Write each numbered frame into the folder `out`, as `<number>.png`."""
    if out.exists() and not out.is_dir():
        raise UserError(f"{out} is a file. Give a folder to write into.")
    permissions.make_folder(out)
    numbers = sorted(set(numbers))
    stills = []
    for start in range(0, len(numbers), _BATCH_SIZE):
        batch = numbers[start : start + _BATCH_SIZE]
        pictures = sampling.decode_frames(video, batch, max_pixels)
        for number, picture in zip(batch, pictures, strict=True):
            path = out / f"{number}.png"
            picture.save(path)
            stills.append(Still(number, video.index.time_of(number), str(path)))
    return stills
