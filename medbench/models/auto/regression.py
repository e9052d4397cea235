"""Regression with a normal prior on each weight, by Laplace's approximation."""

from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
import scipy

from medbench.core.arrays import Floats, Ints, row_blocks
from medbench.core.errors import FitError
from medbench.core.linalg import add_to_diagonal, invert_triangle
from medbench.models.auto.flags import Matrix, dense, times
from medbench.models.auto.likelihoods import Likelihood

# On tall data, the Hessian is taken from about this many rows.
_SAMPLE, _SAMPLE_PER_COLUMN = 8_000, 20
# Past this many multiplications, the design's products are taken in single precision.
_MANY_TERMS = 1e8
# The share that is then added to their diagonal, so that rounding leaves them positive definite.
_ROUNDING = 1e-6
# And they are kept until the rows' curvature has changed by this share.
_DRIFT = 0.1


class Posterior(NamedTuple):
    mean: Floats
    # How far the data rather than the prior set each weight, from 0 to 1.
    determined: Floats


class Regression:
    """Bayesian regression under one likelihood. The intercept has no prior.

    The design is a list of blocks of columns, which are never joined for all rows of tall data.
    """

    def __init__(self, likelihood: Likelihood, rarity: Floats, draws: Floats) -> None:
        """Starts a fit. `rarity` says how unusual each row is, and `draws` are uniform."""
        self.likelihood, self.rarity, self.draws = likelihood, rarity, draws
        self.n_rows = len(rarity)
        self.blocks: list[Matrix] = []
        self.beta: Floats = np.zeros(0)
        # As of the last step, up to a constant.
        self.log_evidence = -np.inf
        self.intercept = likelihood.start
        # A part of each row's logit that is fitted elsewhere.
        self._known = np.zeros(self.n_rows)

    def set_blocks(self, blocks: list[Matrix], start: Floats) -> None:
        self.blocks, self.beta = blocks, start
        edges = accumulate((block.shape[1] for block in blocks), initial=0)
        self._parts = [slice(*pair) for pair in pairwise(edges)]
        self._is_wide, sides = len(start) > self.n_rows, sorted((self.n_rows, len(start)))
        self._is_large = sides[0] ** 2 * sides[1] > _MANY_TERMS
        # The curvature at which the Hessian was last taken.
        self._taken_at: Floats = np.zeros(self.n_rows)
        self.logits = self._predict(start) + self.intercept
        self._slopes = self.likelihood.at(self.logits)

    def shift(self, change: Floats) -> None:
        """Adds to each row's logit, for good."""
        self._known, self.logits = self._known + change, self.logits + change
        self._slopes = self.likelihood.at(self.logits)

    def split(self, values: Floats) -> list[Floats]:
        """Splits a value for each column into the blocks."""
        return [values[part] for part in self._parts]

    def linearise(self) -> None:
        """Replace the likelihood by the normal one that matches it at the present fit."""
        _, residuals, curvature = self._slopes
        # Centring by the curvature takes the intercept out of the problem.
        shift = float(residuals.sum() / curvature.sum())
        residuals = residuals - curvature * shift
        self._centre, gradient = self._sums(curvature / curvature.sum()), self._sums(residuals)
        self._level = self.intercept + float(self._centre @ self.beta) + shift
        if self._is_wide:
            root = np.sqrt(curvature)
            self._rows = self._weighted(slice(None), root)
            fitted = self.logits - self._known + shift - self._level
            self._target = residuals / root + root * fitted
            return
        drift = self.rarity @ np.abs(curvature - self._taken_at) / (self.rarity @ curvature)
        if drift > _DRIFT or not self._is_large:
            (rows, weights), width = self._sample(curvature), len(self.beta)
            self._gram, self._taken_at = np.zeros((width, width)), curvature
            for part in row_blocks(len(rows), width, max(200_000, 1_000 * width)):
                self._gram += _products(self._weighted(rows[part], np.sqrt(weights[part])).T)
        self._target = gradient + self._gram @ self.beta

    def posterior(self, variances: Floats) -> Posterior:
        """The posterior under the last `linearise`, in the smaller of row and column space."""
        scale = np.sqrt(variances)
        if self._is_wide:
            rows = np.multiply(self._rows, scale, dtype=self._rows.dtype)
            inverse = _inverse_factor(_products(rows))
            multiply = scipy.linalg.get_blas_funcs("trmm", (rows,))
            solved = multiply(1, inverse, rows.T, side=1, lower=1, trans_a=1, overwrite_b=1).T
            mean = scale * ((inverse @ self._target).astype(rows.dtype) @ solved)
            self._log_occam = float(np.log(inverse.diagonal()).sum())
            return Posterior(mean, np.einsum("ij,ij->j", solved, solved).astype(np.float64))
        inverse = _inverse_factor(self._gram * scale * scale[:, None])
        self._log_occam = float(np.log(inverse.diagonal()).sum())
        mean = scale * (inverse @ (scale * self._target) @ inverse)
        return Posterior(mean, 1 - np.einsum("ij,ij->j", inverse, inverse))

    def step(self, mean: Floats, variances: Floats) -> float:
        """Move toward this mean as far as the exact posterior gains, and return the gain."""
        before = self._slopes.loss + float(self.beta @ (self.beta / variances)) / 2
        intercept = self._level - float(self._centre @ mean)
        logits = self._predict(mean) + intercept
        for _ in range(30):
            slopes = self.likelihood.at(logits)
            gain = before - slopes.loss - float(mean @ (mean / variances)) / 2
            if gain >= -1e-12 * before:
                self.beta, self.intercept, self.logits = mean, intercept, logits
                self._slopes = slopes
                self.log_evidence = gain - before + self._log_occam
                return gain
            mean, logits = (mean + self.beta) / 2, (logits + self.logits) / 2
            intercept = (intercept + self.intercept) / 2
        return 0.0

    def additive_share(self) -> Floats:
        """Weights of the other blocks that best imitate the last block's part of the logits."""
        edge = len(self.beta) - self.blocks[-1].shape[1]
        if self._is_wide:
            rows, part = self._rows[:, :edge], self._rows[:, edge:] @ self.beta[edge:]
            inverse = _inverse_factor(_products(rows))
            return np.asarray(inverse @ part @ inverse @ rows)
        inverse = _inverse_factor(self._gram[:edge, :edge].copy())
        return np.asarray(inverse @ (self._gram[:edge, edge:] @ self.beta[edge:]) @ inverse)

    def intercept_for_new_rows(self, determined: float) -> float:
        doubt = determined if self._is_wide else None
        return self.intercept + self.likelihood.offset(self.logits, doubt)

    def _sample(self, curvature: Floats) -> tuple[Ints, Floats]:
        """Samples rows, with weights under which they stand for all rows in the Hessian.

        The gradient is always exact, so a sample changes the steps and not where they lead.
        """
        size = max(_SAMPLE, _SAMPLE_PER_COLUMN * len(self.beta))
        every = np.arange(len(curvature))
        if len(every) <= size / 4:
            return every, curvature
        # A row with a rare level or a rare class is all but sure to be drawn.
        influence = curvature * self.rarity
        chances = np.minimum(influence * (size / influence.sum()), 1)
        if len(every) <= 1.5 * chances.sum():
            return every, curvature
        rows = np.flatnonzero(self.draws < chances)
        return rows, curvature[rows] / chances[rows]

    def _weighted(self, rows: slice | Ints, roots: Floats) -> Floats:
        dtype: type[np.floating] = np.float32 if self._is_large else np.float64
        part: Floats = np.hstack(
            [dense(block[rows]) for block in self.blocks], dtype=dtype, casting="same_kind"
        )
        part -= self._centre.astype(dtype)
        part *= roots.astype(dtype)[:, None]
        return part

    def _sums(self, weights: Floats) -> Floats:
        return np.concatenate([times(block.T, weights) for block in self.blocks], dtype=np.float64)

    def _predict(self, beta: Floats) -> Floats:
        return sum(map(times, self.blocks, self.split(beta)), self._known)


def _products(rows: Floats) -> Floats:
    """The Gram matrix rows·rowsᵀ."""
    products: Floats = rows @ rows.T
    if products.dtype == np.float32:
        np.einsum("ii->i", products)[:] *= 1 + _ROUNDING
    return products


def _inverse_factor(matrix: Floats) -> Floats:
    """The inverse Cholesky factor L⁻¹, where I + matrix = L·Lᵀ."""
    if not len(matrix):
        return matrix
    factor, failed = scipy.linalg.lapack.dpotrf(
        add_to_diagonal(matrix, 1).T, lower=True, overwrite_a=True
    )
    if failed:
        raise FitError("`auto` met values too extreme to compute with.")
    return invert_triangle(factor)
