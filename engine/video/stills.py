"""Write some of a video's frames as pictures, just as a model would get them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cfgtui.engine.projects import open_project
from cfgtui.engine.video import sampling
from cfgtui.engine.video.index import build_index
from cfgtui.engine.video.library import open_file
from cfgtui.engine.video.names import videos_named
from cfgtui.engine.video.reader import VideoFile
from cfgtui.store import project as folders
from cfgtui.store import sharing
from cfgtui.store.errors import UserError

_AT_ONCE = 64


@dataclass(frozen=True)
class Still:
    index: int
    seconds: float
    file: str


def find_video(folder: Path | None, name: str) -> VideoFile:
    """A file, else one of the project's videos."""
    if (path := Path(name)).is_file():
        return VideoFile(path.resolve(), build_index(path))
    if folders.locate(folder) is None:
        raise UserError(f"{name} is not a file, and there is no project here to hold such a video.")
    with open_project(folder) as project:
        first, *more = videos_named(project.db, [name])
        if more:
            raise UserError(f"{name!r} matches {len(more) + 1} videos. Name one.")
        return open_file(project, first.id)


def write_stills(
    video: VideoFile, numbers: Sequence[int], out: Path, max_pixels: int
) -> list[Still]:
    if out.exists() and not out.is_dir():
        raise UserError(f"{out} is a file. Give a folder to write into.")
    sharing.make_folder(out)
    stills, ordered = [], sorted(set(numbers))
    for batch in (ordered[at : at + _AT_ONCE] for at in range(0, len(ordered), _AT_ONCE)):
        for number, picture in zip(
            batch, sampling.pictures_of(video, batch, max_pixels), strict=True
        ):
            picture.save(path := out / f"{number}.png")
            stills.append(Still(number, video.index.time_of(number), str(path)))
    return stills
