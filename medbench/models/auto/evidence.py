"""Logistic regression with normal priors, whose variances are chosen by the evidence."""

import numpy as np
from scipy.linalg import lapack
from scipy.special import expit

from medbench.core.arrays import Floats, Ints, row_blocks
from medbench.core.linalg import add_to_diagonal


def _inverse_factor(matrix: Floats) -> Floats:
    """L⁻¹, where I + matrix = L·Lᵀ."""
    factor = lapack.dpotrf(add_to_diagonal(matrix, 1).T, lower=True, overwrite_a=True)[0]
    inverse: Floats = lapack.dtrtri(factor, lower=True, overwrite_c=True)[0]
    return inverse


class Regression:
    """One class against the rest. The intercept has no prior."""

    def __init__(self, design: Floats, y: Floats, weights: Floats) -> None:
        self.design, self.y, self.weights = design, y, weights
        self.beta: Floats = np.zeros(design.shape[1])
        self.intercept = float(np.log((weights @ y) / (weights @ (1 - y))))
        self.logits: Floats = np.full(len(y), self.intercept)

    def linearise(self) -> None:
        """Replace the likelihood by the normal one that matches it at the present fit."""
        risk = expit(self.logits)
        curvature = self.weights * np.maximum(risk * (1 - risk), 1e-6)
        pull = self.weights * (self.y - risk) + curvature * self.logits
        self._mean = curvature @ self.design / curvature.sum()
        self._level = pull.sum() / curvature.sum()
        pull -= curvature * self._level
        root = np.sqrt(curvature)
        n_rows, width = self.design.shape
        self._is_wide = width > n_rows
        if self._is_wide:
            self._rows, self._target = (self.design - self._mean) * root[:, None], pull / root
            return
        self._gram, self._target = np.zeros((width, width)), pull @ self.design
        for rows in row_blocks(n_rows, width, 200_000):
            block = (self.design[rows] - self._mean) * root[rows, None]
            self._gram += block.T @ block

    def posterior(self, variances: Floats) -> tuple[Floats, Floats]:
        """Each weight's mean, and how far the data determine it, from 0 to 1."""
        scale = np.sqrt(variances)
        if self._is_wide:
            rows = self._rows * scale
            inverse = _inverse_factor(rows @ rows.T)
            solved = inverse @ rows
            return scale * (inverse @ self._target @ solved), np.einsum("ij,ij->j", solved, solved)
        inverse = _inverse_factor(self._gram * scale * scale[:, None])
        mean = scale * (inverse @ (scale * self._target) @ inverse)
        return mean, 1 - np.einsum("ij,ij->j", inverse, inverse)

    def step(self, mean: Floats, variances: Floats) -> float:
        """Move toward this mean as far as the true posterior gains. Returns the gain."""

        def loss(beta: Floats, logits: Floats) -> float:
            misfit = self.weights @ np.logaddexp(0, (1 - 2 * self.y) * logits)
            return float(misfit + beta @ (beta / variances) / 2)

        intercept = self._level - self._mean @ mean
        logits, before = self.design @ mean + intercept, loss(self.beta, self.logits)
        for _ in range(30):
            if (gain := before - loss(mean, logits)) >= 0:
                self.beta, self.intercept, self.logits = mean, intercept, logits
                return gain
            mean, logits = (mean + self.beta) / 2, (logits + self.logits) / 2
            intercept = (intercept + self.intercept) / 2
        return 0.0


def fit_by_evidence(design: Floats, blocks: Ints, y: Floats, weights: Floats) -> Floats:
    """The weights, then the intercept."""
    fit = Regression(design, y, weights)
    sizes = np.bincount(blocks, np.einsum("ij,ij->j", design, design)) / len(y) + 1e-9
    variances = 0.3 / sizes
    for _ in range(7):
        fit.linearise()
        for _ in range(2):
            mean, determined = fit.posterior(variances[blocks])
            squares = np.bincount(blocks, mean**2) + 0.2 * 0.1 / sizes
            variances = np.minimum(squares / (np.bincount(blocks, determined) + 0.2), 400 / sizes)
        fit.step(fit.posterior(variances[blocks])[0], variances[blocks])
    return np.append(fit.beta, fit.intercept)
