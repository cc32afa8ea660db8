"""Turn a decoded frame into the picture that is meant to be seen, by following its tags."""

import struct

import av
from av.sidedata.sidedata import SideDataContainer, Type
from av.video.reformatter import Colorspace, VideoReformatter
from PIL import Image

from cfgtui.engine.video import colour


def to_picture(
    frame: av.VideoFrame, size: tuple[int, int], scaler: VideoReformatter
) -> Image.Image:
    """Return the frame the right way round, in standard colours, and at this width and height."""
    width, height = size
    if frame.rotation % 180:  # The frame is scaled first, while it is still on its side.
        width, height = height, width
    if colour.needs_conversion(frame):
        scaled = scaler.reformat(frame, width, height, "rgb48le", interpolation="AREA")
        pixels = colour.to_standard(scaled.to_ndarray(), frame.color_trc, frame.color_primaries)
        picture = Image.fromarray(pixels)
    else:
        scaled = scaler.reformat(frame, width, height, "rgb24", interpolation="AREA")
        picture = Image.fromarray(scaled.to_ndarray())
    if is_mirrored(frame):
        # FFmpeg takes the angle from where the x axis points, which leaves the y axis to flip.
        picture = picture.transpose(Image.Transpose.FLIP_TOP_BOTTOM)
    return picture.rotate(frame.rotation, expand=True)


def can_show(frame: av.VideoFrame) -> bool:
    """Return whether FFmpeg can turn the frame into RGB. It cannot with YCgCo or ICtCp."""
    if frame.colorspace <= Colorspace.SMPTE240M:  # These are common, and trying takes time.
        return True
    try:
        VideoReformatter().reformat(frame, format="rgb24")
    except av.FFmpegError:
        return False
    return True


def needs_correction(frame: av.VideoFrame) -> bool:
    """Return whether the frame must be mirrored or have its colours converted."""
    return is_mirrored(frame) or colour.needs_conversion(frame)


def is_mirrored(frame: av.VideoFrame) -> bool:
    """Return whether the frame's display matrix has a negative determinant."""
    # `frame.side_data` makes a reference cycle, which would keep the frame's pixels in memory.
    matrix = SideDataContainer(frame).get(Type.DISPLAYMATRIX)  # type: ignore[call-arg]
    if matrix is None:
        return False
    a, b, _, c, d = struct.unpack_from("5i", bytes(matrix))
    return bool(a * d < b * c)
