"""A feature that is the label under another name, or a part of it."""

import numpy as np

from medbench.core.arrays import Floats, Ints
from medbench.core.findings import Finding
from medbench.core.samples import UNLABELLED
from medbench.data.checks.profile import Column, Profile
from medbench.data.remedies import drop_or_keep, stop

AFTERWARDS = "If that is known only with the outcome, `drop` it; if not, `keep` says so."


def crosstab(codes: Ints, y: Ints) -> Ints:
    """Values × classes, of those that occur among the labelled rows."""
    known, width = y != UNLABELLED, max(y.max() + 1, 1)
    flat = np.bincount(codes[known] * width + y[known], minlength=(codes.max() + 1) * width)
    counts = flat.reshape(-1, width)
    return counts[counts.any(axis=1)][:, counts.any(axis=0)]


def association(counts: Ints) -> float:
    """The G statistic as a normal deviate, by the Wilson–Hilferty cube root."""
    freedom = (counts.shape[0] - 1) * (counts.shape[1] - 1)
    if min(counts.shape) < 2:
        return 0
    expected: Floats = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    g = 2 * (counts * np.log(np.maximum(counts, 1) / expected)).sum()
    variance = 2 / (9 * freedom)
    return float((np.cbrt(g / freedom) - 1 + variance) / np.sqrt(variance))


def label_copies(profile: Profile) -> list[Finding]:
    return [x for column in profile.features if (x := _judged(column, profile))]


def _judged(column: Column, profile: Profile) -> Finding | None:
    name, y = column.name, profile.independent_y
    # A date or a dose that only the cases have gives the label away by being there.
    presence = np.where(np.isnan(column.values), 2, column.values != 0)
    tables = [crosstab(codes, y) for codes in (column.codes, presence)]
    tables = [counts for counts in tables if 5 * len(counts) <= counts.sum()]
    if any(_determines(counts) for counts in tables):
        # A count that goes back and forth between classes is weak evidence in a small table.
        turns = np.count_nonzero(np.diff(tables[0].argmax(axis=1)))
        if column.levels is None and turns > tables[0].shape[1] and len(y) < 50:
            return Finding("giveaway", f"The label follows from '{name}'. {AFTERWARDS}", "caveat")
        return giveaway_stop(name, "is a copy or a recoding of the label")
    if len(column.distinct) > 3 or not tables or profile.wide:
        return None
    counts = tables[0]
    if counts.shape[1] == 2:
        return _part_of_label(name, counts)
    if (np.count_nonzero(counts, axis=0) == 1).all() and association(counts) > 6:
        return giveaway_stop(name, "is the label with some classes merged")
    return None


def _part_of_label(name: str, counts: Ints) -> Finding | None:
    """A severe form of the outcome marks only cases, and a broader form marks every case."""
    rarer = int(counts.sum(axis=0).argmin())
    cases, others = counts[:, rarer].astype(float), counts[:, 1 - rarer]
    share = cases.sum() / counts.sum()
    severe = (100 * others <= cases) & (4 * cases >= cases.sum()) & (share**cases < 1e-12)
    if severe.any() and share < 1 / 3:
        return giveaway_stop(name, "has a value that only the rarer class has")
    common = counts.sum(axis=1) / counts.sum()
    broader = (cases == cases.sum()) & (2 * cases >= others) & (common**cases < 1e-12)
    if severe.any() or broader.any():
        message = f"One value of '{name}' rules a class out without exception. {AFTERWARDS}"
        return Finding("giveaway", message, "caveat")
    return None


def _determines(counts: Ints) -> bool:
    """Knowing the value removes 95% of the errors of guessing the commonest class."""
    if min(counts.shape) < 2:
        return False
    errors = counts.sum() - counts.max(axis=1).sum()
    guessing = counts.sum() - counts.sum(axis=0).max()
    # With a handful of cases, one slip is already over 5%.
    slip = errors == 1 and 5 <= guessing <= counts.sum() / 10
    return bool((20 * errors <= guessing or slip) and association(counts) > 4)


def giveaway_stop(name: str, what: str) -> Finding:
    return stop(
        "giveaway",
        f"Column '{name}' {what}.",
        *drop_or_keep(name, "if it is known beforehand"),
        detail="If it is known only with the outcome, it is no predictor.",
    )
