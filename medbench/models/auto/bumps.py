"""The columns of the non-additive part: a Gaussian bump around each of some typical patients."""

import numpy as np
import scipy

from medbench.core.arrays import Floats, Ints, row_blocks
from medbench.core.kernels import squared_distances
from medbench.core.linalg import invert_triangle
from medbench.models.auto.flags import Matrix, dense, squared_lengths, times

# A centre is the mean of this many patients.
_NEIGHBOURS = 5
_CENTRES, _MAX_POOL = 100, 2_000
_REDUNDANT = 2e-5


def bump_values(columns: Matrix, scales: Floats, centres: Floats) -> Floats:
    """The Gaussian bumps exp(−distance²) at the scaled columns, as rows × centres."""
    values = times(columns, np.ascontiguousarray((2 * scales * centres).T))
    values -= squared_lengths(columns, scales)[:, None]
    values -= np.vecdot(centres, centres).astype(values.dtype)
    return np.exp(values, out=values)


class Bumps:
    """The kernel's columns, on linear columns times `scales`. `patients` are shuffled rows."""

    def __init__(self, linear: Matrix, scales: Floats, patients: Ints) -> None:
        self.scales = scales
        self._pool = dense(linear[patients[:_MAX_POOL]])
        self.centres = _centres(self._pool * scales)
        self.mix = _mixtures(self.centres)
        self.design: Floats = np.empty((linear.shape[0], self.mix.shape[1]), linear.dtype)
        mix = self.mix.astype(linear.dtype)
        for rows in row_blocks(len(self.design), len(self.centres), 500_000):
            np.matmul(bump_values(linear[rows], scales, self.centres), mix, out=self.design[rows])
        self.variances: Floats = self.design[patients[: 2 * _MAX_POOL]].var(axis=0)

    def squared_slopes(self, weights: Floats) -> Floats:
        """The mean squared derivative of design·weights along each linear column."""
        heights = bump_values(self._pool, self.scales, self.centres) * (self.mix @ weights)
        points = self._pool * self.scales
        slopes = 2 * (heights @ self.centres - heights.sum(axis=1)[:, None] * points)
        squares: Floats = np.square(slopes * self.scales).mean(axis=0)
        return squares


def _mixtures(centres: Floats) -> Floats:
    """Mixtures of the bumps, on which equal priors give a Gaussian process (Nyström's method)."""
    if not len(centres):
        return np.zeros((0, 0))
    # Pivoting leaves out each bump that the others all but make up.
    kernel = np.exp(-squared_distances(centres, centres))
    factor, order, rank, _ = scipy.linalg.lapack.dpstrf(kernel, tol=_REDUNDANT, lower=True)
    mix = np.zeros((len(centres), rank))
    mix[order[:rank] - 1] = invert_triangle(np.tril(factor[:rank, :rank])).T
    return mix


def _centres(pool: Floats) -> Floats:
    """Means of small neighbourhoods, too few to be solved for the rows that they average."""
    if len(pool) < 2 * _NEIGHBOURS:
        return pool[:0].copy()
    seeds = pool[: min(_CENTRES, len(pool) // 2)]
    # The order of the pool settles ties, which rounding errors would settle by chance.
    distances = squared_distances(seeds, pool) + 1e-10 * np.arange(len(pool))
    nearest = np.argpartition(distances, _NEIGHBOURS, axis=1)[:, :_NEIGHBOURS]
    centres: Floats = sum((pool[rows] for rows in np.sort(nearest).T), np.zeros_like(seeds))
    return centres / _NEIGHBOURS
