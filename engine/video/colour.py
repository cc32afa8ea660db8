"""Convert HDR and wide-gamut pictures to the BT.709 colours that screens and models expect.

The formulas and their constants are those of ITU-R BT.2100. Light is measured in units of HDR's
reference white. FFmpeg's scaler can convert too, but takes seconds to set up for each video.
"""

from functools import cache
from typing import Any

import av
import numpy as np
import numpy.typing as npt
from av.video.reformatter import ColorPrimaries, ColorTrc

_Light = npt.NDArray[np.floating[Any]]

_HDR_TRANSFERS = (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)
_REFERENCE_WHITE_NITS = 203  # ITU-R BT.2408
_PQ_PEAK_NITS = 10_000
_HLG_PEAK_NITS = 1000
_HLG_SYSTEM_GAMMA = 1.2
_STANDARD_GAMMA = 2.4  # ITU-R BT.1886
_KNEE = 0.7
"""Light up to this level is kept as it is. Anything brighter is compressed into what is left."""

_TO_BT709: dict[int, list[list[float]]] = {
    ColorPrimaries.BT2020: [
        [1.6605, -0.5876, -0.0728],
        [-0.1246, 1.1329, -0.0083],
        [-0.0182, -0.1006, 1.1187],
    ],
    ColorPrimaries.SMPTE432: [  # Display P3
        [1.2249, -0.2249, 0],
        [-0.0421, 1.0421, 0],
        [-0.0196, -0.0786, 1.0983],
    ],
}
"""For each wide gamut, the matrix from its linear RGB to that of BT.709."""


def needs_conversion(frame: av.VideoFrame) -> bool:
    """Return whether the frame is tagged as HDR, or as having a wide gamut."""
    return frame.color_trc in _HDR_TRANSFERS or frame.color_primaries in _TO_BT709


def to_standard(signal: npt.NDArray[Any], transfer: int, primaries: int) -> npt.NDArray[np.uint8]:
    """Convert 16-bit RGB with these tags to 8-bit BT.709.

    The result depends on no other frame, so a frame looks the same however it is reached.
    """
    is_hdr = transfer in _HDR_TRANSFERS
    if is_hdr and primaries == ColorPrimaries.UNSPECIFIED:
        primaries = ColorPrimaries.BT2020
    light = _light_by_signal(transfer).take(signal)
    if primaries in _TO_BT709:
        light = light @ np.array(_TO_BT709[primaries], np.float32).T
    if is_hdr:
        light = _compress_highlights(light)
    levels: _Light = 255 * light.clip(0, 1) ** (1 / _STANDARD_GAMMA)
    return levels.round().astype(np.uint8)


@cache
def _light_by_signal(transfer: int) -> _Light:
    """Return a table of the light that each 16-bit value stands for."""
    signal = np.linspace(0, 1, 2**16)
    if transfer == ColorTrc.SMPTE2084:
        light = _pq_to_nits(signal) / _REFERENCE_WHITE_NITS
    elif transfer == ColorTrc.ARIB_STD_B67:
        light = _hlg_to_nits(signal) / _REFERENCE_WHITE_NITS
    else:
        light = signal**_STANDARD_GAMMA
    return light.astype(np.float32)


def _pq_to_nits(signal: _Light) -> _Light:
    m1, m2 = 2610 / 16384, 2523 / 32
    c1, c2, c3 = 3424 / 4096, 2413 / 128, 2392 / 128
    power = signal ** (1 / m2)
    nits: _Light = _PQ_PEAK_NITS * (np.maximum(power - c1, 0) / (c2 - c3 * power)) ** (1 / m1)
    return nits


def _hlg_to_nits(signal: _Light) -> _Light:
    a, b, c = 0.17883277, 0.28466892, 0.55991073
    scene = np.where(signal <= 1 / 2, signal**2 / 3, (np.exp((signal - c) / a) + b) / 12)
    # As in FFmpeg's zscale filter, the gamma applies to each channel and not to the luminance.
    nits: _Light = _HLG_PEAK_NITS * scene**_HLG_SYSTEM_GAMMA
    return nits


def _compress_highlights(light: _Light) -> _Light:
    """Bring all light below 1 with a Reinhard curve. A pixel's channels keep their ratios."""
    red, green, blue = np.moveaxis(light, -1, 0)
    brightest = np.maximum(np.maximum(red, green), np.maximum(blue, _KNEE))
    excess = (brightest - _KNEE) / (1 - _KNEE)
    compressed = _KNEE + (1 - _KNEE) * excess / (1 + excess)
    result: _Light = light * (compressed / brightest)[..., None]
    return result
