"""Shapley values by sampling, for a model that is not additive.

From a background row, the features take the patient's values one by one in a random order, and
each is credited with the change that it makes. Every order is also walked backwards, which makes
the estimate exact for interactions of two features. The credits sum to the whole change.
"""

from collections.abc import Callable

import numpy as np

from medbench.core.arrays import Floats, Ints, row_blocks

# Rows to score for each patient, and the limits of the number of background rows.
_EVALUATIONS, _FEWEST, _MOST = 500, 4, 32


def background_size(n_features: int) -> int:
    return int(np.clip(_EVALUATIONS // (2 * max(n_features, 1)), _FEWEST, _MOST))


def shapley_values(
    score: Callable[[Floats], Floats], X: Floats, background: Floats, owners: Ints
) -> tuple[Floats, Floats]:
    """Shapley values (rows × scores × features), and the background's mean scores.

    `owners` numbers each column's feature, from 0. A row's values depend on no other row.
    """
    n_features, rng = int(owners.max()) + 1, np.random.default_rng(0)
    starts, ends = score(background), score(X)
    values = np.zeros((len(X), n_features, ends.shape[1]))
    for row, start in zip(background, starts, strict=True):
        forwards = rng.permutation(n_features)
        for turn in (forwards, n_features - 1 - forwards):
            taken = turn[owners] < np.arange(1, n_features)[:, None]
            for block in row_blocks(len(X), taken.size, 500_000):
                path = np.empty((len(X[block]), n_features + 1, ends.shape[1]))
                path[:, 0], path[:, -1] = start, ends[block]
                if n_features > 1:
                    mixed = np.where(taken, X[block, None], row).reshape(-1, X.shape[1])
                    path[:, 1:-1] = score(mixed).reshape(len(path), n_features - 1, -1)
                values[block] += np.diff(path, axis=1)[:, turn]
    return values.transpose(0, 2, 1) / (2 * len(background)), starts.mean(axis=0)
