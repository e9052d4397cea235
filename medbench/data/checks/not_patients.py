"""Tables whose rows are not patients: counts of them, or the parts of one patient's record."""

import numpy as np

from medbench.core.errors import listing
from medbench.core.findings import Finding
from medbench.data.checks.profile import Column, Profile

_MAX_CROSSED, _MIN_CELLS, _MIN_COUNTS = 10, 8, 4
# A table of counts has this share of all combinations, and this share of them in several classes.
_FILLED, _CROSSED = 0.5, 0.7
# A column is on the other rows if under this share of the labelled ones hold it.
_NEARLY_EMPTY = 0.1


def not_patients(profile: Profile) -> list[Finding]:
    counted = [
        x
        for x in profile.features
        if x.whole and len(x.distinct) >= _MIN_COUNTS and x.distinct[0] >= 0
    ]
    if len(profile.y) >= _MIN_CELLS and len(profile.features) <= _MAX_CROSSED:
        for column in sorted(counted, key=lambda x: -len(x.distinct))[:1]:
            if _is_count(column, profile):
                message = (
                    f"This is a table of counts: each combination occurs once in each class, and"
                    f" '{column.name}' says how often. Repeat each row that many times, so that a"
                    f" row is a patient. If they already are, add '{column.name}' to `keep`."
                )
                return [Finding("counts", message, "stop")]
    known = profile.data.known[profile.rows]
    if not 0 < known.mean() < 1:
        return []
    filled = {x.name: ~np.isnan(x.values) for x in profile.features if np.isnan(x.values).any()}
    apart = [
        x for x, rows in filled.items() if rows[known].mean() < _NEARLY_EMPTY * rows[~known].mean()
    ]
    if 2 * len(apart) < max(len(profile.features), 1):
        return []
    message = (
        f"The rows that have a label lack {listing(apart, 5)}, which the other rows hold. Exports"
        " with a row for each event are like this. Merge each patient's rows into one, with the"
        " predictors beside the outcome."
    )
    return [Finding("outcome_apart", message, "stop")]


def _is_count(count: Column, profile: Profile) -> bool:
    factors = np.array([x.codes for x in profile.features if x is not count])
    if len(factors) < 2:
        return False
    _, pattern, sizes = np.unique(factors, axis=1, return_inverse=True, return_counts=True)
    once = len(np.unique(pattern * (profile.data.n_classes + 1) + profile.y)) == len(profile.y)
    combinations = np.prod(factors.max(axis=1) + 1.0)
    return bool(once and len(sizes) >= _FILLED * combinations and np.mean(sizes > 1) >= _CROSSED)
