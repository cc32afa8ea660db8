"""Encodes frames as an H.264 file."""

from collections.abc import Iterable
from pathlib import Path

import av

from .film import Frame
from .scene import HEIGHT, WIDTH


def write_video(path: Path, frames: Iterable[Frame], fps: int) -> None:
    with av.open(str(path), "w", options={"movflags": "+faststart"}) as container:
        # One thread keeps the bytes independent of the core count, and a key frame
        # every second keeps seeking quick.
        options = {"crf": "21", "threads": "1", "g": str(fps)}
        stream = container.add_stream("libx264", rate=fps, options=options)
        stream.width, stream.height, stream.pix_fmt = WIDTH, HEIGHT, "yuv420p"
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="rgb24")))
        container.mux(stream.encode(None))
