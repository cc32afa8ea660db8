"""Write test videos that have each frame's number drawn into its picture, and read it back."""

import base64
import io
from fractions import Fraction

import av
import numpy as np
from PIL import Image

SIZE = (128, 64)

_BITS = 8
_SAMPLE_RATE = 48000
_FAST_ENCODER_OPTIONS = {
    "libx265": {"preset": "ultrafast", "x265-params": "log-level=none"},
    "libsvtav1": {"preset": "12"},
    "libvpx-vp9": {"deadline": "realtime"},
}


def draw_number(number):
    """Draw eight bars across the top half, white for each set bit, above a grey half."""
    width, height = SIZE
    pixels = np.full((height, width, 3), 128, np.uint8)
    bars = np.repeat([255 * (number >> bit & 1) for bit in range(_BITS)], width // _BITS)
    pixels[: height // 2] = bars[None, :, None]
    return Image.fromarray(pixels)


def number_in(image):
    """Read the number from an upright picture of a frame, at any size."""
    grey = np.asarray(image.convert("L"))
    row = grey[image.height // 4]
    bar_width = image.width / _BITS
    return sum(1 << bit for bit in range(_BITS) if row[int((bit + 0.5) * bar_width)] > 127)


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
    pixel_format="yuv420p",
    pixel_aspect=1,
    sound=None,
    header_first=False,
):
    """Write a video whose frames are numbered from `first`, and return its path.

    `ticks` gives each frame's timestamp, in frames at `rate`. With `rotation`, the pictures are
    stored turned, and the file says how to show them upright. `sound` names an audio codec.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    container_options = {"movflags": "faststart"} if header_first else {}
    with av.open(f"file:{path}", "w", options=container_options) as container:
        encoder_options = _FAST_ENCODER_OPTIONS.get(codec, {})
        stream = container.add_stream(codec, rate=Fraction(rate), options=encoder_options)
        stream.width, stream.height = size[::-1] if rotation % 180 else size
        stream.pix_fmt = "rgb8" if codec == "gif" else pixel_format
        stream.codec_context.sample_aspect_ratio = Fraction(pixel_aspect)
        stream.gop_size = 12
        stream.bit_rate = 400_000
        if codec in ("libx264", "mpeg4"):
            stream.codec_context.max_b_frames = 2
        if rotation:
            stream.set_display_rotation(rotation)
        audio = container.add_stream(sound, rate=_SAMPLE_RATE, layout="mono") if sound else None
        for number, tick in enumerate(ticks or range(frames), first):
            picture = draw_number(number).resize(size).rotate(-rotation, expand=True)
            frame = av.VideoFrame.from_image(picture)
            frame.pts = tick
            frame.time_base = 1 / Fraction(rate)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
        if audio:
            tone = _make_tone(_SAMPLE_RATE * frames // rate)
            container.mux([*audio.encode(tone), *audio.encode()])
    return path


def _make_tone(sample_count):
    samples = np.sin(np.arange(sample_count, dtype=np.float32) / 20)[None] / 4
    tone = av.AudioFrame.from_ndarray(samples, format="fltp", layout="mono")
    tone.sample_rate = _SAMPLE_RATE
    tone.pts = 0
    return tone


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
    "ten-bit.mkv": {"pixel_format": "yuv420p10le"},
    "hevc.mp4": {"codec": "libx265"},
    "av1.mp4": {"codec": "libsvtav1"},
    "b-frames.avi": {"codec": "mpeg4"},
    "animation.gif": {"codec": "gif"},
    '-it\'s [a] "name" 100%.mp4': {},
}
"""File names and `write_clip` options for the kinds of video that are hard to index.

Each shows FRAMES frames, numbered from 0, and is about twice as wide as it is high.
"""


def numbers_sent(request):
    """Return the numbers in the frames of a request to the scripted server."""
    urls = [part["image_url"]["url"] for part in request.parts if "image_url" in part]
    return [number_in(Image.open(io.BytesIO(base64.b64decode(url.split(",")[1])))) for url in urls]
