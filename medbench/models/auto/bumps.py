"""The columns of the non-additive part: a bump around each of some typical patients."""

import numpy as np

from medbench.core.arrays import Floats, Ints
from medbench.core.kernels import squared_distances

# A centre is the mean of this many patients.
_NEIGHBOURS = 5
_MAX_CENTRES = 100
_MAX_POOL = 3_000


def bump_values(points: Floats, centres: Floats) -> Floats:
    """Rows × centres: exp(−√(1 + distance²))."""
    values: Floats = np.exp(-np.sqrt(1 + squared_distances(points, centres)))
    return values


def place_centres(points: Floats, groups: Ints | None, rng: np.random.Generator) -> Floats:
    """Means of small neighbourhoods, too few to be solved for the rows that they average."""
    rows = rng.permutation(len(points))
    if groups is not None:
        rows = rows[np.sort(np.unique(groups[rows], return_index=True)[1])]
    pool = points[rows[:_MAX_POOL]]
    if len(pool) < 2 * _NEIGHBOURS:
        return pool[:0]
    seeds = pool[: min(_MAX_CENTRES, len(pool) // 3)]
    # Rounding, and then the order of the pool, settle ties in the same way on every machine.
    distances = squared_distances(seeds, pool).round(7) + 1e-11 * np.arange(len(pool))
    nearest = np.argpartition(distances, _NEIGHBOURS, axis=1)[:, :_NEIGHBOURS]
    centres: Floats = pool[np.sort(nearest)].mean(axis=1)
    return centres


def whitener(centres: Floats) -> Floats:
    """Mixes the bumps so that equal priors on the mixtures give a Gaussian process (Nyström)."""
    values, vectors = np.linalg.eigh(bump_values(centres, centres))
    kept = values > 1e-8 * values.max(initial=0)
    mix: Floats = vectors[:, kept] / np.sqrt(values[kept])
    return mix
