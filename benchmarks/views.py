"""Time a step through two views, opening a clip late in a recording, and a LeRobot import."""

import json
import time
from contextlib import closing
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import polars as pl
import psutil

from benchmarks import clips, player
from benchmarks.transfer import time_call
from cfgtui.engine import (
    ImportVideosRequest,
    add_clip,
    create_project,
    import_lerobot,
    import_videos,
)
from cfgtui.engine.video.locating import open_file
from cfgtui.engine.video.names import find_video
from cfgtui.engine.video.reader import open_reader
from cfgtui.store.folder.project import Project

_SIZE = (1280, 720)
_STEPS = 100
_OPENINGS = 15
_HOUR_FRAMES = 3600 * clips.FPS
_EPISODES = 1000
_EPISODE_FRAMES = 100
_EPISODES_IN_A_FILE = 250
_CAMERAS = ("top", "wrist")


def time_steps(folder: Path) -> None:
    """Press the key for the next frame in the app, with an empty cache."""
    seconds = {}
    for count in (1, 2):
        project_folder = folder / f"views-{count}"
        with create_project(project_folder) as project:
            episode = project_folder / "take"
            episode.mkdir()
            for seed in range(count):
                clips.write(episode / f"{seed}.mp4", _SIZE, 500, seed=seed)
            import_videos(project, ImportVideosRequest(paths=episode, episodes=True))
        with player.start_cold(project_folder, "blocks") as app:
            seconds[count] = median(app.key_to_picture(".") for _ in range(_STEPS))
    one, two = seconds.values()
    print(f"A step: {1000 * two:.1f} ms with two views, {two / one:.2f}× that with one")


def open_first_frame(project: Project, name: str) -> None:
    """Do what the player does before it can draw a video."""
    video = open_file(project, find_video(project.db, name).id)
    with closing(open_reader(video, video.size_within(640 * 360))) as reader:
        reader.read(0)


def time_opening(folder: Path) -> None:
    """Open clips at both ends of an hour, which start equally far after a key frame."""
    with create_project(folder / "hour") as project:
        import_videos(
            project,
            ImportVideosRequest(paths=clips.write(folder / "hour.mp4", _SIZE, _HOUR_FRAMES)),
        )
        times: dict[str, list[float]] = {"early": [], "late": []}
        for name, frame in (("early", 30), ("late", _HOUR_FRAMES - 250 + 30)):
            add_clip(project, "hour", name, frame / clips.FPS, frame / clips.FPS + 5)
        for _ in range(_OPENINGS):
            for name, seconds in times.items():
                seconds.append(time_call(open_first_frame, project, name))
    early, late = map(median, times.values())
    print(f"Opening a clip: {1000 * late:.0f} ms at the end, {late / early:.2f}× that at the start")


def write_dataset(folder: Path) -> int:
    """Write the metadata and the videos of a version 3 dataset, and return the videos' bytes."""
    info = {
        "codebase_version": "v3.0",
        "fps": clips.FPS,
        "features": {camera: {"dtype": "video"} for camera in _CAMERAS},
        "video_path": "{video_key}-{file_index}.mp4",
    }
    (folder / "meta/episodes/chunk-000").mkdir(parents=True)
    (folder / "meta/info.json").write_text(json.dumps(info))
    rows = []
    for number in range(_EPISODES):
        file_index, place = divmod(number, _EPISODES_IN_A_FILE)
        row = {"episode_index": number, "length": _EPISODE_FRAMES, "tasks": ["Pick it up."]}
        for seed, camera in enumerate(_CAMERAS):
            if place == 0:
                path = folder / f"{camera}-{file_index}.mp4"
                clips.write(
                    path,
                    (640, 480),
                    _EPISODES_IN_A_FILE * _EPISODE_FRAMES,
                    seed=2 * file_index + seed,
                )
            row |= {
                f"videos/{camera}/chunk_index": 0,
                f"videos/{camera}/file_index": file_index,
                f"videos/{camera}/from_timestamp": place * _EPISODE_FRAMES / clips.FPS,
                f"videos/{camera}/to_timestamp": (place + 1) * _EPISODE_FRAMES / clips.FPS,
            }
        rows.append(row)
    pl.DataFrame(rows).write_parquet(folder / "meta/episodes/chunk-000/file-000.parquet")
    return sum(path.stat().st_size for path in folder.glob("*.mp4"))


def time_import(folder: Path) -> None:
    """Compare the bytes that an import reads with the size of the files. This needs Linux."""
    size = write_dataset(folder / "dataset")
    with create_project(folder / "robot") as project:
        read_before, started = psutil.Process().io_counters().read_chars, time.monotonic()
        report = import_lerobot(project, folder / "dataset")
        read = psutil.Process().io_counters().read_chars - read_before
    print(
        f"Importing {report.added:,} episodes: {time.monotonic() - started:.1f} s, reading "
        f"{read / size:.2f}× their {size / 1e6:,.0f} MB"
    )


def main() -> None:
    """Measure each in a folder of its own."""
    for measure in (time_steps, time_opening, time_import):
        with TemporaryDirectory() as scratch:
            measure(Path(scratch))


if __name__ == "__main__":
    main()
