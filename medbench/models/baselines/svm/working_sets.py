"""Solves the SVM's dual on tall data, a working set at a time, in memory linear in the rows."""

import numpy as np

from medbench.core.arrays import Floats, Ints
from medbench.models.baselines.svm.dual import Dual, Solution, unsettled_rows
from medbench.models.baselines.svm.newton import solve_dense
from medbench.models.baselines.svm.similarity import Similarity
from medbench.models.baselines.svm.smo import LEAST_TOL, solve_by_smo, suits_smo

WORKING_ROWS = 1_000
_MAX_SWEEPS = 200


def solve_in_blocks(
    X: Floats, similarity: Similarity, dual: Dual, start: Floats, tol: float
) -> Solution:
    """Optimise the rows that most violate the KKT conditions, with the others held still."""
    support = np.flatnonzero(start)
    residual = dual.y - similarity.times(X, X[support], start[support])
    return _improve(X, similarity, dual, start.copy(), residual, tol)


def _improve(
    X: Floats, similarity: Similarity, dual: Dual, beta: Floats, residual: Floats, tol: float
) -> Solution:
    """Improves β by working sets, changing it and y − Kβ in place."""
    rows: Ints = np.empty(0, dtype=np.intp)
    # SMO's cost grows slowly with a set, and larger sets undo less of each other's work.
    size = WORKING_ROWS * (4 if _by_smo(similarity, dual, tol) else 1)
    for _ in range(_MAX_SWEEPS * (1 + len(X) // WORKING_ROWS)):
        if (solution := dual.judge(beta, residual, tol)).converged:
            return solution
        floors, ceilings = dual.bias_bounds(beta, residual)
        # Most rows soon settle at a bound. The rest are then solved among themselves, and the
        # settled rows' residuals are brought up to date once, afterwards.
        unsettled = unsettled_rows(floors, ceilings)
        shrunk = size < len(unsettled) <= len(X) // 2
        rows = unsettled if shrunk else _working_set(floors, ceilings, rows, size)
        chosen, before = X[rows], beta[rows]
        part = Dual(dual.y[rows], dual.low[rows], dual.high[rows])
        if shrunk:
            solved = _improve(chosen, similarity, part, before.copy(), residual[rows], tol)
        else:
            solved = _solve_set(chosen, similarity, part, before, residual[rows], tol)
        if not solved.converged:
            break
        changed = np.flatnonzero(solved.beta != before)
        residual -= similarity.times(X, chosen[changed], (solved.beta - before)[changed])
        beta[rows] = solved.beta
    return dual.judge(beta, residual, tol)


def _solve_set(
    X: Floats, similarity: Similarity, dual: Dual, beta: Floats, residual: Floats, tol: float
) -> Solution:
    if not _by_smo(similarity, dual, tol):
        K = similarity(X, X)
        return solve_dense(K, dual._replace(y=residual + K @ beta), beta, tol / 2)
    K = similarity.single(X)
    solved = solve_by_smo(K, dual._replace(y=residual + K @ beta.astype(K.dtype)), beta, tol / 2)
    # The next sweep sees any error that single precision left, so any progress will do.
    return solved._replace(converged=not np.array_equal(solved.beta, beta))


def _by_smo(similarity: Similarity, dual: Dual, tol: float) -> bool:
    return suits_smo(similarity, dual) and tol / 2 >= LEAST_TOL


def _working_set(floors: Floats, ceilings: Floats, last: Ints, size: int) -> Ints:
    """Picks the worst rows on each side, then the last set's free rows, then the next worst."""
    rank = np.minimum((-floors).argsort().argsort(), ceilings.argsort().argsort())
    # Dropping the free rows would make successive sets undo each other's work.
    free = last[floors[last] == ceilings[last]]
    rank[free] = np.minimum(rank[free], size // 4)
    return np.sort(rank.argsort(kind="stable")[:size])
