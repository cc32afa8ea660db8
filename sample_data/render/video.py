"""Encodes frames as an H.264 file."""

from collections.abc import Iterable
from pathlib import Path

import av

from .scene import HEIGHT, WIDTH
from .simulation import Frame


def write_video(path: Path, frames: Iterable[Frame], fps: int) -> None:
    """Write RGB frames to an MP4 file that can start playing before it is fully loaded."""
    with av.open(str(path), "w", options={"movflags": "+faststart"}) as container:
        # One thread keeps the bytes independent of the core count, and a key frame
        # every second keeps seeking quick.
        options = {"crf": "21", "threads": "1", "g": str(fps)}
        stream = container.add_stream("libx264", rate=fps, options=options)
        stream.width = WIDTH
        stream.height = HEIGHT
        stream.pix_fmt = "yuv420p"
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="rgb24")))
        container.mux(stream.encode(None))  # This flushes the encoder.
