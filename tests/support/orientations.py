"""Write a video with a display matrix, and tell which way round a picture of it is."""

import av
import numpy as np
from PIL import Image

COLOURS = {"R": (255, 0, 0), "G": (0, 255, 0), "B": (0, 0, 255), "W": (255, 255, 255)}

# The corner of the display matrix, and the quarters of a stored RGBW as `ffmpeg` shows them.
ORIENTATIONS = {
    (1, 0, 0, 1): "RGBW",
    (0, 1, -1, 0): "BRWG",
    (-1, 0, 0, -1): "WBGR",
    (0, -1, 1, 0): "GWRB",
    (-1, 0, 0, 1): "GRWB",
    (1, 0, 0, -1): "BWRG",
    (0, 1, 1, 0): "RBGW",
    (0, -1, -1, 0): "WGBR",
}


def write_quarters(path, matrix):
    """Write a 128×64 video that is stored as red and green above blue and white."""
    pixels = np.array(list(COLOURS.values()), np.uint8).reshape(2, 2, 3)
    picture = Image.fromarray(pixels).resize((128, 64), Image.Resampling.NEAREST)
    a, b, c, d = (value << 16 for value in matrix)
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", rate=10, width=128, height=64)
        stream.set_display_matrix([a, b, 0, c, d, 0, 0, 0, 1 << 30])
        for _ in range(3):
            container.mux(stream.encode(av.VideoFrame.from_image(picture)))
        container.mux(stream.encode())
    return path


def quarters_of(picture):
    """Name the colours from the top left to the bottom right."""
    pixels = np.asarray(picture.resize((2, 2), Image.Resampling.NEAREST)).reshape(4, 3)
    names = {value: name for name, value in COLOURS.items()}
    return "".join(names[tuple(255 * (pixel > 127))] for pixel in pixels)
