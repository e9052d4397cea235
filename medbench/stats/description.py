"""Table 1's description of one variable, and standardised differences between groups."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from medbench.core.arrays import Floats, Ints
from medbench.core.state import Saved

# A level of fewer patients, or a group of fewer rows, could point to a person.
MIN_ROWS = 5
MOMENTS = ("mean", "sd", "median", "q1", "q3")
RARE = "(rarer levels)"
_MAX_LEVELS = 30


class Variable(NamedTuple):
    name: str
    # Numbers or, with `levels`, positions among them. NaN is a gap.
    values: Floats
    levels: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False, kw_only=True)
class Description(Saved, tag="description"):
    """One variable's summary. Each array's first axis is all labelled rows, then each class."""

    name: str
    levels: tuple[str, ...]
    n_observed: Ints
    n_missing: Ints
    # For each level, a count. Without levels, the `MOMENTS`.
    figures: Floats

    def difference(self, group: int, other: "Description", other_group: int) -> float:
        """The standardised difference of the other group less this one (Yang and Dalton)."""
        a, b = self.figures[group], other.figures[other_group]
        if not self.levels:
            spread = np.sqrt((a[1] ** 2 + b[1] ** 2) / 2)
            return float((b[0] - a[0]) / spread) if spread > 0 else np.nan
        if self.levels != other.levels or not (a.sum() and b.sum()):
            return np.nan
        a, b = (x[1:] / x.sum() for x in (a, b))
        covariance = (np.diag(a + b) - np.outer(a, a) - np.outer(b, b)) / 2
        if not covariance.any():
            return np.nan
        return float(
            np.sqrt(max((b - a) @ np.linalg.pinv(covariance, hermitian=True) @ (b - a), 0))
        )

    def class_difference(self, positive: int | None) -> float:
        """The standardised difference of two classes: positive (or else first) less the other."""
        code = positive or 0
        return self.difference(2 - code, self, 1 + code)

    @property
    def n_rows(self) -> Ints:
        return self.n_observed + self.n_missing


def patients_by_level(codes: Ints, n_levels: int, patients: Ints) -> Ints:
    """The number of different patients who hold each level."""
    # Sorting is several times faster here than the hashing in `np.unique`.
    pairs = np.sort(patients.astype(np.int64) * n_levels + codes)
    pairs = pairs[np.diff(pairs, prepend=pairs[:1] - 1) > 0]
    return np.bincount(pairs % max(n_levels, 1), minlength=n_levels)


def with_safe_levels(variable: Variable, patients: Ints | None = None) -> Variable:
    """Pools rare levels under one name, and turns a column of two numbers into two levels."""
    name, values, levels = variable
    observed = values[~np.isnan(values)]
    if not levels:
        ends = (observed.min(), observed.max()) if len(observed) else (0, 0)
        if ends[0] == ends[1] or not np.isin(observed, ends).all():
            return variable
        levels = tuple(f"{x:g}" for x in ends)
        values = np.where(np.isnan(values), np.nan, values == ends[1])
        observed = (observed == ends[1]).astype(float)
    counts = np.bincount(observed.astype(int), minlength=len(levels))
    holders: Ints = counts
    if patients is not None:
        holders = patients_by_level(observed.astype(int), len(levels), patients[~np.isnan(values)])
    commonest = np.argsort(-counts, kind="stable")[:_MAX_LEVELS]
    # Two levels say no more than "this or not", so they name nobody.
    kept = np.sort(commonest[holders[commonest] >= (MIN_ROWS if len(levels) > 2 else 0)])
    codes = np.full(len(levels) + 1, float(len(kept)))
    codes[kept], codes[-1] = np.arange(len(kept)), np.nan
    names = [levels[code] for code in kept]
    if counts[kept].sum() < counts.sum():
        names.append(RARE)
    return Variable(name, codes[np.nan_to_num(values, nan=-1).astype(int)], tuple(names))


def describe(variable: Variable, y: Ints, n_classes: int) -> Description:
    """Summarises a variable overall and by class. Rows whose `y` is negative are left out."""
    groups = [variable.values[rows] for rows in (y >= 0, *(y == x for x in range(n_classes)))]
    observed = [values[~np.isnan(values)] for values in groups]

    def figures(values: Floats) -> Floats:
        if variable.levels:
            return np.bincount(values.astype(int), minlength=len(variable.levels)).astype(float)
        if len(values) < MIN_ROWS:
            return np.full(len(MOMENTS), np.nan)
        return np.array(
            [values.mean(), values.std(ddof=1), *np.quantile(values, (0.5, 0.25, 0.75))]
        )

    n_observed = np.array([len(values) for values in observed])
    return Description(
        name=variable.name,
        levels=variable.levels,
        n_observed=n_observed,
        n_missing=np.array([len(values) for values in groups]) - n_observed,
        figures=np.array([figures(values) for values in observed]),
    )
