"""The command that renders the named clips, or all of them, into the clips folder."""

import argparse
from dataclasses import replace
from pathlib import Path

from .clips import CLIPS, SIDE_CAMERAS
from .simulation import render_frames
from .video import write_video

FPS = 20
FOLDER = Path(__file__).resolve().parent.parent / "clips"


def main() -> None:
    """Render the clips named on the command line, and print the path of each."""
    parser = argparse.ArgumentParser(
        prog=f"python -m {__package__}",
        description="Render the sample clips. Set MUJOCO_GL=osmesa where there is no display.",
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"one of {', '.join(CLIPS)}")
    names = parser.parse_args().names or list(CLIPS)
    if unknown := [name for name in names if name not in CLIPS]:
        parser.error(f"no clip named {', '.join(unknown)}; choose from {', '.join(CLIPS)}")

    FOLDER.mkdir(exist_ok=True)
    for name in names:
        path = FOLDER / f"{name}.mp4"
        write_video(path, render_frames(CLIPS[name], FPS), FPS)
        print(path)
        if name in SIDE_CAMERAS:
            path = FOLDER.with_name("side_camera") / f"{name}.mp4"
            path.parent.mkdir(exist_ok=True)
            clip = replace(CLIPS[name], camera=SIDE_CAMERAS[name])
            write_video(path, render_frames(clip, FPS), FPS)
            print(path)


if __name__ == "__main__":
    main()
