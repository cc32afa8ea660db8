"""A video's speech, from Whisper. Each file is transcribed once, and kept in the cache."""

import json
import threading
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import av
import numpy as np
import numpy.typing as npt

from cfgtui.engine import models
from cfgtui.engine.formats.writing import to_json_file, write_atomically
from cfgtui.engine.video.index import open_video
from cfgtui.engine.video.reader import VideoFile
from cfgtui.store.errors import UserError, shorten_error
from cfgtui.store.hashing import digest

Segment = dict[str, Any]

_RATE = 16_000
_SILENT = 1e-3  # Whisper makes up words for silence
_one_at_a_time = threading.Lock()


def transcript(video: VideoFile, whisper: str, cache: Path) -> list[Segment]:
    """Its times are those of the frames."""
    path = cache / "transcripts" / f"{video.fingerprint}-{digest(whisper)}.json"
    with _one_at_a_time:
        with suppress(OSError, ValueError):
            known: list[Segment] = json.loads(path.read_bytes())
            return known
        segments = _transcribe(video, whisper)
        with suppress(OSError):  # it is only a cache
            write_atomically({path: to_json_file(segments)})
    return segments


def _transcribe(video: VideoFile, whisper: str) -> list[Segment]:
    sound, begins = _sound(video)
    if not len(sound) or np.abs(sound).max() < _SILENT:
        return []
    heard = _pipeline(whisper)({"raw": sound, "sampling_rate": _RATE}, return_timestamps=True)
    return [
        {
            "start": round(begins + (start or 0), 2),
            "end": round(begins + (end or len(sound) / _RATE), 2),
        }
        | {"text": chunk["text"].strip()}
        for chunk in heard["chunks"]
        for start, end in [chunk["timestamp"]]
    ]


def _sound(video: VideoFile) -> tuple[npt.NDArray[np.float32], float]:
    """In mono, and how long after the first frame it begins."""
    parts, begins = [np.zeros(0, np.float32)], None
    with open_video(video.path) as container:
        resampler = av.AudioResampler("flt", "mono", _RATE)
        for frame in container.decode(audio=0) if container.streams.audio else ():
            begins = frame.time if begins is None else begins
            parts += [each.to_ndarray()[0].astype(np.float32) for each in resampler.resample(frame)]
    return np.concatenate(parts), (begins or 0) - video.index.times[0]


@lru_cache(1)
def _pipeline(whisper: str) -> Any:
    models.require_extra("Transcribing speech", "local", "torch", "transformers")
    import transformers

    try:
        return transformers.pipeline("automatic-speech-recognition", whisper)
    except (OSError, ValueError) as error:
        raise UserError(
            f"{whisper} could not be loaded. Check `whisper` under [agent]: {shorten_error(error)}"
        ) from error
