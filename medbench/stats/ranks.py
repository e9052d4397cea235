"""Ranks, without the second that importing scipy.stats would cost each worker."""

import numpy as np

from medbench.core.arrays import Floats


def midranks(values: Floats) -> Floats:
    """Ranks from 1 along the last axis. Ties share their mean rank, and NaN ranks last."""
    order = np.argsort(values, axis=-1)
    ordered = np.take_along_axis(values, order, axis=-1)
    starts = np.ones(values.shape, dtype=bool)
    starts[..., 1:] = ordered[..., 1:] != ordered[..., :-1]
    first = np.flatnonzero(starts)
    lengths = np.diff(first, append=values.size)
    shared = np.repeat(first % values.shape[-1] + (lengths + 1) / 2, lengths)
    ranks = np.empty(values.shape)
    np.put_along_axis(ranks, order, shared.reshape(values.shape), axis=-1)
    return ranks
