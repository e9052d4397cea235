"""New rows whose columns are not the ones that training had: other units, codes or gaps."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from medbench.core.arrays import Bools, Floats
from medbench.core.errors import listing
from medbench.core.findings import Finding
from medbench.data.checks.expected import Expected
from medbench.data.columns.features import WIDE, Features

# A stop needs evidence that rows like training's would give this rarely, in any column.
_ALPHA = 1e-4
_MIN_UNSEEN = 3
# Every quartile this many times training's, or that fraction of it, means other units.
_UNIT_FACTOR = 5
# Among thousands of genes a few always shift, and no one of them decides a prediction.
_WIDE_SHARE = 0.05
_MAX_NAMED = 3
# Shares of rows that are nothing unusual: a rare value or gap, one tail, and a change in gaps.
_RARE, _TAIL, _MORE_GAPS = 0.01, 0.02, 0.05
# A tail may hold this many more of training's rows. This share of wild values is a code.
_TAIL_ROWS, _WILD_SHARE = 5, 0.1
# The most rows that may lie under training's median, its upper quartile, and beyond a quartile.
_UNDER_MEDIAN, _UNDER_QUARTILE, _BEYOND_QUARTILE = 0.55, 0.8, 0.3
# Two codes seem swapped if training's rarer one, under the first share, now passes the second.
_WAS_RARE, _NOW_COMMON = 0.3, 0.7
# The share of gaps that is assumed where training's is unknown.
_UNKNOWN_GAPS = 0.7


class Mismatch(NamedTuple):
    # By column: the rest of a sentence that says how it differs.
    causes: dict[str, str]
    notes: list[Finding]
    # For each row; empty where there is nothing to say.
    warnings: list[str]


def mismatch(features: Features, expected: Expected) -> Mismatch:
    X, names = features.X, features.columns.names.tolist()
    wild = expected.far_values(X)
    unseen = _unseen(features, expected)
    gaps = np.isnan(X) & ~unseen
    causes = _other_units(X, wild, expected) | _other_codes(features, unseen, gaps, expected)
    causes |= _mostly_empty(gaps, expected)
    notes = [] if len(names) > WIDE else list(_reversed(X, names, expected))
    if len(names) > WIDE and 0 < len(causes) <= _WIDE_SHARE * len(names):
        shifted = listing([names[x] for x in sorted(causes)])
        notes.append(Finding("shifted_columns", f"These columns differ from training: {shifted}."))
        causes = {}
    # In a file too short to stop for it, a column may be empty that seldom was.
    rarely_empty = (gaps.mean(axis=0) > 0.5) & (expected.gap_shares < _RARE) & (len(names) <= WIDE)
    marks = {
        "unlike training": np.broadcast_to(np.isin(np.arange(len(names)), list(causes)), X.shape),
        "far outside training's range": wild,
        "not seen in training": unseen & ~wild,
        "outside training's range": expected.unusual_values(X) & ~wild & ~unseen,
        "empty": gaps & rarely_empty,
    }
    warnings = [""] * len(X)
    for row in np.flatnonzero(gaps.mean(axis=1) > expected.most_empty):
        warnings[row] = "most predictors are empty"
    for what, marked in marks.items():
        for row in np.flatnonzero(marked.any(axis=1)):
            which = listing(features.columns.names[marked[row]].tolist(), _MAX_NAMED)
            warnings[row] = f"{warnings[row]}; {what}: {which}".removeprefix("; ")
    return Mismatch({names[x]: causes[x] for x in sorted(causes)}, notes, warnings)


def _unseen(features: Features, expected: Expected) -> Bools:
    """A category's new levels, and new values of a number whose few values are all known."""
    unseen = np.zeros(features.X.shape, dtype=bool)
    for index, rows in features.unseen.items():
        unseen[rows, index] = True
    for index, levels in expected.levels.items():
        if index not in features.columns.levels and np.isclose(levels.shares.sum(), 1):
            column = features.X[:, index]
            # Another program may have saved the same value with other last digits.
            known = np.isclose(column[:, None], levels.values, rtol=1e-5).any(axis=1)
            unseen[:, index] = ~known & ~np.isnan(column)
    return unseen


def _is_excess(count: int, n: int, share: float, width: int) -> bool:
    """Whether `count` of `n` is significantly above `share`, corrected for `width` columns."""
    from scipy.special import bdtrc

    return count > 0 and bool(bdtrc(count - 1, n, min(share, 1.0)) < _ALPHA / width)


def _other_units(X: Floats, wild: Bools, expected: Expected) -> dict[int, str]:
    first, q1, median, q3, last = expected.percentiles
    n, n_wild, width = (~np.isnan(X)).sum(axis=0), wild.sum(axis=0), X.shape[1]
    n_beyond = np.maximum((first > X).sum(axis=0), (last < X).sum(axis=0))
    n_scaled = np.maximum(
        (_UNIT_FACTOR * median < X).sum(axis=0), (median / _UNIT_FACTOR > X).sum(axis=0)
    )
    scaled = (q1 > 0) & (2 * n_scaled >= n.clip(min=1))
    # A measure that is often 0 has no lower quartile to judge by, but its greatest value tells.
    typical = np.where(median > 0, median, q3)
    share = np.where(median > 0, _UNDER_MEDIAN, _UNDER_QUARTILE)
    greatest = np.fmax.reduce(X)
    shrunk = (q1 == 0) & (greatest > 0) & (_UNIT_FACTOR * greatest < typical)
    # A small training set knows its outer percentiles only roughly.
    tail = _TAIL + _TAIL_ROWS / np.maximum(expected.n_rows * (1 - expected.gap_shares), 1)
    causes = {}
    for index in np.flatnonzero((n_wild > 1) | (2 * n_beyond > n) | scaled | shrunk).tolist():
        values = X[:, index][~np.isnan(X[:, index])]
        count, odd, beyond = len(values), int(n_wild[index]), int(n_beyond[index])
        shifted = odd > 1 and 2 * odd > count
        if index not in expected.levels and not shifted:
            shifted = 2 * beyond > count and _is_excess(beyond, count, tail[index], width)
            if not shifted and q1[index] > 0:
                shifted = _is_rescaled(values, expected.percentiles[1:4, index], width)
            elif not shifted and shrunk[index]:
                shifted = _is_excess(count, count, share[index], width)
        if shifted:
            before = f"{median[index]:.3g} in training"
            if np.isnan(median[index]):
                before = "far outside training's range"
            now = f"its median is {np.median(values):.3g}"
            causes[index] = f"seems to be in other units, or coded otherwise: {now}, and {before}"
        elif odd >= _WILD_SHARE * count and _is_excess(odd, count, _RARE, width):
            examples = listing([f"{x:g}" for x in np.unique(X[wild[:, index], index])], _MAX_NAMED)
            causes[index] = (
                f"is far outside training's range in {odd:,} of {count:,} rows ({examples}). That"
                " may be a code for not known"
            )
    return causes


def _is_rescaled(values: Floats, quartiles: Floats, width: int) -> bool:
    """Whether all the quartiles are rescaled, as a skewed measure may be within its range."""
    ratios = np.quantile(values, (0.25, 0.5, 0.75)) / quartiles
    if ratios.min() > _UNIT_FACTOR:
        return _is_excess(int((values > quartiles[2]).sum()), len(values), _BEYOND_QUARTILE, width)
    if ratios.min() > 0 and ratios.max() < 1 / _UNIT_FACTOR:
        return _is_excess(int((values < quartiles[0]).sum()), len(values), _BEYOND_QUARTILE, width)
    return False


def _other_codes(
    features: Features, unseen: Bools, gaps: Bools, expected: Expected
) -> dict[int, str]:
    columns, causes = features.columns, {}
    for index in np.flatnonzero(unseen.sum(axis=0) >= _MIN_UNSEEN).tolist():
        count, n = int(unseen[:, index].sum()), int((~gaps[:, index]).sum())
        levels, texts = expected.levels.get(index), columns.levels.get(index)
        if levels is None:
            usual, rare, replaced = list(texts or ()), 0.0, False
        else:
            usual = [texts[int(x)] if texts else f"{x:g}" for x in levels.values]
            rare = max(1 - float(levels.shares.sum()), 0.0)
            # 0 and 1 recoded as 1 and 2: new values come, and a usual one never does.
            gone = float(levels.shares[~np.isin(levels.values, features.X[:, index])].sum())
            many = count >= max(_TAIL, gone / 2 if texts else 0, 2 * rare) * n
            replaced = many and (1 - gone) ** n < _ALPHA / len(columns)
        # Or most values are new, and far more than training's rare levels foretold.
        if replaced or (2 * count > n and _is_excess(count, n, rare + _RARE, 1)):
            had = f"Training had {listing(usual, 6)}" if usual else "Its levels were all rare"
            new = f"{count:,} of {n:,} rows hold a value that training never saw"
            causes[index] = f"seems to be coded otherwise: {new}. {had}"
    return causes


def _mostly_empty(gaps: Bools, expected: Expected) -> dict[int, str]:
    (n, width), counts, causes = gaps.shape, gaps.sum(axis=0), {}
    for index in np.flatnonzero(2 * counts > n).tolist():
        count, share = int(counts[index]), float(expected.gap_shares[index])
        if np.isnan(share):
            if count == n and _is_excess(count, n, _UNKNOWN_GAPS, 1):
                causes[index] = "is empty in every row"
        elif 1 - count / n < (1 - share) / 2 and _is_excess(count, n, share + _MORE_GAPS, width):
            now = f"is empty in {count / n:.0%} of the rows"
            causes[index] = f"{now}, and was in {share:.0%} in training"
    return causes


def _reversed(X: Floats, names: list[str], expected: Expected) -> Iterator[Finding]:
    """Caveats for swapped codes, which look just like a cohort chosen for that very trait."""
    for index, levels in expected.levels.items():
        if len(levels.values) == 2 and not np.isnan(expected.percentiles[2, index]):
            value, share = levels.values[levels.shares.argmin()], float(levels.shares.min())
            count, n = int((X[:, index] == value).sum()), int((~np.isnan(X[:, index])).sum())
            is_swapped = share < _WAS_RARE and count > _NOW_COMMON * n
            if is_swapped and _is_excess(count, n, 0.5, len(names)):
                yield Finding(
                    "reversed_codes",
                    f"'{names[index]}' is {value:g} in {count / n:.0%} of the rows, and was in"
                    f" {share:.0%} in training. Check that its two codes are not swapped.",
                    "caveat",
                )
