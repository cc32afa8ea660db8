"""The inline player against mpv, on one core, on a slow link, and on an hour of 1080p."""

import os
import random
import shutil
import time
from collections import defaultdict
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks import clips
from benchmarks.remote import Remote
from cfgtui.engine import open_project
from cfgtui.engine.video.library import import_videos, open_file
from cfgtui.engine.video.reader import VideoFile
from cfgtui.store.folder import project as folders
from cfgtui.tui.terminal.capabilities import RENDERERS
from cfgtui.tui.viewers.mpv import Mpv
from cfgtui.tui.viewers.position import Position

_STEPS = 40
_PLAY_SECONDS = 8
_SLOW_LINK = (2e6 / 8, 0.1)  # bytes a second, and seconds each way
_TIMELINE_ROW = 19


def make_project(folder: Path, size: tuple[int, int], frames: int) -> VideoFile:
    folders.create(folder)
    with open_project(folder) as project:
        import_videos(project, [clips.write(folder / "clip.mp4", size, frames)])
        return open_file(project, 1)


def cold(folder: Path, renderer: str, *link: float) -> closing[Remote]:
    shutil.rmtree(folder / folders.CACHE_FOLDER, ignore_errors=True)
    return closing(Remote(folder, renderer, *link))


def click(column: int) -> str:
    return "".join(f"\x1b[<0;{column};{_TIMELINE_ROW}{end}" for end in "Mm")


def against_mpv(folder: Path, video: VideoFile) -> None:
    """One mpv draws blocks of the same size, and one draws nothing. Neither seeks with a lead."""
    outputs = {
        "drawing": ["--vo=tct", "--vo-tct-width=58", "--vo-tct-height=16", "--profile=sw-fast"],
        "not drawing": ["--vo=null"],
    }
    times: dict[tuple[str, str], list[float]] = defaultdict(list)
    with ExitStack() as stack:
        app = stack.enter_context(cold(folder, "blocks"))
        players = {
            name: stack.enter_context(closing(Mpv(["--no-config", "--really-quiet", *options])))
            for name, options in outputs.items()
        }
        for mpv in players.values():
            mpv.go_to(Position(video, 0, False, 1, range(0)))
            mpv.command("set_property", "hr-seek-demuxer-offset", 0)

        def time_mpv(action: str, *command: object) -> None:
            for name, mpv in players.items():
                began = time.perf_counter()
                mpv.command_and_wait(*command)
                times[action, name].append(time.perf_counter() - began)
                app.rest(0.1)

        for column in random.Random(0).sample(range(4, 36), 32):
            times["jump", "app"].append(app.key_to_picture(click(column)))
            app.rest(1.5)
            time_mpv("jump", "seek", video.index.time_of(app.frame), "absolute+exact")
        for _ in range(_STEPS):
            times["step back", "app"].append(app.key_to_picture(","))
            app.rest(0.15)
        for _ in range(_STEPS):
            time_mpv("step back", "frame-back-step")
        assert {mpv.frame() for mpv in players.values()} == {app.frame}
        before = sum(app.process.cpu_times()[:2])
        app.rest(20)
        idle = (sum(app.process.cpu_times()[:2]) - before) / 20
    for action, name in (key for key in times if key[1] != "app"):
        ours, theirs = (1000 * median(times[action, who]) for who in ("app", name))
        print(f"{action}: {ours:.1f} ms, mpv {name} {theirs:.1f} ms, ratio {theirs / ours:.2f}")
    print(f"idle: {idle:.2%} of a core")


def play(app: Remote) -> str:
    """Play, pause, and say how that went at the far end."""
    app.send(" ")
    app.until(lambda: app.playing)
    app.rest(1)
    began, first, count = time.perf_counter(), app.frame, len(app.pictures)
    app.rest(_PLAY_SECONDS)
    paused, pictures = time.perf_counter(), app.pictures[count:]
    pace = (app.frame - first) / clips.RATE / (paused - began)
    app.send(" ")
    app.until(lambda: not app.playing)
    return (
        f"{len(pictures) / (paused - began) / clips.RATE:4.0%} of the frames, "
        f"{pace:.2f} of real time, {median(p.size for p in pictures) / 1000:4.0f} KB a frame, "
        f"pause in {time.perf_counter() - paused:.2f} s"
    )


def main() -> None:
    with TemporaryDirectory() as scratch:
        short, long = Path(scratch, "short"), Path(scratch, "long")
        against_mpv(short, make_project(short, (1280, 720), 10_250))
        for renderer in RENDERERS:
            with cold(short, renderer) as app:
                for thread in app.process.threads():
                    os.sched_setaffinity(thread.id, {min(os.sched_getaffinity(0))})
                print(f"{renderer:6} on one core  {play(app)}")
            with cold(short, renderer, *_SLOW_LINK) as app:
                print(f"{renderer:6} at 2 Mbit/s  {play(app)}")
        make_project(long, (1920, 1080), 3600 * clips.RATE)
        for name, folder in (("6 min of 720p", short), ("1 h of 1080p", long)):
            with cold(folder, "blocks") as app:
                played, memory = play(app), []
                for column in range(4, 36, 4):
                    app.send(click(column))
                    app.rest(0.2)
                    app.send(" ")
                    app.rest(4)
                    memory.append(app.process.memory_info().rss / 1e6)
                spread = f"{memory[3]:.0f} MB halfway and {memory[-1]:.0f} MB at the end"
                print(f"{name}: opens in {app.opened:.2f} s, {spread}; {played}")


if __name__ == "__main__":
    main()
