"""Write some of a video's frames as pictures, just as a model would get them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cfgtui.engine.video import sampling
from cfgtui.engine.video.reader import VideoFile
from cfgtui.store import permissions
from cfgtui.store.errors import UserError

_AT_ONCE = 64


@dataclass(frozen=True)
class Still:
    index: int
    seconds: float
    file: str


def write_stills(
    video: VideoFile, numbers: Sequence[int], out: Path, max_pixels: int
) -> list[Still]:
    if out.exists() and not out.is_dir():
        raise UserError(f"{out} is a file. Give a folder to write into.")
    permissions.make_folder(out)
    stills, ordered = [], sorted(set(numbers))
    for batch in (ordered[at : at + _AT_ONCE] for at in range(0, len(ordered), _AT_ONCE)):
        for number, picture in zip(
            batch, sampling.decode_frames(video, batch, max_pixels), strict=True
        ):
            picture.save(path := out / f"{number}.png")
            stills.append(Still(number, video.index.time_of(number), str(path)))
    return stills
