"""Boxes while they learn: each row grows one or opens one, and overlaps are undone."""

from typing import Literal

import numpy as np

from medbench.core.arrays import Bools, Floats, Ints
from medbench.core.samples import UNLABELLED
from medbench.models.hyperbox.boxes import Bound, Boxes, Membership, grown_size, memory_order

Grow = Literal["any", "best"]


class Network:
    """Growing boxes, with room for one a row. `low`, `high` and `labels` view the part in use."""

    def __init__(
        self, X: Floats, membership: Membership, bound: Bound, theta: float, grow: Grow
    ) -> None:
        self.X, self.membership, self.bound, self.grow = X, membership, bound, grow
        # θ is widened, so that rounding does not decide a size that equals it.
        self.limit = theta * (1 + 1e-12)
        self._low = np.empty(X.shape, order=memory_order(X.shape))
        self._high = np.empty_like(self._low)
        self._labels = np.empty(len(X), dtype=np.intp)
        self.rows = np.ones(len(X), dtype=np.intp)
        self.box_of_row = np.full(len(X), -1)
        self._use(0)

    def _use(self, count: int) -> None:
        self.low, self.high = self._low[:count], self._high[:count]
        self.labels = self._labels[:count]

    def partial_fit(self, rows: Ints, y: Ints) -> None:
        for row, label in zip(rows.tolist(), y[rows].tolist(), strict=True):
            if not self.absorb(row, label):
                self.open(row, label)

    def open(self, row: int, label: int) -> int:
        """Add a box that is just this row."""
        box = self.box_of_row[row] = len(self.labels)
        self._low[box] = self._high[box] = self.X[row]
        self._labels[box] = label
        self._use(box + 1)
        return box

    def absorb(self, row: int, label: int) -> list[int]:
        """Grow a box to hold this row, if one can. Returns the boxes that may have changed."""
        x = self.X[row]
        box = self._taker(x, label)
        if box is None:
            return []
        self.box_of_row[row] = box
        self.rows[box] += 1
        if label != UNLABELLED:
            self.labels[box] = label
        low, high = self.low[box], self.high[box]
        np.minimum(low, x, out=low)
        np.maximum(high, x, out=high)
        return [box, *self._settle(box)]

    def _taker(self, x: Floats, label: int) -> int | None:
        """The box of highest membership among those that may take x."""
        fits = grown_size(self.low, self.high, x, self.bound) <= self.limit
        boxes = fits.nonzero()[0]
        if len(boxes) and self.grow == "best":
            boxes = np.arange(len(fits))
        if len(boxes) and label != UNLABELLED:
            labels = self.labels[boxes]
            boxes = boxes[(labels == label) | (labels == UNLABELLED)]
        if not len(boxes):
            return None
        box = int(boxes[self.shortfall(boxes, x).argmin() if len(boxes) > 1 else 0])
        return box if fits[box] else None

    def shortfall(self, boxes: Ints | int, x: Floats) -> Floats:
        low, high = self.low[boxes], self.high[boxes]
        return self.membership.shortfall(low, high, np.asarray(self.rows[boxes]), x)

    def touching(self, box: int) -> Ints:
        """The other boxes that share a point with this one, except those of its own class."""
        meets = self.low <= self.high[box]
        meets &= self.high >= self.low[box]
        overlapping = np.logical_and.reduce(meets, axis=1)
        overlapping[box] = False
        others: Ints = overlapping.nonzero()[0]
        if len(others) and self.labels[box] != UNLABELLED:
            others = others[self.labels[others] != self.labels[box]]
        return others

    def _settle(self, box: int) -> list[int]:
        """Deal with the overlaps of a box that has grown, and return the others involved."""
        others, low, high = self.touching(box), self.low, self.high
        if len(others) > 2:
            others = others[overlaps(low[box], high[box], low[others], high[others])]
        rivals: list[int] = others.tolist()
        for rival in rivals:
            contract(low, high, box, rival)
        return rivals

    def labelled_boxes(self) -> Boxes:
        order = np.argsort(self.labels, kind="stable")
        every = Boxes(self.low, self.high, self.labels, self.rows, self.membership)
        return every.take(order[self.labels[order] != UNLABELLED])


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
