"""Functions of a number that are straight between knots, and flat beyond the outer ones."""

from functools import cached_property

import numpy as np
from numpy.typing import DTypeLike

from medbench.core.arrays import CACHED_CELLS, Floats, Ints, row_blocks

_LOWER_FINE, _LOWER_COARSE = (0, 0.02, 0.06, 0.12, 0.2, 0.3, 0.4), (0, 0.08, 0.25)
# The quantiles at which knots sit.
FINE, COARSE = (np.r_[x, 0.5, 1 - np.flip(x)] for x in (_LOWER_FINE, _LOWER_COARSE))
# A knot is the mean of this many neighbouring values, so that it is no patient's own.
_WINDOW = 5
# An outer knot lies at most this many widths of the inner ones beyond them.
_REACH = 1.0
# Sums of such values cannot overflow.
_LARGEST = 1e300


def place_knots(X: Floats, quantiles: Floats, repeats: int = 1) -> Floats:
    """Places each column's knots, in order. Where many rows share a value, so do several knots.

    A patient has at most `repeats` rows, so the values that a knot averages lie that far apart.
    """
    ordered = np.sort(np.ascontiguousarray(X.T), axis=1).clip(-_LARGEST, _LARGEST)
    counts = np.count_nonzero(~np.isnan(ordered), axis=1)[:, None]
    width = np.clip((counts + 1) // 2, 2, _WINDOW).clip(max=np.maximum(counts, 1))
    stride = np.clip(counts // (4 * _WINDOW), 1, repeats)
    first = np.rint(quantiles * np.maximum(counts - 1 - (width - 1) * stride, 0)).astype(np.intp)
    lowest = np.take_along_axis(ordered, first, axis=1)
    # Summing differences leaves the mean of equal values exact.
    excess = np.zeros_like(lowest)
    for offset in range(1, _WINDOW):
        places = first + np.where(offset < width, offset * stride, 0)
        excess += np.take_along_axis(ordered, places, axis=1) - lowest
    knots: Floats = np.maximum.accumulate(np.nan_to_num(lowest + excess / width), axis=1)
    low, high = knots[:, 1:2], knots[:, -2:-1]
    reach = np.where(high > low, _REACH * (high - low), np.inf)
    knots = knots.clip(low - reach, high + reach)
    # Many rows may share the least or the greatest value. Even then the ends lie inside it.
    low, high = knots[:, :1], knots[:, -1:]
    above = np.where(knots > low, knots, high).min(axis=1, keepdims=True)
    below = np.where(knots < high, knots, low).max(axis=1, keepdims=True)
    knots = knots.clip(low + (above - low) / 16, high - (high - below) / 16)
    return np.where(high > low, knots, 0)


def knot_ranks(knots: Floats, quantiles: Floats) -> Floats:
    """The share of rows below each knot, with half of those that tie."""
    shares = _shares(quantiles)
    tied = knots[:, :, None] == knots[:, None, :]
    ranks: Floats = tied @ (shares * (shares.cumsum() - shares / 2)) / (tied @ shares)
    return ranks


def knot_scores(knots: Floats, quantiles: Floats) -> Floats:
    """Each knot's z-score, softly clipped at 3 so that a long tail has little leverage."""
    shares = _shares(quantiles)
    span = knots[:, -1:] - knots[:, :1]
    centred = (knots - knots[:, :1]) / np.where(span > 0, span, 1)
    centred -= (centred @ shares)[:, None]
    deviation = np.sqrt(np.square(centred) @ shares)[:, None]
    z = centred / np.where(deviation > 0, deviation, 1)
    scores: Floats = z / np.sqrt(1 + (z / 3) ** 2)
    return scores


def _shares(quantiles: Floats) -> Floats:
    """The share of rows that is nearest to each knot."""
    return np.diff((quantiles[1:] + quantiles[:-1]) / 2, prepend=0, append=1)


class Interpolator:
    """Finds where rows lie among the knots, once for any number of functions."""

    def __init__(self, X: Floats, knots: Floats) -> None:
        self._shape = knots.shape
        self._left, self._fraction = np.empty(X.shape, dtype=np.intp), np.empty(X.shape)
        inner, starts = knots.T[1:-1].copy(), np.arange(len(knots)) * knots.shape[1]
        widths = np.diff(knots.ravel(), append=0)
        # Tied knots have equal heights, so any fraction serves between them.
        widths[widths <= 0] = 1
        for rows in row_blocks(len(X), len(knots), CACHED_CELLS):
            part = X[rows]
            # No segment starts at the last knot, so its place stands for a gap.
            segment = np.isnan(part).view(np.uint8) * np.uint8(knots.shape[1] - 1)
            for knot in inner:
                segment += (knot < part).view(np.uint8)
            left = self._left[rows] = segment + starts
            width = widths.take(left)
            # fmax turns a gap into 0.
            self._fraction[rows] = np.minimum(np.fmax(part - knots.take(left), 0), width) / width

    def __call__(
        self, heights: Floats, columns: Ints | None = None, dtype: DTypeLike = np.float64
    ) -> Floats:
        """Interpolates rows × functions, one of each column or of each of these. A gap gives 0."""
        starts, rises = heights.copy(), np.diff(heights, append=0)
        starts[:, -1] = 0
        values = np.empty((len(self._left), len(heights)), dtype)
        for rows in row_blocks(len(values), len(heights), CACHED_CELLS // 2):
            left, fraction = self._left[rows], self._fraction[rows]
            if columns is not None:
                left, fraction = left.take(columns, axis=1), fraction.take(columns, axis=1)
                left += (np.arange(len(columns)) - columns) * heights.shape[1]
            part = rises.take(left)
            part *= fraction
            part += starts.take(left)
            values[rows] = part
        return values

    @cached_property
    def _moments(self) -> Floats:
        """Each segment's count of rows, and their sums of the fraction and its square."""
        left, fraction, size = self._left.ravel(), self._fraction.ravel(), np.prod(self._shape)
        sums = [np.bincount(left, x, size) for x in (None, fraction, fraction**2)]
        return np.array(sums, np.float64).reshape(3, *self._shape)[..., :-1]

    def products(self, a: Floats, b: Floats, columns: Ints | slice = slice(None)) -> Floats:
        """Sums the product of two functions over the rows, without a pass over them."""
        counts, firsts, seconds = self._moments[:, columns]
        at_start = counts * b[:, :-1] + firsts * np.diff(b)
        at_rise = firsts * b[:, :-1] + seconds * np.diff(b)
        sums: Floats = np.vecdot(a[:, :-1], at_start) + np.vecdot(np.diff(a), at_rise)
        return sums

    def centred(self, heights: Floats, columns: Ints | slice = slice(None)) -> Floats:
        """The heights, moved so that the rows' values average 0."""
        counts, firsts, _ = self._moments[:, columns]
        sums = np.vecdot(counts, heights[:, :-1]) + np.vecdot(firsts, np.diff(heights))
        moved: Floats = heights - (sums / np.maximum(counts.sum(axis=1), 1))[:, None]
        return moved
