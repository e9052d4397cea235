"""Kernel ridge regression, solved for stacks of systems so that a whole swarm takes one call."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
import scipy

from medbench.core.arrays import Floats, row_blocks
from medbench.core.errors import FitError
from medbench.core.kernels import KernelFunction
from medbench.core.linalg import cholesky_solve
from medbench.core.state import Saved

Solver = Literal["cholesky", "inverse"]

# Relative to the trace. A smaller penalty drowns in the rounding of a singular matrix.
_MIN_RIDGE = 1e-13
# Making a matrix tridiagonal costs about as much as this many Cholesky factorisations.
_MANY_RIDGES = 6
_SINGULAR = "The kernel matrix is singular at this precision. Lower `C` or `gamma`, or scale X."


def min_ridge(K: Floats, weights: Floats | None) -> Floats:
    diagonal = np.einsum("...ii->...i", K)
    trace = diagonal.sum(axis=-1) if weights is None else diagonal @ weights
    return _MIN_RIDGE * np.where(trace > 0, trace, 1.0)


def penalised_solve(
    K: Floats, ridges: Floats | float, right: Floats, solver: Solver, weights: Floats | None = None
) -> Floats:
    """Solves (K + ridge·diag(1/weights))·x = right for each matrix of the stack K.

    `right` is one matrix or a stack, and a stack of one K may have many ridges. The penalty
    is put into K and taken out again.
    """
    ridges = np.maximum(ridges, min_ridge(K, weights))
    if len(ridges) > len(K):
        if len(ridges) >= _MANY_RIDGES:
            return _by_tridiagonal(K[0], ridges, right, weights)
        return np.vstack([penalised_solve(K, ridge, right, solver, weights) for ridge in ridges])
    diagonal = np.einsum("...ii->...i", K)
    bare = diagonal.copy()
    diagonal += ridges[:, None] if weights is None else ridges[:, None] / weights
    solutions = _by_inverse(K, right) if solver == "inverse" else _by_cholesky(K, right)
    diagonal[:] = bare
    return solutions


def _by_inverse(K: Floats, right: Floats) -> Floats:
    try:
        return np.linalg.inv(K) @ right
    except np.linalg.LinAlgError:
        raise FitError(_SINGULAR) from None


def _by_cholesky(K: Floats, right: Floats) -> Floats:
    solutions = np.empty((len(K), *right.shape[-2:]))
    solutions[:] = right
    for matrix, solution in zip(K, solutions, strict=True):
        # The transpose is the same matrix, in the memory order that LAPACK wants.
        solved = cholesky_solve(matrix.T, solution)
        if solved is None:
            raise FitError(_SINGULAR)
        solution[:] = solved
    return solutions


def _by_tridiagonal(K: Floats, ridges: Floats, right: Floats, weights: Floats | None) -> Floats:
    """Solves for many ridges. With K = Q·S·Qᵀ and S tridiagonal, each is one pass along S."""
    root = np.ones((len(K), 1)) if weights is None else np.sqrt(weights)[:, None]
    K = K if weights is None else root * K * root.T
    lapack = scipy.linalg.lapack
    packed, diagonal, beside, scales, _ = lapack.dsytrd(K.T, lower=True, lwork=8 * len(K))
    reflectors = np.asfortranarray(packed[1:, :-1])

    def rotated(matrix: Floats, way: str) -> Floats:
        matrix[1:] = lapack.dormqr("L", way, reflectors, scales, matrix[1:], matrix.shape[1])[0]
        return matrix

    right = rotated(root * right, "T")
    # The ridges' systems lie end to end in one, with a 0 between each and the next.
    links = np.tile(np.append(beside, 0), len(ridges))[:-1]
    *_, solved, failed = lapack.dptsv(
        (diagonal + ridges[:, None]).ravel(), links, np.vstack([right] * len(ridges))
    )
    if failed:
        raise FitError(_SINGULAR)
    solutions = root * rotated(solved.T.reshape(-1, len(K)).T, "N")
    return solutions.T.reshape(-1, len(ridges), len(K)).transpose(1, 2, 0)


def kernel_ridge(
    K: Floats,
    ridges: Floats | float,
    T: Floats,
    weights: Floats | None,
    *,
    solver: Solver,
    intercept: bool,
) -> tuple[Floats, Floats]:
    """Stacks of coefficients A and of one-row intercepts c, with (K + ridge·I)A = T − c.

    An unpenalised c is the one that makes each column of A sum to 0.
    """
    if not intercept:
        A = penalised_solve(K, ridges, T, solver, weights)
        return A, np.zeros_like(A[:, :1])
    solved = penalised_solve(K, ridges, np.hstack([T, np.ones((len(T), 1))]), solver, weights)
    sums = solved.sum(axis=1, keepdims=True)
    c = sums[..., :-1] / sums[..., -1:]
    return solved[..., :-1] - solved[..., -1:] * c, c


@dataclass(frozen=True, eq=False)
class KernelMachine(Saved, tag="kernel_machine"):
    """The fitted kernel model, k(x, rows)·A + intercept."""

    function: KernelFunction
    rows: Annotated[Floats, "rows × features"]
    coefficients: Annotated[Floats, "rows × classes"]
    intercept: Annotated[Floats, "classes"]

    def __call__(self, X: Floats) -> Floats:
        blocks = row_blocks(len(X), len(self.rows))
        sums = [self.function(X[block], self.rows) @ self.coefficients for block in blocks]
        return np.vstack(sums) + self.intercept
