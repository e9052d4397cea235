"""Tables whose rows are not patients: counts of them, or the parts of one patient's record."""

import numpy as np

from medbench.core.errors import listing
from medbench.core.findings import Finding
from medbench.data.checks.profile import Profile

_MAX_CROSSED, _MIN_CELLS, _MIN_COUNTS = 10, 8, 4
# A table of counts has this share of all combinations, and this share of them in several classes.
_FILLED, _CROSSED = 0.5, 0.7
# A column is on the other rows if under this share of the labelled ones hold it.
_NEARLY_EMPTY = 0.1


def not_patients(profile: Profile) -> list[Finding]:
    if (count := _column_of_counts(profile)) is not None:
        message = (
            f"This is a table of counts: each combination occurs once in each class, and '{count}'"
            " says how often. Repeat each row that many times, so that a row is a patient. If they"
            f" already are, add '{count}' to `keep`."
        )
        return [Finding("counts", message, "stop")]
    known = profile.data.known[profile.rows]
    if not 0 < known.mean() < 1:
        return []
    filled = {x.name: ~x.gaps for x in profile.features if x.gaps.any()}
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


def _column_of_counts(profile: Profile) -> str | None:
    """The column that says how often each combination of the others and the label occurs."""
    features = profile.features
    if len(profile.y) < _MIN_CELLS or not 2 < len(features) <= _MAX_CROSSED:
        return None
    counts = [x for x in features if x.whole and not (x.distinct < 0).any()]
    count = max(counts, key=lambda x: len(x.distinct), default=None)
    if count is None or len(count.distinct) < _MIN_COUNTS:
        return None
    factors = np.array([x.codes for x in features if x is not count])
    _, pattern, sizes = np.unique(factors, axis=1, return_inverse=True, return_counts=True)
    once = len(np.unique(pattern * (profile.data.n_classes + 1) + profile.y)) == len(profile.y)
    is_filled = len(sizes) >= _FILLED * np.prod(factors.max(axis=1) + 1.0)
    return count.name if once and is_filled and np.mean(sizes > 1) >= _CROSSED else None
