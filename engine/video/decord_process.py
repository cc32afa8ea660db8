"""Read frames with decord, in processes of its own, as it can spin or crash in native code."""

import atexit
import json
import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt

_TIMEOUT_SECONDS = 120
_SAME_TIME = 2e-3
_VIDEOS_A_PROCESS = 200  # starting one costs more than a short video does, but decord leaks
_AGREES = b"+"


class _Reader:
    def __init__(self) -> None:
        self.videos = 0
        self._child = subprocess.Popen(
            [sys.executable, "-P", __file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )

    def read(self, request: object, size: int) -> bytes | None:
        assert self._child.stdin and self._child.stdout
        self.videos += 1
        self._child.stdin.write(f"{json.dumps(request)}\n".encode())
        self._child.stdin.flush()
        verdict = self._child.stdout.read(1)
        pixels = self._child.stdout.read(size) if verdict == _AGREES else None
        if not verdict or (pixels is not None and len(pixels) < size):
            raise BrokenPipeError
        return pixels

    def close(self) -> None:
        with suppress(BrokenPipeError), self._child:
            self._child.kill()


_idle: list[_Reader] = []


def read_frames(
    path: Path, times: Sequence[float], numbers: Sequence[int], size: tuple[int, int]
) -> npt.NDArray[np.uint8] | None:
    """RGB frames, or None if decord fails or its frames' times are not these."""
    request = {"path": str(path.absolute()), "times": times, "numbers": list(numbers), "size": size}
    shape = (len(numbers), size[1], size[0], 3)
    try:
        reader = _idle.pop()
    except IndexError:
        reader = _Reader()
    try:
        pixels = reader.read(request, int(np.prod(shape)))
    except BrokenPipeError:
        reader.close()
        return None
    if reader.videos < _VIDEOS_A_PROCESS:
        _idle.append(reader)
    else:
        reader.close()
    return None if pixels is None else np.frombuffer(pixels, np.uint8).reshape(shape)


@atexit.register
def _close_idle() -> None:
    while _idle:
        _idle.pop().close()


def _serve() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # so that nothing which the decoder prints is taken for pixels
    for line in sys.stdin:
        signal.alarm(_TIMEOUT_SECONDS)  # which ends the process, even inside native code
        pixels = _decode(json.loads(line))
        signal.alarm(0)
        replies.write(b"-" if pixels is None else _AGREES + pixels)
        replies.flush()


def _decode(request: dict[str, Any]) -> bytes | None:
    import decord

    width, height = request["size"]
    reader = decord.VideoReader(request["path"], width=width, height=height)
    ours = np.array(request["times"])
    theirs = reader.get_frame_timestamp(range(len(reader)))[:, 0]
    if len(ours) != len(theirs) or not np.allclose(
        ours - ours[0], theirs - theirs[0], rtol=0, atol=_SAME_TIME
    ):
        return None
    frames = reader.get_batch(request["numbers"]).asnumpy()
    return frames.tobytes() if frames.shape[1:] == (height, width, 3) else None


if __name__ == "__main__":
    _serve()
