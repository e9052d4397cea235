"""The overlap test between two boxes, and the contraction that undoes an overlap."""

import numpy as np

from medbench.core.arrays import Bools, Floats


def _depths(low_a: Floats, high_a: Floats, low_b: Floats, high_b: Floats) -> Floats:
    """Each axis's overlap: the length to give up to part the boxes, or at most 0 if apart.

    Where both are flat at one value, as on a constant column, no cut can part them.
    """
    a_over, b_over = high_a - low_b, high_b - low_a
    return np.where((a_over == 0) & (b_over == 0), np.inf, np.minimum(a_over, b_over))


def overlaps(low_a: Floats, high_a: Floats, low_b: Floats, high_b: Floats) -> Bools:
    """Whether boxes overlap. Touching ones do not, nor two equal points. Arguments broadcast."""
    least = _depths(low_a, high_a, low_b, high_b).min(axis=-1)
    overlaps: Bools = (least > 0) & (least < np.inf)
    return overlaps


def contract(low: Floats, high: Floats, a: int, b: int) -> None:
    """Part boxes a and b in place, on the axis of least overlap, if they overlap."""
    depths = _depths(low[a], high[a], low[b], high[b])
    axis = depths.argmin()
    if not 0 < depths[axis] < np.inf:
        return
    v, w = low[:, axis], high[:, axis]
    left, right = (a, b) if w[a] - v[b] < w[b] - v[a] else (b, a)
    if v[left] <= v[right] and w[right] <= w[left]:
        w[left] = v[right]
    elif v[right] <= v[left] and w[left] <= w[right]:
        v[right] = w[left]
    else:
        w[left] = v[right] = (w[left] + v[right]) / 2
