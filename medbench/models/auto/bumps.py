"""The columns of the non-additive part: a Gaussian bump around each of some typical patients."""

import numpy as np

from medbench.core.arrays import Floats, Ints, row_blocks
from medbench.core.kernels import squared_distances

# A centre is the mean of this many patients.
_NEIGHBOURS = 5
_MAX_CENTRES = 100
_MAX_POOL = 2_000


def bump_values(points: Floats, centres: Floats) -> Floats:
    """The Gaussian bumps exp(−distance²), as rows × centres."""
    return np.exp(-squared_distances(points, centres))


class Bumps:
    """The kernel's columns, on linear columns times `scales`. `patients` are shuffled rows."""

    def __init__(self, linear: Floats, scales: Floats, patients: Ints) -> None:
        self.scales = scales
        self._pool = linear[patients[:_MAX_POOL]] * scales
        self.centres = _centres(self._pool)
        # Equal priors on these mixtures of the bumps give a Gaussian process (Nyström's method).
        values, vectors = np.linalg.eigh(bump_values(self.centres, self.centres))
        kept = values > 1e-6 * values.max(initial=0)
        self.mix: Floats = vectors[:, kept] / np.sqrt(values[kept])
        self.design: Floats = np.empty((len(linear), self.mix.shape[1]))
        for rows in row_blocks(len(linear), sum(self.centres.shape), 500_000):
            self.design[rows] = bump_values(linear[rows] * scales, self.centres) @ self.mix
        self.means = self.design.mean(axis=0)
        self.design -= self.means

    def squared_slopes(self, weights: Floats) -> Floats:
        """The mean squared derivative of design·weights along each linear column."""
        heights = bump_values(self._pool, self.centres) * (self.mix @ weights)
        slopes = 2 * (heights @ self.centres - heights.sum(axis=1)[:, None] * self._pool)
        squares: Floats = np.square(slopes * self.scales).mean(axis=0)
        return squares


def _centres(pool: Floats) -> Floats:
    """Means of small neighbourhoods, too few to be solved for the rows that they average."""
    if len(pool) < 2 * _NEIGHBOURS:
        return pool[:0].copy()
    seeds = pool[: min(_MAX_CENTRES, len(pool) // 2)]
    # The order of the pool settles ties, which rounding errors would settle by chance.
    distances = squared_distances(seeds, pool) + 1e-10 * np.arange(len(pool))
    nearest = np.argpartition(distances, _NEIGHBOURS, axis=1)[:, :_NEIGHBOURS]
    centres: Floats = sum((pool[rows] for rows in np.sort(nearest).T), np.zeros_like(seeds))
    return centres / _NEIGHBOURS
