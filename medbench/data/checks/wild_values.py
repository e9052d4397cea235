"""Values far beyond the bulk of their column: slips of typing, and codes of any digits."""

from typing import NamedTuple

import numpy as np

from medbench.core.arrays import CACHED_CELLS, Floats, Ints, row_blocks
from medbench.core.errors import listing
from medbench.core.findings import Finding
from medbench.data.cells.text_values import number_text
from medbench.data.checks.profile import Column, Profile
from medbench.data.checks.resemblance import MIN_VALUES
from medbench.data.remedies import blanking, keeping, stop

# Distances beyond the bulk, in its range: where the bulk ends, for a repeated value, and for any.
_FAR, _FAR_IF_REPEATED, _WILD = 3, 5, 30
_MIN_REPEATS = 3
# The bulk needs this many rows besides its commonest value. It leaves out few distinct values
# and, but for one code, few rows.
_MIN_BULK, _MAX_FAR_VALUES, _MAX_FAR_SHARE = 20, 5, 0.02
# Where far values occur in more columns than this, long tails are the nature of the data.
_LONG_TAILED, _LONG_TAILED_SHARE = 5, 0.1


class _Far(NamedTuple):
    values: Floats
    counts: Ints
    distances: Floats
    bulk: Floats


def wild_values(profile: Profile) -> list[Finding]:
    X, names = profile.data.X, profile.data.columns.names.tolist()
    numeric = {x.feature or 0: x for x in profile.features if not x.levels and len(x.distinct) > 1}
    unexamined = _beyond_the_examined(X, numeric) if numeric and len(profile.rows) < len(X) else {}
    far, rows, n_odd = dict[int, _Far](), dict[int, Ints](), np.zeros(len(X))
    for index, column in numeric.items():
        # The examined rows and the extremes tell cheaply whether a whole column is worth sorting.
        found = _far(np.append(column.values, unexamined.get(index, [])))
        if found and (found := _far(X[:, index]) if unexamined else found):
            far[index], rows[index] = found, np.flatnonzero(np.isin(X[:, index], found.values))
            n_odd[rows[index]] += 1
    long_tailed = profile.wide or len(far) > max(_LONG_TAILED, _LONG_TAILED_SHARE * len(numeric))
    stops, lesser = [], []
    for index, (values, counts, distances, bulk) in far.items():
        is_code = (counts >= _MIN_REPEATS) & (distances >= _FAR_IF_REPEATED) & (values != 0)
        alone = np.isin(values, X[rows[index][n_odd[rows[index]] == 1], index])
        wild = values[is_code | ((distances >= _WILD) & alone & (not long_tailed))]
        if len(wild):
            stops.append(_stop(profile, index, wild, bulk))
        elif not long_tailed and values.any():
            lesser.append(f"{names[index]} ({profile.table.where(rows[index])})")
    note = f"Values far beyond the others were read as measured, in {listing(lesser, 5)}."
    return [*stops, Finding("far_values", note)] if lesser else stops


def _beyond_the_examined(X: Floats, columns: dict[int, Column]) -> dict[int, Floats]:
    """Each column's values that lie outside the range of its examined rows."""
    low, high = np.full((2, X.shape[1]), np.nan)
    for index, examined in columns.items():
        low[index], high[index] = examined.distinct[[0, -1]]
    cells = [
        np.flatnonzero((X[rows] < low) | (X[rows] > high)) + rows.start * X.shape[1]
        for rows in row_blocks(len(X), X.shape[1], CACHED_CELLS)
    ]
    row, column = np.divmod(np.concatenate(cells), X.shape[1])
    return {index: X[row[column == index], index] for index in columns}


def _core(counts: Ints) -> tuple[int, int]:
    """The positions of the least and the greatest value that surely belong to the bulk."""
    outer = min(_MAX_FAR_VALUES + int(_MAX_FAR_SHARE * len(counts)), (len(counts) - 1) // 2)
    most = max(_MAX_FAR_VALUES, _MAX_FAR_SHARE * counts.sum())
    low, high = (
        np.count_nonzero(ends.cumsum() - np.maximum.accumulate(ends) <= most)
        for ends in (counts[:outer], counts[::-1][:outer])
    )
    return int(low), len(counts) - 1 - int(high)


def _far(column: Floats) -> _Far | None:
    """The values beyond the first gap, from the inside outwards, that dwarfs the range within."""
    values, counts = np.unique(column[~np.isnan(column)], return_counts=True)
    (low, high), steps = _core(counts), np.diff(values, prepend=-np.inf, append=np.inf)
    if steps[1:-1].max(initial=0) <= _FAR * (values[high] - values[low]):
        return None
    while np.isfinite(step := min(steps[low], steps[high + 1])):
        inside, reach = counts[low : high + 1], _FAR * (values[high] - values[low])
        is_bulk = len(inside) >= MIN_VALUES or inside.sum() >= (1 - _MAX_FAR_SHARE) * counts.sum()
        if step > reach and is_bulk and inside.sum() - inside.max() >= _MIN_BULK:
            break
        low, high = (low - 1, high) if steps[low] < steps[high + 1] else (low, high + 1)
    if high - low + 1 == len(values):
        return None
    bulk = values[[low, high]]
    distances = np.maximum(bulk[0] - values, values - bulk[1]) / np.ptp(bulk)
    # A dose or a grade has few values, and may well have a far one.
    repeats = counts if high - low + 1 >= MIN_VALUES else np.minimum(counts, 1)
    beyond = distances > 0
    return _Far(values[beyond], repeats[beyond], distances[beyond], bulk)


def _stop(profile: Profile, index: int, wild: Floats, bulk: Floats) -> Finding:
    name, texts = str(profile.data.columns.names[index]), tuple(map(number_text, wild))
    where = profile.table.where(np.flatnonzero(np.isin(profile.data.X[:, index], wild)))
    return stop(
        "wild",
        f"Column '{name}' holds {listing(texts, 4)} ({where}), far beyond its other values, which"
        f" run from {bulk[0]:g} to {bulk[1]:g}.",
        blanking(name, texts, "if that is a slip, or a code for not known"),
        keeping(name, "if it was measured"),
    )
