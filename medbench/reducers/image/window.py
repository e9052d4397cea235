"""An image as a screen would show it, which is what a network was trained on."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from medbench.core.arrays import row_blocks
from medbench.core.originals import Picture
from medbench.reducers.image.dinov2 import Singles
from medbench.reducers.image.resize import as_bytes, resized_bytes

CT_UNITS = "CT units"
_PERCENTILES = (0.5, 99.5)


class Window(NamedTuple):
    """The values that are shown as black and as white."""

    low: float
    high: float


# From air to the start of bone. A file's own window is not used: its reader chose it, perhaps
# knowing the diagnosis.
CT_WINDOW = Window(-1000, 400)


def on_screen(picture: Picture, size: int, window: Window | None) -> Singles:
    """The whole image as 3 channels × size × size whole numbers, from 0 to 255."""
    pixels = np.atleast_3d(picture.pixels)
    pixels = pixels[..., : 3 if pixels.shape[2] >= 3 else 1]
    low, high = window or _own_window(pixels, picture.units)
    if pixels.dtype != np.uint8 or (low, high) != (0, 255):
        values, pixels = pixels, np.empty(pixels.shape, np.uint8)
        for rows in row_blocks(len(values), values[0].size, 2**18):
            pixels[rows] = as_bytes((values[rows] - np.float64(low)) * (255 / (high - low)))
    planes = np.moveaxis(resized_bytes(pixels, size), 2, 0)
    return np.broadcast_to(planes, (3, size, size)).astype(np.float32)


def _own_window(pixels: NDArray[Any], units: str | None) -> Window:
    if units == CT_UNITS:
        return CT_WINDOW
    if pixels.dtype == np.uint8:
        return Window(0, 255)
    least, most = float(pixels.min()), float(pixels.max())
    if units is None and pixels.dtype.kind in "fb" and 0 <= least <= most <= 255:
        if most <= 1:
            return Window(0, 1)
        if not (pixels % 1).any():
            return Window(0, 255)
    # MR has no fixed scale, and a 16-bit file seldom fills its range.
    low, high = np.percentile(pixels, _PERCENTILES)
    return Window(low, high) if low < high else Window(least, most if least < most else most + 1)


def window_note(units: str | None, window: Window | None) -> str | None:
    """Says how values in real units were shown, unless the user chose the window."""
    if units is None or window is not None:
        return None
    shown = f"from {CT_WINDOW.low:g} to {CT_WINDOW.high:g} HU"
    if units != CT_UNITS:
        shown = "from percentile {:g} to {:g} of its own values".format(*_PERCENTILES)
    return f"`embed` saw each image {shown}; `level` and `width` set another window"
