"""Naive Bayes: a Gaussian for each number, and smoothed counts for each category."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from medbench.core.arrays import CACHED_CELLS, Floats, Ints, posterior, row_blocks
from medbench.core.classifier import ProbabilisticClassifier
from medbench.core.method import Needs
from medbench.core.options import Positive
from medbench.core.samples import Samples
from medbench.core.state import fitted


@dataclass(kw_only=True, eq=False)
class NaiveBayes(ProbabilisticClassifier, tag="naive_bayes"):
    """Naive Bayes: Gaussian numbers and counted categories, independent within each class.

    A missing value, or a level that training never saw, is left out of the product.
    """

    # Scaling changes nothing but the variance floor, which it frees from the columns' units.
    needs = Needs(scale="standard", missing=True, categories=True, weights=True)

    var_smoothing: Annotated[
        Positive, "This share of the largest column variance is added to every variance."
    ] = 1e-9
    alpha: Annotated[Positive, "Added to each level's count; 1 is Laplace's rule."] = 1.0

    log_prior_: Annotated[Floats, "classes"] = fitted()
    tables_: dict[int, Floats] = fitted()
    numeric_: Annotated[Ints | None, "numbers"] = fitted()
    centre_: Annotated[Floats, "numbers"] = fitted()
    quadratic_: Annotated[Floats, "classes × numbers"] = fitted()
    linear_: Annotated[Floats, "classes × numbers"] = fitted()
    constant_: Annotated[Floats, "classes × numbers"] = fitted()

    def _fit(self, data: Samples) -> None:
        weights = np.ones(len(data)) if data.weights is None else data.weights
        membership = (data.y == np.arange(data.n_classes)[:, None]) * weights
        self.log_prior_ = np.asarray(np.log(membership.sum(axis=1) / weights.sum()))
        self.tables_ = {x: self._log_shares(data, x, weights) for x in data.columns.levels}
        self.numeric_ = np.flatnonzero(~data.columns.categorical) if self.tables_ else None
        self._fit_gaussians(self._numbers(data.X), data.y, membership)

    def _numbers(self, X: Floats) -> Floats:
        return X if self.numeric_ is None else X.take(self.numeric_, axis=1)

    def _log_shares(self, data: Samples, column: int, weights: Floats) -> Floats:
        """The table of log P(level | class), levels × classes, then zeros for a missing value."""
        n_levels, n_classes = len(data.columns.levels[column]), data.n_classes
        cells = np.fmin(data.X[:, column], n_levels).astype(np.intp) * n_classes + data.y
        table = np.bincount(cells, weights, (n_levels + 1) * n_classes).reshape(-1, n_classes)
        table[-1] = 0
        seen = table.any(axis=1)
        counts = table[seen] + self.alpha
        log_shares = np.zeros(table.shape)
        log_shares[seen] = np.log(counts / counts.sum(axis=0))
        return log_shares

    def _fit_gaussians(self, X: Floats, y: Ints, membership: Floats) -> None:
        counts, means, variances = _class_moments(X, y, membership)
        shares = counts / np.maximum(counts.sum(axis=0), 1e-300)
        self.centre_ = (shares * means).sum(axis=0)
        means -= self.centre_
        overall = (shares * (variances + np.square(means))).sum(axis=0)
        if not counts.all():
            # A class in which a column was never observed takes the column's overall Gaussian.
            means, variances = means * (counts > 0), np.where(counts > 0, variances, overall)
        variances += self.var_smoothing * overall.max(initial=0) or 1.0
        # A constant column says nothing, and its huge equal terms would drown the others.
        varies = overall > np.square(1e-13 * self.centre_)
        # With u = x − centre, log N(x) = quadratic·u² + linear·u + constant.
        self.quadratic_ = -0.5 * varies / variances
        self.linear_ = -2 * self.quadratic_ * means
        self.constant_ = -0.5 * (self.linear_ * means + varies * np.log(variances))

    def _scores(self, X: Floats) -> Floats:
        log_joint = np.empty((len(X), len(self.log_prior_)))
        log_joint[:] = self.log_prior_ + self.constant_.sum(axis=1)
        for rows in row_blocks(len(X), X.shape[1], CACHED_CELLS):
            U = self._numbers(X[rows]) - self.centre_
            if (missing := np.isnan(U)).any():
                U[missing] = 0
                log_joint[rows] -= missing @ self.constant_.T
            log_joint[rows] += U @ self.linear_.T
            log_joint[rows] += np.square(U, out=U) @ self.quadratic_.T
        for column, table in self.tables_.items():
            log_joint += table[np.fmin(X[:, column], len(table) - 1).astype(np.intp)]
        return posterior(log_joint)


def _class_moments(X: Floats, y: Ints, membership: Floats) -> tuple[Floats, Floats, Floats]:
    """The observed weight, mean and variance of each column in each class."""
    n_rows, width = X.shape
    blocks = list(row_blocks(n_rows, width, max(CACHED_CELLS, 4 * len(membership) * width)))
    counts, sums = membership.sum(axis=1, keepdims=True), membership @ X
    if gaps := np.isnan(sums).any():
        counts, sums = np.zeros_like(sums), np.zeros_like(sums)
        for rows in blocks:
            observed = ~np.isnan(X[rows])
            counts += membership[:, rows] @ observed
            sums += membership[:, rows] @ np.where(observed, X[rows], 0)
    divisor = np.where(counts > 0, counts, 1)
    means, squares = sums / divisor, np.zeros_like(sums)
    for rows in blocks:
        deviations = means[y[rows]]
        deviations -= X[rows]
        np.square(deviations, out=deviations)
        squares += membership[:, rows] @ (np.fmax(deviations, 0) if gaps else deviations)
    return counts, means, squares / divisor
