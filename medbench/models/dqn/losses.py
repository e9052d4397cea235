"""Losses of the temporal-difference error t, and their slopes.

Huber and nloss are t²/2 where |t| ≤ 1. Beyond, Huber is |t| − ½ and nloss is
½ + n·ln(1 + (|t| − 1)/n), whose slope falls from 1 towards 0.
"""

from typing import Literal

import numpy as np

from medbench.core.arrays import Floats

Loss = Literal["mse", "mae", "huber", "nloss"]


def loss_values(loss: Loss, t: Floats, n: float) -> Floats:
    size: Floats = np.abs(t)
    if loss == "mse":
        return size * size
    if loss == "mae":
        return size
    inner = np.minimum(size, 1)
    excess = size - inner
    values: Floats = inner * inner / 2 + (excess if loss == "huber" else n * np.log1p(excess / n))
    return values


def loss_slopes(loss: Loss, t: Floats, n: float) -> Floats:
    if loss == "mse":
        return t + t
    if loss == "mae":
        return np.sign(t)
    size = np.maximum(np.abs(t), 1)
    slopes: Floats = t / (size if loss == "huber" else size * (1 + (size - 1) / n))
    return slopes
