"""Zeros that lie apart from a column's other values, and may mean "not measured"."""

import numpy as np

from medbench.core.errors import listing
from medbench.core.findings import Finding
from medbench.data.checks.profile import Column, Profile
from medbench.data.checks.resemblance import MIN_VALUES
from medbench.data.remedies import spec_line

# The fewest zeros, the values within one more gap, and the least gap as a share of the IQR.
_MIN_ZEROS, _MIN_NEAR, _MIN_GAP = 3, 5, 0.1


def is_pile(column: Column) -> bool:
    """Whether several zeros lie below a gap that is wider than the next few values."""
    values = column.distinct
    if column.levels is not None or len(values) < MIN_VALUES or values[0] != 0:
        return False
    near = np.count_nonzero(values < 2 * values[1]) - 1
    low, high = np.quantile(column.values[column.values > 0], [0.25, 0.75])
    is_apart = near >= _MIN_NEAR and values[1] >= _MIN_GAP * (high - low)
    return bool(column.counts[0] >= _MIN_ZEROS and is_apart)


def zero_piles(profile: Profile) -> list[Finding]:
    names = [] if profile.wide else [x.name for x in profile.features if is_pile(x)]
    if not names:
        return []
    codes = dict.fromkeys(names, ("0",))
    cause = (
        f"Zeros lie apart from the other values of {listing(names, 5)}, and were read as measured."
    )
    message = (
        f"{cause} If they mean not measured, add `{spec_line('missing', {names[0]: [0]})}`"
        f"{' and so on' if names[1:] else ''}; if not, `keep` says so."
    )
    return [Finding("zero_pile", message, "caveat", {"missing": codes}, cause)]
