"""Table 1's description of one variable, and standardised differences between groups."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from medbench.core.arrays import Floats, Ints, taken
from medbench.core.privacy import RARE, common_levels, patient_counts, withheld_groups
from medbench.core.state import Saved

MOMENTS = ("mean", "sd", "median", "q1", "q3")
_MAX_LEVELS = 30


class Variable(NamedTuple):
    name: str
    # Numbers or, with `levels`, positions among them. NaN is a gap.
    values: Floats
    levels: tuple[str, ...] = ()
    # Each row's patient, where one may have several.
    patients: Ints | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Description(Saved, tag="description"):
    """One variable's summary. Each array's first axis is all labelled rows, then each class."""

    name: str
    levels: tuple[str, ...]
    n_observed: Ints
    n_missing: Ints
    # For each level, a count. Without levels, the `MOMENTS`. NaN where patients are too few.
    figures: Floats

    def difference(self, group: int, other: "Description", other_group: int) -> float:
        """The standardised difference of the other group less this one (Yang and Dalton)."""
        a, b = self.figures[group], other.figures[other_group]
        if not self.levels:
            spread = np.sqrt((a[1] ** 2 + b[1] ** 2) / 2)
            return float((b[0] - a[0]) / spread) if spread > 0 else np.nan
        if self.levels != other.levels or not (a.sum() > 0 and b.sum() > 0):
            return np.nan
        a, b = (x[1:] / x.sum() for x in (a, b))
        covariance = (np.diag(a + b) - np.outer(a, a) - np.outer(b, b)) / 2
        if not covariance.any():
            return np.nan
        size = np.sqrt(max((b - a) @ np.linalg.pinv(covariance, hermitian=True) @ (b - a), 0))
        # Of two levels, it has the sign of the one that Table 1 shows.
        is_less = len(a) == 1 and (b[0] < a[0]) != (self.levels[1] == RARE)
        return float(-size if is_less else size)

    def class_difference(self, positive: int | None) -> float:
        """The standardised difference of two classes: positive (or else first) less the other."""
        code = positive or 0
        return self.difference(2 - code, self, 1 + code)

    @property
    def n_rows(self) -> Ints:
        return self.n_observed + self.n_missing


def with_safe_levels(variable: Variable) -> Variable:
    """Pools rare levels under one name, and turns a column of two numbers into two levels."""
    name, values, levels, patients = variable
    observed = values[~np.isnan(values)]
    if not levels:
        ends = (observed.min(), observed.max()) if len(observed) else (0, 0)
        if ends[0] == ends[1] or not np.isin(observed, ends).all():
            return variable
        levels = tuple(f"{x:g}" for x in ends)
        values = np.where(np.isnan(values), np.nan, values == ends[1])
        observed = (observed == ends[1]).astype(float)
    counts = np.bincount(observed.astype(int), minlength=len(levels))
    commonest = np.argsort(-counts, kind="stable")[:_MAX_LEVELS]
    kept = np.sort(commonest[common_levels(values, len(levels), patients)[commonest]])
    codes = np.full(len(levels) + 1, float(len(kept)))
    codes[kept], codes[-1] = np.arange(len(kept)), np.nan
    names = [levels[code] for code in kept]
    if counts[kept].sum() < counts.sum():
        names.append(RARE)
    return Variable(name, codes[np.nan_to_num(values, nan=-1).astype(int)], tuple(names), patients)


def describe(variable: Variable, y: Ints, n_classes: int) -> Description:
    """Summarises a variable overall and by class. Rows whose `y` is negative are left out.

    A `y` past the classes, as the censored have, counts only overall.
    """
    groups = [variable.values[rows] for rows in (y >= 0, *(y == x for x in range(n_classes)))]
    observed = [values[~np.isnan(values)] for values in groups]

    def figures(values: Floats) -> Floats:
        if variable.levels:
            return np.bincount(values.astype(int), minlength=len(variable.levels)).astype(float)
        if len(values) < 2:
            return np.full(len(MOMENTS), np.nan)
        quantiles = np.quantile(values, (0.5, 0.25, 0.75))
        return np.array([values.mean(), values.std(ddof=1), *quantiles])

    n_observed = np.array([len(values) for values in observed])
    hidden = withheld_groups(_n_patients(variable, y, n_classes))[: 1 + n_classes]
    # Levels that nobody holds have counts of 0, which hide nothing.
    hidden &= n_observed > 0
    return Description(
        name=variable.name,
        levels=variable.levels,
        n_observed=n_observed,
        n_missing=np.array([len(values) for values in groups]) - n_observed,
        figures=np.where(hidden[:, None], np.nan, [figures(values) for values in observed]),
    )


def _n_patients(variable: Variable, y: Ints, n_classes: int) -> Ints:
    """The number of patients with a value: in all, in each class, and in none."""
    rows = (y >= 0) & ~np.isnan(variable.values)
    patients = taken(variable.patients, rows)
    in_all = patient_counts(np.zeros_like(y[rows]), 1, patients)
    return np.append(in_all, patient_counts(y[rows], n_classes + 1, patients))
