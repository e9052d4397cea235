"""Hyperboxes, and how far a row is from belonging to each."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np

from medbench.core.arrays import Bools, Floats, Ints, row_blocks
from medbench.core.state import Saved

Form = Literal["half mean", "mean", "min"]
Bound = Literal["mean side", "every side"]

# Rows × boxes × axes of this size stay in the processor's cache.
CACHED_CELLS = 120_000
# Each is too small to reorder what the term before it tells apart, and larger than rounding.
_BY_DISTANCE, _BY_ROWS = 1e-8, 1e-13


def memory_order(shape: tuple[int, ...]) -> Literal["C", "F"]:
    """Puts the longer axis innermost, where NumPy's loops are fast."""
    return "F" if shape[0] > shape[1] else "C"


def laid_out(matrix: Floats) -> Floats:
    return np.asarray(matrix, order=memory_order(matrix.shape))


def grown_size(low: Floats, high: Floats, x: Floats, bound: Bound) -> Floats:
    """The size that θ bounds, of boxes stretched to hold x. The arguments broadcast."""
    sides = np.maximum(high, x)
    sides -= np.minimum(low, x)
    size: Floats = (
        np.add.reduce(sides, axis=-1) / sides.shape[-1]
        if bound == "mean side"
        else np.maximum.reduce(sides, axis=-1)
    )
    return size


@dataclass(frozen=True, eq=False)
class Membership(Saved, tag="membership"):
    """A membership function: 1 − ½·mean f, 1 − mean f or 1 − max f, where f = min(1, γ·gap)."""

    form: Form
    gamma: float

    def shortfall(self, low: Floats, high: Floats, rows: Ints, x: Floats) -> Floats:
        """The shortfall 1 − membership. Ties favour the nearer box, then the one of more rows."""
        gaps = np.maximum(low, x)
        gaps -= np.minimum(high, x)
        total: Floats = np.sqrt(np.einsum("...j,...j->...", gaps, gaps))
        total *= _BY_DISTANCE * self.gamma
        total += _BY_ROWS / rows
        if self.form == "min":
            total += np.minimum(self.gamma * np.maximum.reduce(gaps, axis=-1), 1)
        else:
            gaps.clip(0, 1 / self.gamma, out=gaps)
            slope = self.gamma / 2 if self.form == "half mean" else self.gamma
            total += gaps @ np.full(gaps.shape[-1], slope / gaps.shape[-1])
        return total


@dataclass(frozen=True, eq=False)
class Boxes(Saved, tag="boxes"):
    """Labelled boxes, sorted by class. `low` and `high` are the corners v and w."""

    low: Annotated[Floats, "boxes × features"]
    high: Annotated[Floats, "boxes × features"]
    labels: Annotated[Ints, "boxes"]
    # How many training rows each took.
    rows: Annotated[Ints, "boxes"]
    membership: Membership

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, kept: Ints | Bools) -> "Boxes":
        low, high = laid_out(self.low[kept]), laid_out(self.high[kept])
        return Boxes(low, high, self.labels[kept], self.rows[kept], self.membership)

    @property
    def class_starts(self) -> Ints:
        """The first box of each class that has any."""
        return np.flatnonzero(np.diff(self.labels, prepend=-1))

    def shortfalls(self, X: Floats) -> Iterator[tuple[slice, Floats]]:
        """Yields shortfalls as rows × boxes, for one block of rows at a time."""
        for block in row_blocks(len(X), self.low.size, CACHED_CELLS):
            yield block, self.membership.shortfall(self.low, self.high, self.rows, X[block, None])

    def winners(self, X: Floats) -> Ints:
        """The box of highest membership for each row."""
        return np.concatenate([shortfall.argmin(axis=1) for _, shortfall in self.shortfalls(X)])

    def class_shortfalls(self, X: Floats, n_classes: int) -> Floats:
        """The shortfall of each class's best box, by row. A class without a box comes last."""
        starts = self.class_starts
        best = np.vstack([np.minimum.reduceat(x, starts, axis=1) for _, x in self.shortfalls(X)])
        every = np.repeat(best.max(axis=1, keepdims=True) + 2, n_classes, axis=1)
        every[:, self.labels[starts]] = best
        return every
