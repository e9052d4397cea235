"""Zeros that lie apart from a column's other values, and may mean "not measured"."""

import numpy as np

from medbench.core.errors import listing
from medbench.core.findings import Finding
from medbench.data.checks.profile import Column, Profile
from medbench.data.remedies import spec_line


def is_pile(column: Column) -> bool:
    """Three or more zeros, then a gap wider than the next five values and a tenth of the IQR."""
    values = column.distinct
    if column.levels is not None or len(values) < 10 or values[0] != 0:
        return False
    near = np.count_nonzero(values < 2 * values[1]) - 1
    low, high = np.quantile(column.values[column.values > 0], [0.25, 0.75])
    return bool(column.counts[0] >= 3 and near >= 5 and 10 * values[1] >= high - low)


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
