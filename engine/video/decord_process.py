"""Read frames with decord in worker processes, because it can hang or crash in native code.

A worker runs this file as a script. It reads one JSON request per line, and answers each with a
status byte, followed on success by the raw RGB pixels.
"""

import atexit
import json
import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt

_TIMEOUT_SECONDS = 120
_TIME_TOLERANCE_SECONDS = 2e-3
# Workers are reused, since starting one takes longer than reading a short video. They are
# replaced now and then, since decord leaks memory.
_MAX_REQUESTS_PER_WORKER = 200
_SUCCESS = b"+"
_MISMATCH = b"-"
_STDOUT, _STDERR = 1, 2


class _Worker:
    """The parent's handle on one worker process."""

    def __init__(self) -> None:
        self.request_count = 0
        self._process = subprocess.Popen(
            [sys.executable, "-P", __file__],  # -P keeps this folder off the import path.
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )

    def read(self, request: object, byte_count: int) -> bytes | None:
        """Return the pixels, or None on a mismatch. Raise BrokenPipeError if the worker died."""
        assert self._process.stdin and self._process.stdout
        self.request_count += 1
        self._process.stdin.write(f"{json.dumps(request)}\n".encode())
        self._process.stdin.flush()
        status = self._process.stdout.read(1)
        if not status:
            raise BrokenPipeError
        if status != _SUCCESS:
            return None
        pixels = self._process.stdout.read(byte_count)
        if len(pixels) < byte_count:
            raise BrokenPipeError
        return pixels

    def close(self) -> None:
        with suppress(BrokenPipeError), self._process:
            self._process.kill()


_idle_workers: list[_Worker] = []


def read_frames(
    path: Path, times: Sequence[float], numbers: Sequence[int], size: tuple[int, int]
) -> npt.NDArray[np.uint8] | None:
    """Return the numbered frames as an RGB array, or None if decord cannot be trusted with them.

    `times` are the timestamps of all frames in the index. If decord finds different ones, its
    frame numbers would mean different pictures.
    """
    if find_spec("decord") is None:
        return None
    request = {"path": str(path.absolute()), "times": times, "numbers": list(numbers), "size": size}
    width, height = size
    shape = (len(numbers), height, width, 3)
    try:
        worker = _idle_workers.pop()
    except IndexError:
        worker = _Worker()
    try:
        pixels = worker.read(request, int(np.prod(shape)))
    except BrokenPipeError:
        worker.close()
        return None
    if worker.request_count < _MAX_REQUESTS_PER_WORKER:
        _idle_workers.append(worker)
    else:
        worker.close()
    if pixels is None:
        return None
    return np.frombuffer(pixels, np.uint8).reshape(shape)


@atexit.register
def _close_idle_workers() -> None:
    while _idle_workers:
        _idle_workers.pop().close()


def _serve_requests() -> None:
    """Run the worker's main loop."""
    # Replies go out on a copy of stdout, so that nothing the decoder prints is taken for pixels.
    replies = os.fdopen(os.dup(_STDOUT), "wb")
    os.dup2(_STDERR, _STDOUT)
    for line in sys.stdin:
        # An alarm without a handler ends the process, even inside native code.
        signal.alarm(_TIMEOUT_SECONDS)
        pixels = _decode(json.loads(line))
        signal.alarm(0)
        replies.write(_MISMATCH if pixels is None else _SUCCESS + pixels)
        replies.flush()


def _decode(request: dict[str, Any]) -> bytes | None:
    """Return the requested pixels, or None if decord's timestamps or frame size are unexpected."""
    import decord

    width, height = request["size"]
    reader = decord.VideoReader(request["path"], width=width, height=height)
    index_times = np.array(request["times"])
    decord_times = reader.get_frame_timestamp(range(len(reader)))[:, 0]
    if len(index_times) != len(decord_times):
        return None
    if not np.allclose(
        index_times - index_times[0],
        decord_times - decord_times[0],
        rtol=0,
        atol=_TIME_TOLERANCE_SECONDS,
    ):
        return None
    frames = reader.get_batch(request["numbers"]).asnumpy()
    return frames.tobytes() if frames.shape[1:] == (height, width, 3) else None


if __name__ == "__main__":
    _serve_requests()
