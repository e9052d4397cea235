"""The coordinates in which the network trains. Its first layer absorbs them afterwards."""

import numpy as np

from medbench.core.arrays import Floats, row_blocks
from medbench.core.linalg import RowSpan


class Frame:
    """Centred columns with a mean variance of 1, which He's initial weights assume.

    Or, `in_span`, axes in the span of the centred rows, with a total variance of 1. Adam scales
    each axis by itself, so on principal axes it would magnify the weak ones, which are noise. A
    random rotation gives every axis a like share of each.
    """

    def __init__(self, X: Floats, rng: np.random.Generator, *, in_span: bool) -> None:
        # From the first row, so that a constant column leaves no rounding error to scale up.
        centred = X - X[0]
        offset = centred.mean(axis=0)
        centred -= offset
        self.centre: Floats = X[0] + offset
        spread = float(np.linalg.norm(centred) / np.sqrt(len(X)))
        self.span = RowSpan(centred) if in_span and spread else None
        if self.span is None:
            self.width = X.shape[1]
            self.gain = np.sqrt(self.width) / spread if spread else 1.0
        else:
            self.width, self.gain = self.span.coordinates.shape[1], 1 / spread
            self.rotation = np.linalg.qr(rng.standard_normal((self.width, self.width)))[0]

    def __call__(self, X: Floats) -> Floats:
        coordinates = np.empty((len(X), self.width), np.float32)
        for block in row_blocks(*X.shape):
            rows = X[block] - self.centre
            rows *= self.gain
            coordinates[block] = self.span.project(rows) @ self.rotation if self.span else rows
        return coordinates

    def absorb(self, layer: Floats) -> Floats:
        """A layer on these coordinates, as the same function of the original columns."""
        W = self.gain * layer[:-1].astype(float)
        if self.span:
            W = self.span.lift((self.rotation @ W).T).T
        return np.ascontiguousarray(np.vstack([W, layer[-1] - self.centre @ W]))
