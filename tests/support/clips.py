"""Video files with each frame's number drawn into its picture."""

import base64
import io
from fractions import Fraction

import av
import numpy as np
from PIL import Image

BITS = 8
SIZE = (128, 64)


def picture(number):
    """Eight bars across the top half, light for a set bit, above a grey half."""
    width, height = SIZE
    pixels = np.full((height, width, 3), 128, np.uint8)
    bars = np.repeat([255 * (number >> bit & 1) for bit in range(BITS)], width // BITS)
    pixels[: height // 2] = bars[None, :, None]
    return pixels


def number_in(image):
    grey = np.asarray(image.convert("L"))
    row, step = grey[grey.shape[0] // 4], grey.shape[1] / BITS
    return sum(int(row[int((bit + 0.5) * step)] > 127) << bit for bit in range(BITS))


def write_clip(
    path,
    frames=40,
    *,
    codec="libx264",
    rate=25,
    ticks=None,
    rotation=0,
    first=0,
    size=SIZE,
    pixels="yuv420p",
    pixel_aspect=1,
    sound=None,
    header_first=False,
):
    """`ticks` gives each frame's timestamp, in frames at `rate`. Shown rightly, it is upright."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(
        f"file:{path}", "w", options={"movflags": "faststart"} if header_first else {}
    ) as container:
        stream = container.add_stream(codec, rate=Fraction(rate), options=_QUICKLY.get(codec, {}))
        stream.width, stream.height = size[::-1] if rotation % 180 else size
        stream.pix_fmt = "rgb8" if codec == "gif" else pixels
        stream.codec_context.sample_aspect_ratio = Fraction(pixel_aspect)
        stream.gop_size = 12
        stream.bit_rate = 400_000
        if codec in ("libx264", "mpeg4"):
            stream.codec_context.max_b_frames = 2
        if rotation:
            stream.set_display_rotation(rotation)
        audio = container.add_stream(sound, rate=48000, layout="mono") if sound else None
        for number, tick in enumerate(ticks or range(frames), first):
            stored = Image.fromarray(picture(number)).resize(size).rotate(-rotation, expand=True)
            frame = av.VideoFrame.from_image(stored)
            frame.pts, frame.time_base = tick, 1 / Fraction(rate)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
        if audio:
            tone = np.sin(np.arange(48000 * frames // rate, dtype=np.float32) / 20)[None] / 4
            samples = av.AudioFrame.from_ndarray(tone, format="fltp", layout="mono")
            samples.sample_rate, samples.pts = 48000, 0
            container.mux([*audio.encode(samples), *audio.encode()])
    return path


_QUICKLY = {
    "libx265": {"preset": "ultrafast", "x265-params": "log-level=none"},
    "libsvtav1": {"preset": "12"},
    "libvpx-vp9": {"deadline": "realtime"},
}

FRAMES = 150
KINDS = {
    "b-frames.mp4": {},
    "ntsc.mov": {"rate": Fraction(30000, 1001)},
    "variable.mp4": {"ticks": [n + n * n // 40 for n in range(FRAMES)]},
    "late-start.mkv": {"ticks": range(50, 50 + FRAMES)},
    "after-its-sound.mp4": {"ticks": range(20, 20 + FRAMES), "sound": "aac"},
    "edit-list.mp4": {"ticks": range(-5, FRAMES), "first": -5},
    "turned.mp4": {"rotation": 90},
    "odd-size.webm": {"codec": "libvpx-vp9", "size": (127, 63)},
    "wide-pixels.mp4": {"size": (64, 64), "pixel_aspect": 2},
    "ten-bit.mkv": {"pixels": "yuv420p10le"},
    "hevc.mp4": {"codec": "libx265"},
    "av1.mp4": {"codec": "libsvtav1"},
    "b-frames.avi": {"codec": "mpeg4"},
    "animation.gif": {"codec": "gif"},
    '-it\'s [a] "name" 100%.mp4': {},
}
"""Each has FRAMES frames that show, numbered from 0, and is about twice as wide as high."""


def numbers_sent(request):
    """Of the frames in a request to the scripted server."""
    urls = [part["image_url"]["url"] for part in request.parts if "image_url" in part]
    return [number_in(Image.open(io.BytesIO(base64.b64decode(url.split(",")[1])))) for url in urls]
