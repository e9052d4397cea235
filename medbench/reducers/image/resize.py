"""Bilinear resizing of a stack of images, as two matrix products."""

from functools import lru_cache

import numpy as np

from medbench.core.arrays import Floats


def resized(images: Floats, size: int) -> Floats:
    """Resizes images to size × size. In shrinking, the filter widens so every pixel counts."""
    _, height, width = images.shape
    if height == width == size:
        return images
    smooth = _interpolation(height, size) @ images @ _interpolation(width, size).T
    # Rounding keeps flat regions exactly flat, and so free of gradients.
    return np.asarray(smooth.astype(np.float32).astype(np.float64))


@lru_cache(maxsize=8)
def _interpolation(old: int, new: int) -> Floats:
    step = old / new
    offsets = (np.arange(new)[:, None] + 0.5) * step - (np.arange(old) + 0.5)
    weights: Floats = np.maximum(1 - np.abs(offsets) / max(step, 1), 0)
    weights /= weights.sum(axis=1, keepdims=True)
    return weights
