"""Default values of θ and γ, from the training rows. No label is used."""

import numpy as np

from medbench.core.arrays import Floats, row_blocks
from medbench.models.hyperbox.boxes import CACHED_CELLS, Bound, grown_size, laid_out

_MAX_QUERIES = 500


def default_theta(X: Floats, bound: Bound, rng: np.random.Generator) -> float:
    """The median size of the box that joins a row to its nearest different row."""
    queries = X if len(X) <= _MAX_QUERIES else rng.choice(X, _MAX_QUERIES, replace=False)
    points, nearest = laid_out(X), np.empty(len(queries))
    for block in row_blocks(len(queries), X.size, CACHED_CELLS):
        sizes = grown_size(points, points, queries[block, None], bound)
        nearest[block] = np.where(sizes > 0, sizes, np.inf).min(axis=1)
    return float(np.median(nearest)) if np.isfinite(nearest).all() else 0.0


def default_gamma(X: Floats) -> float:
    """The steepest slope at which no membership saturates among the rows: 1 on [0, 1]."""
    # Rounded, since scaling can leave a range one bit short of 1.
    widest = float(f"{np.ptp(X, axis=0).max():.12g}")
    return 1 / widest if widest else 1.0
