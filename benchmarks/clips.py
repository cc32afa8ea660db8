"""Write long H.264 clips in which all of the picture moves, as when a camera pans."""

from pathlib import Path

import av
import numpy as np
from PIL import Image

FPS = 30
_KEY_FRAME_INTERVAL = 250
_PAN_PIXELS_PER_FRAME = 2


def write(path: Path, size: tuple[int, int], frames: int, fps: int = FPS, seed: int = 0) -> Path:
    """Write a clip and return its path. Its length is rounded down to a key frame interval.

    Only one interval is encoded, and its packets are then repeated, so an hour is quick to write.
    """
    segment = path.with_stem(f"{path.stem}-segment")
    _encode_segment(segment, size, fps, seed)
    _repeat_segment(segment, path, frames // _KEY_FRAME_INTERVAL, fps)
    segment.unlink()
    return path


def _make_scene(width: int, height: int, seed: int) -> Image.Image:
    """Return a picture of coarse and fine coloured noise."""
    random = np.random.default_rng(seed)
    layers = []
    for rows in (6, 60):
        noise = Image.fromarray(random.integers(0, 256, (rows, 3 * rows, 3), np.uint8))
        layers.append(noise.resize((width, height), Image.Resampling.BICUBIC))
    coarse, fine = layers
    return Image.blend(coarse, fine, 0.3)


def _encode_segment(path: Path, size: tuple[int, int], fps: int, seed: int) -> None:
    """Encode one key frame interval of a pan across the scene."""
    width, height = size
    scene = _make_scene(width + _PAN_PIXELS_PER_FRAME * _KEY_FRAME_INTERVAL, height, seed)
    options = {"preset": "veryfast", "x264-params": f"keyint={_KEY_FRAME_INTERVAL}:scenecut=0"}
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", rate=fps, options=options)
        stream.width, stream.height = size
        for number in range(_KEY_FRAME_INTERVAL):
            left = _PAN_PIXELS_PER_FRAME * number
            frame = av.VideoFrame.from_image(scene.crop((left, 0, left + width, height)))
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


def _repeat_segment(segment: Path, path: Path, repeats: int, fps: int) -> None:
    with av.open(path, "w") as container:
        for repeat in range(repeats):
            start_seconds = repeat * _KEY_FRAME_INTERVAL / fps
            with av.open(segment) as source:
                if repeat == 0:
                    stream = container.add_stream_from_template(source.streams.video[0])
                for packet in source.demux():
                    if not packet.size:  # The demuxer ends with an empty packet.
                        continue
                    shift = round(start_seconds / packet.time_base)
                    packet.pts += shift
                    packet.dts += shift
                    packet.stream = stream
                    container.mux(packet)
