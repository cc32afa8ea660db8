"""Encode frames for a chat completion request, as separate images or as one video."""

import base64
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from PIL import Image

from cfgtui.engine.models.interface import ExecutionMode
from cfgtui.engine.video.sampling import Frames
from cfgtui.store.folder.settings import ModelSpec

_TICKS_PER_SECOND = 1000
"""The frame rate that a video is said to have, so that a frame's index is its time in ms."""


@dataclass(frozen=True)
class EncodedFrames:
    """What a request needs in order to show some frames, or none."""

    parts: Sequence[Mapping[str, Any]] = ()
    """The parts of the message that come before the prompt's text."""
    request_fields: Mapping[str, Any] = field(default_factory=dict)
    """Further fields of the request's body."""
    mode: ExecutionMode = ExecutionMode.SERVED
    count: int = 0
    """The number of frames."""


def encode_frames(spec: ModelSpec, frames: Frames | None) -> EncodedFrames:
    """Encode the frames in the form that the model's `frames_as` names."""
    if frames is None:
        return EncodedFrames()
    return _encode_video(frames) if spec.frames_as == "video" else _encode_images(frames)


def _encode_images(frames: Frames) -> EncodedFrames:
    """Encode each frame as an image, after a line of text that gives its time."""
    parts: list[dict[str, Any]] = []
    for label, view in frames.by_view():
        parts += _label_parts(label)
        for picture, seconds in zip(view.pictures, view.times, strict=True):
            url = f"data:image/jpeg;base64,{_base64_jpeg(picture)}"
            parts.append({"type": "text", "text": f"Frame at {seconds:.2f} s:"})
            parts.append({"type": "image_url", "image_url": {"url": url}})
    return EncodedFrames(parts, count=len(frames.pictures))


def _encode_video(frames: Frames) -> EncodedFrames:
    """Encode the frames as vLLM's sequence of JPEGs, with the fields that say when each was taken.

    Qwen3-VL takes a frame's time to be its index divided by `fps`. Qwen2.5-VL knows only the rate
    of the frames, and takes that from their number, `total_num_frames` and `fps`.
    """
    ((label, _),) = frames.by_view()  # These fields hold for all of a request's videos alike.
    jpegs = [_base64_jpeg(picture) for picture in frames.pictures]
    indices = [round(seconds * _TICKS_PER_SECOND) for seconds in frames.times]
    if len(jpegs) == 1:
        # Qwen-VL reads frames in pairs. Qwen3-VL pads any other odd number, but refuses one.
        jpegs, indices = jpegs * 2, indices * 2
    total_ticks = max(len(jpegs), round(frames.seconds * _TICKS_PER_SECOND))
    duration = total_ticks / _TICKS_PER_SECOND
    video = {
        "num_frames": len(jpegs),  # Without this, vLLM keeps only the first 32.
        "fps": _TICKS_PER_SECOND,
        "frames_indices": indices,
        "total_num_frames": total_ticks,
        "duration": duration,
        "do_sample_frames": False,
    }
    # These replace any sampling that the server was started with.
    processor = {"do_sample_frames": False, "fps": len(jpegs) / duration}
    url = f"data:video/jpeg;base64,{','.join(jpegs)}"
    return EncodedFrames(
        [*_label_parts(label), {"type": "video_url", "video_url": {"url": url}}],
        {"media_io_kwargs": {"video": video}, "mm_processor_kwargs": processor},
        ExecutionMode.SERVED_VIDEO,
        count=len(frames.pictures),
    )


def _label_parts(label: str) -> list[dict[str, Any]]:
    return [{"type": "text", "text": label}] if label else []


def _base64_jpeg(picture: Image.Image) -> str:
    jpeg = io.BytesIO()
    picture.save(jpeg, "JPEG", quality=90)
    return base64.b64encode(jpeg.getvalue()).decode()
