"""Logistic regression by maximum likelihood, with the covariance of its coefficients."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import scipy

from medbench.core.arrays import CACHED_CELLS, Floats, Ints, row_blocks
from medbench.core.errors import FitError, listing
from medbench.core.linalg import cholesky_solve
from medbench.core.memory import check_memory
from medbench.core.samples import Samples
from medbench.models.baselines.log_loss import LogLoss

_MAX_STEPS = 100
# Newton's method ends when a step promises to add less than this to the log likelihood.
_TOLERANCE = 1e-11
# A column is collinear when earlier ones explain all but this share of its variance.
_UNEXPLAINED = 1e-11
# Rows count as independent while under this share of them repeat a group.
_FEW_REPEATS = 0.02


class Estimate(NamedTuple):
    # For each class but the first, the log odds against the first: each term, then the intercept.
    coefficients: Floats
    # Of the coefficients, row by row. NaN for those that the data do not determine.
    covariance: Floats
    is_robust: bool
    notes: list[str]


def maximum_likelihood(X: Floats, names: list[str], data: Samples) -> Estimate:
    check_determined(X, data.n_classes)
    width = X.shape[1]
    kept, notes = independent_columns(X, names)
    loss = LogLoss(X[:, kept], data, C=np.inf, Q=np.eye(data.n_classes)[:, 1:])
    theta, P, last_step = _newton(loss)
    # At an optimum the steps vanish. Under separation each still adds about 1 to some log odds.
    drift = np.abs(last_step[:, :-1]) * np.abs(loss.Z[:, :-1]).max(axis=0)
    diverges = (drift > 0.01 * drift.max(initial=0)) & (drift.max(initial=0) > 0.1)
    covariance, is_robust = _covariance(loss, P, data)
    if diverges.any():
        order = np.argsort(-drift.max(axis=0))[: np.count_nonzero(diverges.any(axis=0))]
        notes.append(
            f"separation by {listing([names[x] for x in kept[order]])}: some rows are predicted"
            " perfectly, so no finite coefficient or interval exists; merge rare levels, or"
            " leave out `penalty: none`"
        )
    # From the centred, independent columns back to all the columns as they came.
    back = np.zeros((width + 1, len(kept) + 1))
    back[kept, np.arange(len(kept))], back[-1] = 1, np.append(-loss.mean, 1)
    each = np.kron(np.eye(len(theta)), back)
    covariance = each @ covariance @ each.T
    known = np.zeros((len(theta), width + 1), dtype=bool)
    known[:, kept] = ~diverges
    known[:, -1] = (np.abs(last_step @ back[-1]) < 1e-3) | ~diverges.any()
    # When every row is predicted perfectly, nothing is left to estimate any term from.
    if diverges.any() and not loss.truth[P < 0.99].any():
        known[:] = False
    covariance[~known.ravel()] = covariance[:, ~known.ravel()] = np.nan
    return Estimate(theta @ back.T, covariance, is_robust, notes)


def check_determined(X: Floats, n_classes: int) -> None:
    n_rows, width = X.shape
    remedy = "Use fewer predictors, or leave out `penalty: none`."
    if width >= n_rows:
        raise FitError(f"{n_rows:,} rows cannot determine {width:,} coefficients. {remedy}")
    unknowns = (width + 1) * (n_classes - 1)
    check_memory(3 * unknowns * (unknowns + n_rows), "Maximum likelihood", remedy)


def independent_columns(X: Floats, names: list[str]) -> tuple[Ints, list[str]]:
    """Finds the independent columns by Cholesky's method in their order, as R does."""
    blocks = list(row_blocks(len(X), X.shape[1], max(CACHED_CELLS, 16 * X.shape[1] ** 2)))
    # By way of the first row, a constant column is centred to exactly 0.
    mean = X[0] + sum(np.ones(x.stop - x.start) @ (X[x] - X[0]) for x in blocks) / len(X)
    gram = np.zeros((len(mean), len(mean)))
    for centred in (X[x] - mean for x in blocks):
        gram += centred.T @ centred
    lengths = np.sqrt(gram.diagonal())
    L, kept, notes = np.zeros(gram.shape), list[int](), []
    for column, name in enumerate(names):
        count = len(kept)
        solve = partial(scipy.linalg.solve_triangular, L[:count, :count], lower=True)
        row = solve(gram[kept, column])
        if (rest := gram[column, column] - row @ row) > _UNEXPLAINED * gram[column, column]:
            L[count, :count], L[count, count] = row, np.sqrt(rest)
            kept.append(column)
        elif lengths[column] == 0:
            notes.append(f"{name} is constant, so it was left out")
        else:
            mix = solve(row, trans="T") * lengths[kept]
            others = [names[kept[x]] for x in np.flatnonzero(np.abs(mix) > 1e-4 * lengths[column])]
            notes.append(f"collinearity: {name} follows from {listing(others)}, so it was left out")
    return np.array(kept, dtype=np.intp), notes


def _newton(loss: LogLoss) -> tuple[Floats, Floats, Floats]:
    """Runs Newton's method. Returns the coefficients, the probabilities and the last step."""
    point = loss.start()
    step = np.zeros_like(point.theta)
    for _ in range(_MAX_STEPS):
        gradient = loss.gradient(point)
        if (solved := loss.newton_step(point.P, gradient)) is None:
            break
        step, promised = solved, float(np.vdot(gradient, solved))
        # So near the optimum, rounding would hide the gain from a line search.
        near = promised < 1e-9 * point.value
        moved = loss.at(point.theta - step) if near else loss.descend(point, step, promised)
        if moved is None:
            break
        point = moved
        if promised < _TOLERANCE * loss.weights.mean():
            break
    return point.theta, point.P, step


def _covariance(loss: LogLoss, P: Floats, data: Samples) -> tuple[Floats, bool]:
    def scores() -> Floats:
        residuals = (loss.truth - P * loss.weights)[1:].T
        return np.reshape(residuals[:, :, None] * loss.Z[:, None], (len(data), -1))

    return covariance_from(loss.hessian(P), scores, data, is_weighted=data.weights is not None)


def covariance_from(
    hessian: Floats, scores: Callable[[], Floats], data: Samples, *, is_weighted: bool
) -> tuple[Floats, bool]:
    """The inverse information or, for weights or repeated patients, the sandwich of row scores."""
    # The floor keeps a separating direction, whose curvature is 0, from spoiling the others.
    hessian[np.diag_indices_from(hessian)] *= 1 + 1e-14
    inverse = cholesky_solve(hessian, np.eye(len(hessian)))
    units = np.arange(len(data)) if data.groups is None else data.groups
    units = np.unique(units, return_inverse=True)[1]
    n_units = int(units.max()) + 1
    is_robust = is_weighted or n_units < (1 - _FEW_REPEATS) * len(data)
    if inverse is None or (is_robust and n_units <= len(hessian)):
        return np.full(hessian.shape, np.nan), is_robust
    if not is_robust:
        return inverse, False
    by_patient = np.zeros((n_units, len(hessian)))
    np.add.at(by_patient, units, scores())
    influence = by_patient @ inverse
    return influence.T @ influence * n_units / (n_units - 1), True
