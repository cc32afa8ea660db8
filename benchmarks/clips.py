"""Long clips in which every part of the picture moves, as when a camera pans."""

from pathlib import Path

import av
import numpy as np
from PIL import Image

RATE = 30
KEY_FRAME_EVERY = 250


def write(path: Path, size: tuple[int, int], frames: int) -> Path:
    """One group of pictures is encoded, and then repeated."""
    once = path.with_stem("once")
    random = np.random.default_rng(0)
    width, height = size
    layers = [
        Image.fromarray(random.integers(0, 256, (rows, 3 * rows, 3), np.uint8)).resize(
            (width + 2 * KEY_FRAME_EVERY, height), Image.Resampling.BICUBIC
        )
        for rows in (6, 60)
    ]
    scene = Image.blend(*layers, 0.3)
    options = {"preset": "veryfast", "x264-params": f"keyint={KEY_FRAME_EVERY}:scenecut=0"}
    with av.open(once, "w") as container:
        stream = container.add_stream("libx264", rate=RATE, options=options)
        stream.width, stream.height = size
        for number in range(KEY_FRAME_EVERY):
            frame = av.VideoFrame.from_image(
                scene.crop((2 * number, 0, 2 * number + width, height))
            )
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    with av.open(path, "w") as container:
        for repeat in range(frames // KEY_FRAME_EVERY):
            with av.open(once) as source:
                if repeat == 0:
                    stream = container.add_stream_from_template(source.streams.video[0])
                for packet in source.demux():
                    if packet.size:
                        shift = round(repeat * KEY_FRAME_EVERY / RATE / packet.time_base)
                        packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                        packet.stream = stream
                        container.mux(packet)
    once.unlink()
    return path
