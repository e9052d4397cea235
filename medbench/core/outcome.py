"""The outcome to be predicted, and the three ways in which its classes are numbered.

A dataset numbers them by name. A model numbers them by first appearance, with the positive one
last, so that their names cannot change a fit. A fit numbers only those that its rows hold.
"""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from medbench.core.arrays import Bools, Floats, Ints
from medbench.core.digests import digest
from medbench.core.samples import UNLABELLED, Samples
from medbench.core.splitting import by_first_appearance, hide_labels
from medbench.core.state import Saved
from medbench.core.times import Times
from medbench.core.truth import Truth


@dataclass(frozen=True, eq=False)
class Numbering(Saved, tag="numbering"):
    """Translates between a model's class codes and the dataset's."""

    # For each of the model's codes, the dataset's.
    dataset_codes: Ints

    def to_dataset(self, codes: Ints) -> Ints:
        return self.dataset_codes[codes]

    def by_dataset_class(self, values: Floats) -> Floats:
        """Reorders a last axis that has a value for each of the model's classes."""
        return values[..., np.argsort(self.dataset_codes)]


@dataclass(frozen=True, eq=False, kw_only=True)
class Outcome(Saved, tag="outcome"):
    """Each row's class. Another kind of outcome adds fields, and defines `weights`.

    Every field that is an array has a value for each row, and is moved with its row.
    """

    classes: tuple[str, ...]
    positive: int | None
    # A position in `classes`, or UNLABELLED.
    y: Ints

    @property
    def times(self) -> Times | None:
        """The rows' follow-up, if the outcome is an event in time."""
        return None

    def weights(self) -> Floats | None:
        """Each row's weight, estimated from these rows alone. None counts all alike."""
        return None

    @cached_property
    def known(self) -> Bools:
        return np.not_equal(self.y, UNLABELLED)

    @property
    def strata(self) -> Ints:
        """The codes that splits keep in proportion. UNLABELLED marks a row that is never tested."""
        return self.y

    def take(self, rows: Ints | Bools) -> Self:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        taken: Any = {name: x[rows] for name, x in values.items() if isinstance(x, np.ndarray)}
        return replace(self, **taken)

    def digest(self) -> str:
        """A key that changes with anything but the classes' names."""
        values = (getattr(self, field.name) for field in fields(self) if field.name != "classes")
        return digest(self.tag, len(self.classes), *values)

    def class_counts(self, rows: Ints | Bools | slice = slice(None)) -> Ints:
        return np.bincount(self.y[rows] - UNLABELLED, minlength=len(self.classes) + 1)[1:]

    def class_totals(self, rows: Bools) -> Floats:
        """Each class's total weight among these rows."""
        return self.truth(np.flatnonzero(rows & self.known)).totals

    def truth(self, rows: Ints) -> Truth:
        """The classes of these labelled rows, which may repeat, with weights from them alone."""
        cohort = np.zeros(len(self.y), dtype=bool)
        cohort[rows] = True
        weights = self.take(cohort).weights()
        weights = np.ones(len(rows)) if weights is None else weights[cohort.cumsum()[rows] - 1]
        return Truth(self.y[rows], weights, len(self.classes), self.positive)

    def for_fitting(self, data: Samples) -> Samples:
        """Gives these rows' features their classes and weights. A weight of 0 is no label."""
        if (weights := self.weights()) is None:
            return replace(data, y=self.y)
        counts = self.known & (weights > 0)
        y, weights = np.where(counts, self.y, UNLABELLED), np.where(counts, weights, 1.0)
        return replace(data, y=y, weights=weights)

    def for_deciding(self, data: Samples) -> Truth:
        """The truth by which these rows, from `for_fitting`, judge options and cut-offs."""
        return data.truth(self.positive)

    def with_labels_hidden(self, share_kept: float, rng: np.random.Generator) -> Self:
        return replace(self, y=hide_labels(self.y, share_kept, rng))

    def model_numbering(self) -> Numbering:
        return Numbering(by_first_appearance(self.y, len(self.classes), last=self.positive)[1])

    def renumbered(self, numbering: Numbering) -> Self:
        """The same outcome in a model's class codes."""
        codes = np.append(np.argsort(numbering.dataset_codes), UNLABELLED)
        return replace(
            self,
            classes=tuple(self.classes[code] for code in numbering.dataset_codes),
            positive=None if self.positive is None else int(codes[self.positive]),
            y=codes[self.y],
        )
