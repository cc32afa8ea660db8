"""Time the inline video player against mpv, on one core, on a slow link and on an hour of 1080p."""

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
from benchmarks.remote import LOCAL_LINK, Link, RemoteApp
from cfgtui.engine import ImportVideosRequest, create_project, import_videos
from cfgtui.engine.video.locating import open_file
from cfgtui.engine.video.video_file import VideoFile
from cfgtui.store.folder.project import CACHE_FOLDER
from cfgtui.tui.terminal.capabilities import RENDERERS
from cfgtui.tui.viewers.mpv import Mpv
from cfgtui.tui.viewers.position import Position

_JUMPS = 32
_STEPS_BACK = 40
_PLAY_SECONDS = 8
_IDLE_SECONDS = 20
_SLOW_LINK = Link(bytes_per_second=2e6 / 8, delay_seconds=0.1)
_TIMELINE_ROW = 29
_TIMELINE_COLUMNS = range(4, 36)

# One mpv draws blocks at the size of the app's picture, and the other draws nothing.
_MPV_OPTIONS = {
    "drawing": ["--vo=tct", "--vo-tct-width=75", "--vo-tct-height=21", "--profile=sw-fast"],
    "not drawing": ["--vo=null"],
}

Timings = dict[str, list[float]]
"""The seconds that one action took each time, under "app" and under the name of each mpv."""


def make_project(folder: Path, size: tuple[int, int], frames: int) -> VideoFile:
    """Create a project with one synthetic clip, and return that clip."""
    with create_project(folder) as project:
        clip = clips.write(folder / "clip.mp4", size, frames)
        import_videos(project, ImportVideosRequest(paths=clip))
        return open_file(project, 1)


def start_cold(folder: Path, renderer: str, link: Link = LOCAL_LINK) -> closing[RemoteApp]:
    """Start the app with the project's cache emptied."""
    shutil.rmtree(folder / CACHE_FOLDER, ignore_errors=True)
    return closing(RemoteApp(folder, renderer, link))


def timeline_click(column: int) -> str:
    """Return the escape sequences for a mouse press and release on the timeline."""
    event = f"\x1b[<0;{column};{_TIMELINE_ROW}"
    return f"{event}M{event}m"


def start_mpv_players(video: VideoFile, stack: ExitStack) -> dict[str, Mpv]:
    """Start each mpv, paused on the video's first frame. The stack closes them."""
    players = {}
    for name, options in _MPV_OPTIONS.items():
        mpv = stack.enter_context(closing(Mpv(["--no-config", "--really-quiet", *options])))
        mpv.go_to(Position(video, frame=0, playing=False, speed=1, frames=range(0)))
        # Starting a seek before its target would make mpv decode more frames than it needs.
        mpv.command("set_property", "hr-seek-demuxer-offset", 0)
        players[name] = mpv
    return players


def time_mpv_command(
    app: RemoteApp, players: dict[str, Mpv], timings: Timings, *command: object
) -> None:
    """Run a command in each mpv, and add its time to `timings`."""
    for name, mpv in players.items():
        started_at = time.perf_counter()
        mpv.command_and_wait(*command)
        timings[name].append(time.perf_counter() - started_at)
        app.rest(0.1)


def time_jumps(app: RemoteApp, players: dict[str, Mpv], video: VideoFile) -> Timings:
    """Click on random places of the timeline, and have each mpv seek to the same frames."""
    timings: Timings = defaultdict(list)
    for column in random.Random(0).sample(_TIMELINE_COLUMNS, _JUMPS):
        timings["app"].append(app.key_to_picture(timeline_click(column)))
        app.rest(1.5)
        target_seconds = video.index.time_of(app.frame)
        time_mpv_command(app, players, timings, "seek", target_seconds, "absolute+exact")
    return timings


def time_steps_back(app: RemoteApp, players: dict[str, Mpv]) -> Timings:
    """Step back one frame at a time, in the app and then in each mpv."""
    timings: Timings = defaultdict(list)
    for _ in range(_STEPS_BACK):
        timings["app"].append(app.key_to_picture(","))
        app.rest(0.15)
    for _ in range(_STEPS_BACK):
        time_mpv_command(app, players, timings, "frame-back-step")
    assert {mpv.frame() for mpv in players.values()} == {app.frame}
    return timings


def idle_cpu_share(app: RemoteApp) -> float:
    """Return the share of one core that the app uses while it is paused."""
    before = app.cpu_seconds()
    app.rest(_IDLE_SECONDS)
    return (app.cpu_seconds() - before) / _IDLE_SECONDS


def report_against_mpv(folder: Path, video: VideoFile) -> None:
    """Print the median times of a jump and of a step back beside mpv's, and the idle load."""
    with start_cold(folder, "blocks") as app, ExitStack() as stack:
        players = start_mpv_players(video, stack)
        jumps = time_jumps(app, players, video)
        steps_back = time_steps_back(app, players)
        idle_share = idle_cpu_share(app)
    for action, timings in (("jump", jumps), ("step back", steps_back)):
        app_ms = 1000 * median(timings["app"])
        for name in players:
            mpv_ms = 1000 * median(timings[name])
            print(
                f"{action}: {app_ms:.1f} ms, mpv {name} {mpv_ms:.1f} ms, "
                f"ratio {mpv_ms / app_ms:.2f}"
            )
    print(f"idle: {idle_share:.2%} of a core")


def measure_playback(app: RemoteApp) -> str:
    """Play for a while and pause, and describe what arrived at the user's end of the link."""
    app.send(" ")
    app.wait_until(lambda: app.playing)
    app.rest(1)

    started_at = time.perf_counter()
    first_frame = app.frame
    earlier_pictures = len(app.pictures)
    app.rest(_PLAY_SECONDS)
    paused_at = time.perf_counter()
    pictures = app.pictures[earlier_pictures:]
    frames_advanced = app.frame - first_frame

    app.send(" ")
    app.wait_until(lambda: not app.playing)
    seconds_to_pause = time.perf_counter() - paused_at

    frames_due = (paused_at - started_at) * clips.FPS
    kb_per_frame = median(picture.size_bytes for picture in pictures) / 1000
    return (
        f"{len(pictures) / frames_due:5.1%} of the frames, "
        f"{frames_advanced / frames_due:.2f} of real time, {kb_per_frame:4.0f} KB a frame, "
        f"pause in {seconds_to_pause:.2f} s"
    )


def report_renderer(folder: Path, renderer: str) -> None:
    """Print how a renderer plays with the app pinned to one core, and over the slow link."""
    with start_cold(folder, renderer) as app:
        first_core = min(os.sched_getaffinity(0))
        for thread in app.process.threads():
            os.sched_setaffinity(thread.id, {first_core})
        print(f"{renderer:6} on one core  {measure_playback(app)}")
    with start_cold(folder, renderer, _SLOW_LINK) as app:
        print(f"{renderer:6} at 2 Mbit/s  {measure_playback(app)}")
    if renderer in ("iterm2", "sixel"):
        with closing(RemoteApp(folder, renderer, _SLOW_LINK, full_size=True)) as app:
            print(f"{renderer:6} at 2 Mbit/s and full size  {measure_playback(app)}")


def report_memory(label: str, folder: Path) -> None:
    """Print the time to open a clip, and the app's memory as it plays at eight places in it."""
    with start_cold(folder, "blocks") as app:
        playback = measure_playback(app)
        memory_mb = []
        for column in _TIMELINE_COLUMNS[::4]:
            app.send(timeline_click(column))
            app.rest(0.2)
            app.send(" ")
            app.rest(4)
            memory_mb.append(app.process.memory_info().rss / 1e6)
        print(
            f"{label}: opens in {app.seconds_to_open:.2f} s, {memory_mb[3]:.0f} MB halfway "
            f"and {memory_mb[-1]:.0f} MB at the end; {playback}"
        )


def main() -> None:
    """Measure everything on a short clip, and the memory on a long one too."""
    with TemporaryDirectory() as scratch:
        short_project = Path(scratch, "short")
        short_video = make_project(short_project, (1280, 720), 10_250)
        report_against_mpv(short_project, short_video)
        for renderer in RENDERERS:
            report_renderer(short_project, renderer)

        long_project = Path(scratch, "long")
        make_project(long_project, (1920, 1080), 3600 * clips.FPS)
        report_memory("6 min of 720p", short_project)
        report_memory("1 h of 1080p", long_project)


if __name__ == "__main__":
    main()
