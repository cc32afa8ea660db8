"""Transcribes a video's speech with Whisper. Each file is transcribed once, and then cached."""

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
from cfgtui.engine.video.video_file import VideoFile
from cfgtui.engine.video.writer import playable_file
from cfgtui.store.errors import UserError, shorten_error
from cfgtui.store.hashing import digest

Segment = dict[str, Any]
"""A stretch of speech, with the keys `start`, `end` and `text`."""

_SAMPLE_RATE = 16_000
_SILENCE_AMPLITUDE = 1e-3
_transcription_lock = threading.Lock()


def transcript(video: VideoFile, whisper: str, cache: Path) -> list[Segment]:
    """Return the speech in a video, timed in seconds from its first frame.

    `whisper` is the name or path of the Whisper model, and `cache` is the project's cache folder.
    """
    path = cache / "transcripts" / f"{video.fingerprint}-{digest(whisper)}.json"
    with _transcription_lock:
        with suppress(OSError, ValueError):
            cached: list[Segment] = json.loads(path.read_bytes())
            return cached
        segments = _transcribe(video, whisper)
        with suppress(OSError):  # A cache that cannot be written only costs time.
            write_atomically({path: to_json_file(segments)})
    return segments


def _transcribe(video: VideoFile, whisper: str) -> list[Segment]:
    samples, offset = _decode_audio(video)
    # Whisper makes up words for silence, so it is not asked about a silent video.
    if len(samples) == 0 or np.abs(samples).max() < _SILENCE_AMPLITUDE:
        return []
    pipeline = _load_pipeline(whisper)
    output = pipeline({"raw": samples, "sampling_rate": _SAMPLE_RATE}, return_timestamps=True)
    duration = len(samples) / _SAMPLE_RATE
    segments = []
    for chunk in output["chunks"]:
        start, end = chunk["timestamp"]  # Whisper may leave either out.
        segments.append(
            {
                "start": round(offset + (start or 0), 2),
                "end": round(offset + (end or duration), 2),
                "text": chunk["text"].strip(),
            }
        )
    return segments


def _decode_audio(video: VideoFile) -> tuple[npt.NDArray[np.float32], float]:
    """Return the audio as mono samples, and how many seconds after the first frame it starts."""
    chunks = [np.zeros(0, np.float32)]
    start_time = None
    if video.picture_names:
        return chunks[0], 0
    with open_video(playable_file(video)) as container:
        if container.streams.audio:
            resampler = av.AudioResampler("flt", "mono", _SAMPLE_RATE)
            for frame in container.decode(audio=0):
                if start_time is None:
                    start_time = frame.time
                for resampled in resampler.resample(frame):
                    chunks.append(resampled.to_ndarray()[0].astype(np.float32))
    first_frame_time = video.index.times[0] if video.is_whole_file else 0
    return np.concatenate(chunks), (start_time or 0) - first_frame_time


@lru_cache(1)
def _load_pipeline(whisper: str) -> Any:
    models.require_extra("Transcribing speech", "local", "torch", "transformers")
    import transformers

    try:
        return transformers.pipeline("automatic-speech-recognition", whisper)
    except (OSError, ValueError) as error:
        raise UserError(
            f"{whisper} could not be loaded. Check `whisper` under [agent]: {shorten_error(error)}"
        ) from error
