"""Resizing of images, as a matrix product along each side."""

from functools import lru_cache

import numpy as np

from medbench.core.arrays import Floats, Ints


def resized(images: Floats, size: int) -> Floats:
    """Resizes a stack of images to size × size, bilinearly."""
    _, height, width = images.shape
    if height == width == size:
        return images
    smooth = interpolation(height, size) @ images @ interpolation(width, size).T
    # Rounding keeps flat regions exactly flat, and so free of gradients.
    return np.asarray(smooth.astype(np.float32).astype(np.float64))


@lru_cache(maxsize=8)
def interpolation(old: int, new: int, *, cubic: bool = False) -> Floats:
    """Pillow's weights, new × old. In shrinking, the filter widens so that every pixel counts."""
    distances = _distances(old, new, np.arange(old)) / max(old / new, 1)
    weights: Floats = _keys(distances, -0.5) if cubic else np.maximum(1 - distances, 0)
    weights /= weights.sum(axis=1, keepdims=True)
    return weights


def grid_interpolation(old: int, new: int) -> Floats:
    """PyTorch's bicubic weights, new × old: the filter never widens, and the ends repeat."""
    points = np.arange(-2, old + 2)
    weights = _keys(_distances(old, new, points), -0.75)
    return np.asarray(weights @ np.eye(old)[points.clip(0, old - 1)])


def _distances(old: int, new: int, points: Ints) -> Floats:
    return np.asarray(np.abs((np.arange(new)[:, None] + 0.5) * (old / new) - (points + 0.5)))


def _keys(x: Floats, a: float) -> Floats:
    """Keys's cubic convolution kernel."""
    near, far = ((a + 2) * x - (a + 3)) * x * x + 1, (((x - 5) * x + 8) * x - 4) * a
    return np.where(x < 1, near, np.where(x < 2, far, 0))
