"""Puts a cohort from another platform on the training rows' scale, without its labels.

    x′ = training's mean + training's SD · (x − the cohort's mean) / the cohort's SD

That is each cohort standardised on its own, and then given training's units. The training rows
themselves stay as they are, so their cross-validation learns nothing from it.
"""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np

from medbench.core.arrays import Bools, Floats, Texts, row_blocks
from medbench.core.privacy import MIN_PATIENTS
from medbench.core.samples import Columns, Samples
from medbench.core.state import Saved
from medbench.data.training_summary import MAX_VALUES


def _moments(X: Floats) -> tuple[Floats, Floats, Bools]:
    """Each column's mean and SD, and whether it has few values."""
    count = np.count_nonzero(~np.isnan(X), axis=0)
    mean, sd, changes = np.empty((3, X.shape[1]))
    for block in row_blocks(X.shape[1], len(X)):
        ordered, n = np.sort(X[:, block], axis=0), np.maximum(count[block], 1)
        changes[block] = np.count_nonzero(np.diff(ordered, axis=0) > 0, axis=0)
        mean[block] = np.nansum(ordered, axis=0) / n
        sd[block] = np.sqrt(np.nansum((ordered - mean[block]) ** 2, axis=0) / n)
    # Rounding must not give a constant column a spread.
    return mean, np.where(changes > 0, sd, 0.0), changes < MAX_VALUES


@dataclass(frozen=True, eq=False)
class Alignment(Saved, tag="alignment"):
    """The training rows' scale, in each column that is aligned."""

    names: Annotated[Texts, "aligned columns"]
    mean: Annotated[Floats, "aligned columns"]
    sd: Annotated[Floats, "aligned columns"]
    # A number with few values in both cohorts is a code or a grade, and is left as it is.
    has_few_values: Annotated[Bools, "aligned columns"]

    @classmethod
    def of(cls, training: Samples, names: Texts) -> Self:
        columns, (mean, sd, has_few_values) = training.columns, _moments(training.X)
        kept = np.isin(columns.names, names) & ~columns.categorical
        kept &= np.count_nonzero(~np.isnan(training.X), axis=0) >= MIN_PATIENTS
        return cls(columns.names[kept], mean[kept], sd[kept], has_few_values[kept])

    def apply(self, X: Floats, columns: Columns) -> Floats:
        """Aligns one whole cohort, which may hold only some of the columns."""
        _, ours, theirs = np.intersect1d(self.names, columns.names, return_indices=True)
        values, aligned = X[:, theirs], X.copy()
        mean, sd, has_few_values = _moments(values)
        stretch = self.sd[ours] / np.where(sd > 0, sd, np.inf)
        moved = self.mean[ours] + stretch * (values - mean)
        are_codes = self.has_few_values[ours] & has_few_values
        aligned[:, theirs] = np.where(are_codes, values, moved)
        return aligned
