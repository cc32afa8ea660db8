"""Encode frames for a chat completion request."""

import base64
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from cfgtui.engine.models.interface import ExecutionMode
from cfgtui.engine.video.sampling import Frames
from cfgtui.store.folder.settings import ModelSpec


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
    """Encode each frame as an image, after a line of text that gives its time."""
    if frames is None:
        return EncodedFrames()
    parts: list[dict[str, Any]] = []
    for picture, seconds in zip(frames.pictures, frames.times, strict=True):
        jpeg = io.BytesIO()
        picture.save(jpeg, "JPEG", quality=90)
        url = f"data:image/jpeg;base64,{base64.b64encode(jpeg.getvalue()).decode()}"
        parts.append({"type": "text", "text": f"Frame at {seconds:.2f} s:"})
        parts.append({"type": "image_url", "image_url": {"url": url}})
    return EncodedFrames(parts, count=len(frames.pictures))
