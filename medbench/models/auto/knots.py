"""Functions of a number that are straight between knots, and flat beyond the outer ones."""

import numpy as np
from scipy.special import ndtri

from medbench.core.arrays import Floats

_LOWER_FINE, _LOWER_COARSE = (0, 0.02, 0.06, 0.12, 0.2, 0.3, 0.4), (0, 0.08, 0.25)
# The quantiles at which knots sit.
FINE, COARSE = (np.r_[x, 0.5, 1 - np.flip(x)] for x in (_LOWER_FINE, _LOWER_COARSE))
# A knot is the mean of this many neighbouring values, so that it is no patient's own.
_WINDOW = 5
# An outer knot lies at most this many widths of the inner ones beyond them.
_REACH = 1.0


def place_knots(X: Floats, quantiles: Floats) -> Floats:
    """Columns × knots, in order. Where many rows share a value, so do several knots."""
    ordered = np.sort(np.ascontiguousarray(X.T), axis=1)
    counts = np.count_nonzero(~np.isnan(ordered), axis=1)[:, None]
    width = np.clip((counts + 1) // 2, 2, _WINDOW).clip(max=np.maximum(counts, 1))
    first = np.rint(quantiles * np.maximum(counts - width, 0)).astype(np.intp)
    lowest = np.take_along_axis(ordered, first, axis=1)
    # Summing differences leaves the mean of equal values exact.
    excess = np.zeros_like(lowest)
    for offset in range(1, _WINDOW):
        places = first + np.where(offset < width, offset, 0)
        excess += np.take_along_axis(ordered, places, axis=1) - lowest
    knots: Floats = np.maximum.accumulate(np.nan_to_num(lowest + excess / width), axis=1)
    low, high = knots[:, 1:2], knots[:, -2:-1]
    reach = np.where(high > low, _REACH * (high - low), np.inf)
    return knots.clip(low - reach, high + reach)


def knot_ranks(knots: Floats, quantiles: Floats) -> Floats:
    """The share of rows below each knot, with half of those that tie."""
    shares = _shares(quantiles)
    tied = knots[:, :, None] == knots[:, None, :]
    ranks: Floats = tied @ (shares * (shares.cumsum() - shares / 2)) / (tied @ shares)
    return ranks


def knot_scores(knots: Floats, quantiles: Floats) -> Floats:
    """The mean of each knot's normal score and its softly clipped z-score.

    The first suits a skewed measurement, and the second one whose effect is linear.
    """
    shares = _shares(quantiles)
    span = knots[:, -1:] - knots[:, :1]
    centred = (knots - knots[:, :1]) / np.where(span > 0, span, 1)
    centred -= (centred @ shares)[:, None]
    deviation = np.sqrt(np.square(centred) @ shares)[:, None]
    z = centred / np.where(deviation > 0, deviation, 1)
    scores: Floats = (ndtri(knot_ranks(knots, quantiles)) + z / np.sqrt(1 + (z / 3) ** 2)) / 2
    return np.where(span > 0, scores, 0)


def _shares(quantiles: Floats) -> Floats:
    """The share of rows that is nearest to each knot."""
    return np.diff((quantiles[1:] + quantiles[:-1]) / 2, prepend=0, append=1)


class Interpolator:
    """Finds where rows lie among the knots, once for any number of functions."""

    def __init__(self, X: Floats, knots: Floats) -> None:
        self.gaps = np.isnan(X)
        segment = np.zeros(X.shape, dtype=np.uint8)
        for inner in np.ascontiguousarray(knots.T[1:-1]):
            segment += inner < X
        self._left = segment + np.arange(len(knots)) * knots.shape[1]
        low = knots.take(self._left)
        width = knots.ravel()[1:].take(self._left) - low
        # Tied knots have equal heights, so any fraction serves between them.
        width[width == 0] = 1
        self._fraction = np.minimum(np.maximum(X - low, 0), width) / width
        self._fraction[self.gaps] = 0

    def __call__(self, heights: Floats) -> Floats:
        """Rows × columns, from each column's heights at its knots. A gap gives 0."""
        flat = heights.ravel()
        values: Floats = np.diff(flat).take(self._left)
        values *= self._fraction
        values += flat.take(self._left)
        values[self.gaps] = 0
        return values
