"""Blocks of consecutive rows that are one patient's recordings, where no column names them."""

from collections.abc import Iterator

import numpy as np

from medbench.core.arrays import Bools, Floats, Ints
from medbench.core.neighbourhoods import NO_LINKS, Links
from medbench.core.samples import Samples
from medbench.data.checks.profile import Column, Profile
from medbench.data.checks.resemblance import MIN_FINE_COLUMNS, MIN_VALUES, fine_columns, ranked

_MAX_COLUMNS, _MAX_BLOCK, _PROBED_ROWS = 64, 50, 1_000
# Rows of a block must be this much nearer than other rows, and by this many standard errors.
_NEARER, _CLEAR = 0.85, 4.5
# Without a pattern, a block ends at a step as long as this share of those between other rows.
_LONG_STEP = 0.1
# A column by which the file is sorted moves one way in this share of its changes, and so
# does the label if it stays the same in this share of the steps.
_ONE_WAY, _SAME_LABEL = 0.8, 0.75
# Other rows are this far on. Blocks have this many rows on average, and one number this share.
_LAG_SHARE, _MIN_LAG, _MIN_BLOCK, _MAX_RUN = 1 / 12, 5, 1.5, 0.25


def block_links(data: Samples, profile: Profile) -> Links:
    fine, n_rows = fine_columns(data, _MAX_COLUMNS), len(data)
    changes = np.diff(data.X[:_PROBED_ROWS, fine], axis=0)
    rises, falls = (changes > 0).sum(axis=0), (changes < 0).sum(axis=0)
    fine = fine[np.maximum(rises, falls) < _ONE_WAY * (rises + falls)]
    if len(fine) < MIN_FINE_COLUMNS or n_rows < 2 * MIN_VALUES:
        return NO_LINKS
    rows = np.arange(n_rows)
    # One whole table may stand under another, as imputations and waves are saved.
    for lag in (n_rows // x for x in range(2, _MAX_BLOCK) if n_rows % x == 0):
        first = rows[: min(lag, _PROBED_ROWS // 4)]
        above, below = np.split(ranked(data.X[np.ix_(np.r_[first, first + lag], fine)]), 2)
        if lag >= MIN_VALUES and _lead(abs(above - below), abs(above[1:] - below[:-1])):
            return np.array([rows[lag:], rows[:-lag]])
    same = _same_block(data, profile, fine, min(n_rows, _PROBED_ROWS))
    if same is not None and n_rows > _PROBED_ROWS:
        same = _same_block(data, profile, fine, n_rows)
    return NO_LINKS if same is None else np.array([rows[1:], rows[:-1]])[:, same]


def _same_block(data: Samples, profile: Profile, fine: Ints, n_rows: int) -> Bools | None:
    """For each of the first rows but one, whether the next is in its block."""
    ranks, y = ranked(data.X[:n_rows, fine]), data.y[:n_rows]
    # A drift makes neighbours alike too, so they are set against rows only a little further on.
    lag = int(np.clip(_LAG_SHARE * n_rows, _MIN_LAG, _MAX_BLOCK))
    steps, others = abs(ranks[1:] - ranks[:-1]), abs(ranks[lag:] - ranks[:-lag])
    # Where labels come in runs, a class must not pass for a patient.
    fair, peers = y[1:] == y[:-1], y[lag:] == y[:-lag]
    if fair.mean() < _SAME_LABEL:
        fair[:] = peers[:] = True
    most = n_rows / _MIN_BLOCK
    cuts = (x for x in _patterns(profile, n_rows) if MIN_VALUES <= (~x).sum() + 1 <= most)
    leads = [(_lead(steps[same & fair], steps[~same & fair]), same) for same in cuts]
    lead, same = max(leads, key=lambda x: x[0], default=(0.0, fair))
    # A pattern that ends its blocks between rows that are still alike has missed them.
    if lead and not _lead(steps[~same], others):
        return same
    if not _lead(steps[fair], others[peers]):
        return same if lead else None
    lengths, usual = steps.mean(axis=1), np.sort(others.mean(axis=1))
    ordered = np.sort(lengths)
    excess = np.linspace(0, 1, len(ordered)) - np.searchsorted(usual, ordered) / len(usual)
    return np.asarray(lengths <= max(ordered[excess.argmax()], np.quantile(usual, _LONG_STEP)))


def _patterns(profile: Profile, n_rows: int) -> Iterator[Bools]:
    """Ways to cut the rows: at a fixed period, or where a column marks a patient's first row."""
    for period in range(2, _MAX_BLOCK + 1):
        yield np.arange(1, n_rows) % period > 0
    for column in profile.columns if len(profile.rows) == len(profile.data) else ():
        if column.whole or column.levels:
            yield _marked_by(column)[: n_rows - 1]


def _marked_by(column: Column) -> Bools:
    """A count that starts again, a number that stays for a while, or one typed only at first."""
    values = column.values
    if column.gaps.any():
        return np.asarray(column.gaps[1:] & (column.counts.max(initial=0) == 1))
    changes, restarts = np.diff(values), values[1:] == values.min()
    if ((changes == 1) | restarts).all() and len(column.distinct) <= _MAX_BLOCK:
        return np.asarray(~restarts)
    return np.asarray((changes == 0) & (column.counts.max() < _MAX_RUN * len(values)))


def _lead(near: Floats, far: Floats) -> float:
    """By how many standard errors the first pairs are nearer, if clearly so in most columns."""
    if min(len(near), len(far)) < MIN_VALUES // 2:
        return 0.0
    n_nearer = np.count_nonzero(near.mean(axis=0) < _NEARER * far.mean(axis=0))
    if n_nearer < max(MIN_FINE_COLUMNS, near.shape[1] / 2):
        return 0.0
    near, far = near.mean(axis=1), far.mean(axis=1)
    error = max(near.std(), far.std(), 1e-9) * np.sqrt(1 / len(near) + 1 / len(far))
    return float(z) if (z := (far.mean() - near.mean()) / error) > _CLEAR else 0.0
