"""Read frames with decord, in a process of its own, as it can spin or crash in native code."""

import json
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import numpy.typing as npt

_TIMEOUT_SECONDS = 120
_SAME_TIME = 2e-3


def read_frames(
    path: Path, times: Sequence[float], numbers: Sequence[int], size: tuple[int, int]
) -> npt.NDArray[np.uint8] | None:
    """RGB frames, or None if decord fails or its frames' times are not these."""
    request = {"path": str(path), "times": times, "numbers": list(numbers), "size": size}
    try:
        child = subprocess.run(
            [sys.executable, "-P", __file__],
            input=json.dumps(request).encode(),
            capture_output=True,
            timeout=_TIMEOUT_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return None
    shape = (len(numbers), size[1], size[0], 3)
    if child.returncode or len(child.stdout) != np.prod(shape):
        return None
    return np.frombuffer(child.stdout, np.uint8).reshape(shape)


def _serve() -> None:
    import decord

    request = json.load(sys.stdin)
    width, height = request["size"]
    reader = decord.VideoReader(request["path"], width=width, height=height)
    ours = np.array(request["times"])
    theirs = reader.get_frame_timestamp(range(len(reader)))[:, 0]
    if len(ours) == len(theirs) and np.allclose(
        ours - ours[0], theirs - theirs[0], rtol=0, atol=_SAME_TIME
    ):
        sys.stdout.buffer.write(reader.get_batch(request["numbers"]).asnumpy().tobytes())


if __name__ == "__main__":
    _serve()
