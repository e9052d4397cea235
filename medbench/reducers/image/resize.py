"""Resizing of images, as a matrix product along each side."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from medbench.core.arrays import Floats, row_blocks
from medbench.core.memory import check_memory

Bytes = NDArray[np.uint8]

_FIXED_POINT = 2**22


def resized(images: Floats, size: int) -> Floats:
    """Resizes images bilinearly. In shrinking, the filter widens so that every pixel counts."""
    _, height, width = images.shape
    if height == width == size:
        return images
    smooth = _interpolation(height, size) @ images @ _interpolation(width, size).T
    # Rounding keeps flat regions exactly flat, and so free of gradients.
    return np.asarray(smooth.astype(np.float32).astype(np.float64))


def resized_bytes(image: Bytes, size: int) -> Bytes:
    """Resizes height × width × channels bicubically, to the same bytes as Pillow 13.

    A network tells even one shade from the next, so the passes round as Pillow's do, and come in
    its order.
    """
    height, width = image.shape[:2]
    down_first = height - size > max(2 * (width - size), 0)
    for axis in (0, 1) if down_first else (1, 0):
        image = _along_rows(image.swapaxes(0, axis), size).swapaxes(0, axis)
    return image


def as_bytes(values: Floats) -> Bytes:
    return np.asarray(values.clip(0, 255) + 0.5, dtype=np.uint8)


def _along_rows(image: Bytes, size: int) -> Bytes:
    old, width, channels = image.shape
    weights, new = _cubic_weights(old, size), np.empty((size, width, channels), np.uint8)
    for part in row_blocks(width, max(old, size) * channels, 2**17):
        sums = weights @ image[:, part].reshape(old, -1).astype(np.float64)
        new[:, part] = as_bytes(sums).reshape(size, -1, channels)
    return new


def _cubic_weights(old: int, new: int) -> Any:
    """Pillow's bicubic weights in its fixed point, as a sparse matrix of new × old."""
    from scipy.sparse import csr_array

    check_memory(40 * old, f"An image with a side of {old:,} pixels", "Crop it or scale it down.")
    spread = max(old / new, 1)
    first = np.floor(_centres(old, new) - 2 * spread).astype(np.intp)
    points = first + np.arange(int(4 * spread) + 3)
    weights = (
        _keys((points + 0.5 - _centres(old, new)) / spread, -0.5) * (points >= 0) * (points < old)
    )
    weights = np.rint(weights / weights.sum(axis=1, keepdims=True) * _FIXED_POINT) / _FIXED_POINT
    rows, taps = np.nonzero(weights)
    return csr_array((weights[rows, taps], (rows, points[rows, taps])), shape=(new, old))


def grid_interpolation(old: int, new: int) -> Floats:
    """PyTorch's bicubic weights, new × old: the filter never widens, and the ends repeat."""
    points = np.arange(-2, old + 2)
    weights = _keys(points + 0.5 - _centres(old, new), -0.75)
    return np.asarray(weights @ np.eye(old)[points.clip(0, old - 1)])


@lru_cache(maxsize=8)
def _interpolation(old: int, new: int) -> Floats:
    offsets = _centres(old, new) - (np.arange(old) + 0.5)
    weights: Floats = np.maximum(1 - np.abs(offsets) / max(old / new, 1), 0)
    weights /= weights.sum(axis=1, keepdims=True)
    return weights


def _centres(old: int, new: int) -> Floats:
    """Each new pixel's centre, in old pixels from the edge, as a column."""
    return (np.arange(new)[:, None] + 0.5) * (old / new)


def _keys(offsets: Floats, a: float) -> Floats:
    """Keys's cubic convolution kernel."""
    x = np.abs(offsets)
    near, far = ((a + 2) * x - (a + 3)) * x * x + 1, (((x - 5) * x + 8) * x - 4) * a
    return np.where(x < 1, near, np.where(x < 2, far, 0))
