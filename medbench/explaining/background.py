"""Made-up patients to compare a real one with, drawn from the summary of training."""

from collections.abc import Sequence

import numpy as np

from medbench.core.arrays import Floats
from medbench.storage.saved_model import SavedModel

# Of a number, the rare values may be left out only while the others cover this share.
_COVERED = 0.95


def background(saved: SavedModel, n_rows: int, columns: Sequence[int] = ()) -> Floats:
    """Rows in which each column covers its training distribution, independently of the others.

    They have all the model's columns, or just `columns`.
    """
    columns, summary = columns or range(len(saved.columns)), saved.training
    rows = np.full((len(columns), n_rows), np.nan)
    n_known = n_rows - np.rint(np.nan_to_num(summary.gap_shares) * n_rows).astype(int)
    for row, column, count in zip(rows, columns, n_known[columns].tolist(), strict=True):
        at, levels = (np.arange(count) + 0.5) / max(count, 1), summary.levels.get(column)
        if levels is None or (
            column not in saved.columns.levels and levels.shares.sum() < _COVERED
        ):
            row[:count] = np.interp(at, summary.probabilities, summary.quantiles[column])
        elif len(levels.values):
            edges = levels.shares.cumsum()
            row[:count] = levels.values[np.searchsorted(edges, at * edges[-1])]
    return np.ascontiguousarray(np.random.default_rng(0).permuted(rows, axis=1).T)
