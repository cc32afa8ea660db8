"""Videos of every kind that is made of views, with the numbers that their frames must show."""

from pathlib import Path

import av

from cfgtui.engine.video.locating import open_file
from cfgtui.engine.video.names import find_video
from tests.support.clips import draw_number, number_in, write_clip

LEROBOT = Path(__file__).parents[1] / "lerobot"

NUMBERS = {
    ("cut", ""): range(33, 71),
    ("pictures", ""): range(8, 20),
    ("take", "left"): range(50),
    ("take", "right"): range(100, 120),
    ("part", "left"): range(25, 40),
    ("part", "right"): range(106, 112),
    ("episode_000002", "top"): range(48, 71),
    ("episode_000002", "wrist"): range(176, 199),
}
"""By video and view, the number in each frame. "right" has 10 frames a second, and began late."""


def write_pictures(folder, numbers, name="frame{}.png"):
    """Write a picture for each number, whose name has no leading zeros."""
    folder.mkdir(parents=True, exist_ok=True)
    for number in numbers:
        draw_number(number).save(folder / name.format(number))
    return folder


def import_all_kinds(cli):
    """Add the videos of `NUMBERS` to the project, from files in the current folder."""
    cli("import", "videos", write_clip(Path("long.mp4"), 150, sound="aac"))
    cli("clips", "add", "long", "cut", "--start", "1.32", "--end", "0:02.84")
    cli("import", "videos", write_pictures(Path("pictures"), range(8, 20)), "--fps", 3)
    write_clip(Path("takes/take/left.mp4"), 50)
    write_clip(Path("takes/take/take_right.mkv"), 20, rate=10, first=100)
    cli("import", "videos", "takes", "--episodes", "--offset", "right=0.4")
    cli("clips", "add", "take", "part", "--start", 1, "--end", 1.6)
    cli("import", "lerobot", LEROBOT / "v3")


def open_view(project, name, view=""):
    """Open a video by its name, with one view or all."""
    video = open_file(project, find_video(project.db, name).id)
    return video.choose_views([view] if view else [])


def numbers_in_file(path):
    """Decode a file with FFmpeg alone, and return the number in each frame."""
    with av.open(str(path)) as container:
        return [number_in(frame.to_image()) for frame in container.decode(video=0)]
