"""A method's training data: a matrix of numbers, and what its rows and columns mean."""

from dataclasses import dataclass, field, replace
from functools import lru_cache
from math import prod
from typing import Annotated, Self

import numpy as np

from medbench.core.arrays import Bools, Floats, Ints, Texts, taken
from medbench.core.gaps import Gaps
from medbench.core.originals import Originals
from medbench.core.state import Saved
from medbench.core.times import UNKNOWN, Times
from medbench.core.truth import Truth

UNLABELLED = -1


@dataclass(frozen=True, eq=False)
class Columns(Saved, tag="columns"):
    names: Annotated[Texts, "columns"]
    # A category holds the position of its level. These are the whole file's levels, so a
    # method counts those that it sees in training, and treats any other as missing.
    levels: dict[int, tuple[str, ...]] = field(default_factory=dict)
    # No row, in training or later, has a missing value; imputing can then be skipped.
    complete: bool = False
    # Height and width, and for colour the 3 channels. The columns are the pixels, row by row.
    image_shape: tuple[int, ...] | None = None
    # Which columns came from one-hot coding.
    indicators: Annotated[Bools | None, "columns"] = None
    # After scaling, the user's value is origin + unit·x.
    origin: Annotated[Floats | None, "columns"] = None
    unit: Annotated[Floats | None, "columns"] = None
    # Which columns no reducer touches and no penalty shrinks.
    always: Annotated[Bools | None, "columns"] = None

    def __len__(self) -> int:
        return len(self.names)

    @property
    def categorical(self) -> Bools:
        mask = np.zeros(len(self), dtype=bool)
        mask[list(self.levels)] = True
        return mask

    @property
    def is_always(self) -> Bools:
        return np.zeros(len(self), dtype=bool) if self.always is None else self.always

    @property
    def has_area(self) -> bool:
        """Whether a last column counts the pixels that were not black before any resizing."""
        return self.image_shape is not None and len(self) > prod(self.image_shape)

    def take(self, kept: Ints) -> "Columns":
        indices = enumerate(kept.tolist()) if self.levels else ()
        return Columns(
            names=self.names[kept],
            levels={new: self.levels[old] for new, old in indices if old in self.levels},
            complete=self.complete,
            indicators=taken(self.indicators, kept),
            origin=taken(self.origin, kept),
            unit=taken(self.unit, kept),
            always=taken(self.always, kept),
        )

    def in_user_units(self, X: Floats) -> Floats:
        """Undo the scaling of these columns."""
        return X if self.origin is None or self.unit is None else self.origin + self.unit * X


@lru_cache(maxsize=16)
def numbered_columns(count: int, prefix: str = "x", complete: bool = False) -> Columns:
    names = np.array([f"{prefix}{index + 1}" for index in range(count)], dtype=np.str_)
    return Columns(names, complete=complete)


@dataclass(frozen=True, eq=False)
class Samples:
    """Rows of features with class codes 0..n_classes-1. The arrays may be read-only."""

    X: Floats
    y: Ints
    n_classes: int
    columns: Columns
    groups: Ints | None = None
    weights: Floats | None = None
    # With follow-up. Class 1 is then the event by the horizon.
    times: Times | None = None
    # For a model that imputes on its own: which of these values were filled in.
    gaps: Gaps | None = None
    # For a dataset of images, which `embed` reads at their own size. Tasks never get them.
    originals: Originals | None = None

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Ints | Bools) -> Self:
        return replace(
            self,
            X=self.X[rows],
            y=self.y[rows],
            groups=taken(self.groups, rows),
            weights=taken(self.weights, rows),
            times=None if self.times is None else self.times.take(rows),
            gaps=None if self.gaps is None else self.gaps.take(rows),
            originals=taken(self.originals, rows),
        )

    def with_the_censored(self) -> Self:
        """For a model of the hazard: every patient who was followed counts, and counts once."""
        if self.times is None:
            return self
        y = np.where(self.times.status == UNKNOWN, UNLABELLED, self.times.has_event)
        return replace(self, y=y, weights=None)

    @property
    def known(self) -> Bools:
        return np.not_equal(self.y, UNLABELLED)

    def labelled(self) -> Self:
        return self if (known := self.known).all() else self.take(known)

    def class_counts(self) -> Ints:
        return np.bincount(self.y - UNLABELLED, minlength=self.n_classes + 1)[1:]

    def compacted(self) -> tuple[Self, Ints]:
        """Renumbers the classes that occur, and also returns their former codes."""
        present = self.class_counts().nonzero()[0]
        if len(present) == self.n_classes:
            return self, present
        codes = np.where(self.y == UNLABELLED, UNLABELLED, np.searchsorted(present, self.y))
        return replace(self, y=codes, n_classes=len(present)), present

    def targets(self) -> Floats:
        """The targets T: +1 in each row's own class and −1 in the others."""
        return (2 * np.eye(self.n_classes + 1, self.n_classes) - 1).take(self.y, axis=0)

    def truth(self, positive: int | None = None) -> Truth:
        """The rows' classes and weights. Only the labelled ones may be measured."""
        weights = np.ones(len(self)) if self.weights is None else self.weights
        return Truth(self.y, weights, self.n_classes, positive, self.times)

    def with_classes_balanced(self) -> Self:
        """Weights the rows so that each class has the same total."""
        weights = np.ones(len(self)) if self.weights is None else self.weights
        totals = np.bincount(self.y - UNLABELLED, weights, self.n_classes + 1)[1:]
        by_class = totals.sum() / np.count_nonzero(totals) / np.where(totals, totals, 1)
        return replace(self, weights=weights * np.append(by_class, 1.0)[self.y])
