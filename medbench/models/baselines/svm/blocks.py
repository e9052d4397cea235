"""Solves the SVM's dual on tall data, a working set at a time, in memory linear in the rows."""

import numpy as np

from medbench.core.arrays import Floats, Ints
from medbench.models.baselines.svm.dual import Dual, Solution, unsettled_rows
from medbench.models.baselines.svm.newton import solve_dense
from medbench.models.baselines.svm.similarity import Similarity
from medbench.models.baselines.svm.smo import solve_by_smo, suits_smo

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
    """Changes β and y − Kβ in place."""
    rows: Ints = np.empty(0, dtype=np.intp)
    for _ in range(_MAX_SWEEPS * (1 + len(X) // WORKING_ROWS)):
        if (solution := dual.judge(beta, residual, tol)).converged:
            return solution
        floors, ceilings = dual.bias_bounds(beta, residual)
        # Most rows soon settle at a bound. The rest are then solved among themselves, and the
        # settled rows' residuals are brought up to date once, afterwards.
        unsettled = unsettled_rows(floors, ceilings)
        shrunk = WORKING_ROWS < len(unsettled) <= len(X) // 2
        rows = unsettled if shrunk else _working_set(floors, ceilings, rows)
        chosen, before = X[rows], beta[rows]
        part = Dual(dual.y[rows], dual.low[rows], dual.high[rows])
        if shrunk:
            solved = _improve(chosen, similarity, part, before.copy(), residual[rows], tol)
        else:
            solved = _solve_set(chosen, similarity, part, before, residual[rows], tol / 2)
        if not solved.converged:
            break
        changed = np.flatnonzero(solved.beta != before)
        residual -= similarity.times(X, chosen[changed], (solved.beta - before)[changed])
        beta[rows] = solved.beta
    return dual.judge(beta, residual, tol)


def _solve_set(
    X: Floats, similarity: Similarity, dual: Dual, beta: Floats, residual: Floats, tol: float
) -> Solution:
    if suits_smo(similarity, dual):
        K = similarity.single(X)
        solved = solve_by_smo(K, dual._replace(y=residual + K @ beta.astype(K.dtype)), beta, tol)
        if solved.converged:
            return solved
    K = similarity(X, X)
    return solve_dense(K, dual._replace(y=residual + K @ beta), beta, tol)


def _working_set(floors: Floats, ceilings: Floats, last: Ints) -> Ints:
    """The worst rows on each side, then the last set's free rows, then the next worst."""
    rank = np.minimum((-floors).argsort().argsort(), ceilings.argsort().argsort())
    # Dropping the free rows would make successive sets undo each other's work.
    free = last[floors[last] == ceilings[last]]
    rank[free] = np.minimum(rank[free], WORKING_ROWS // 4)
    return np.sort(rank.argsort(kind="stable")[:WORKING_ROWS])
