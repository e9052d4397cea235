"""Solves the SVM's dual on tall data, a working set at a time, in memory linear in the rows."""

import numpy as np

from medbench.core.arrays import Floats, Ints
from medbench.models.baselines.svm.dual import Dual, Solution
from medbench.models.baselines.svm.newton import solve_dense
from medbench.models.baselines.svm.similarity import Similarity

WORKING_ROWS = 1_000
_MOST_SWEEPS = 200


def solve_in_blocks(
    X: Floats, similarity: Similarity, dual: Dual, start: Floats, tol: float
) -> Solution:
    """Optimise the rows that most violate the KKT conditions, with the others held still."""
    beta, support = start.copy(), np.flatnonzero(start)
    residual = dual.y - similarity.times(X, X[support], beta[support])
    rows: Ints = support[:0]
    for _ in range(_MOST_SWEEPS * (1 + len(X) // WORKING_ROWS)):
        if (found := dual.judge(beta, residual, tol)).converged:
            return found
        rows = _working_set(dual, beta, residual, rows)
        chosen, before = X[rows], beta[rows]
        K = similarity(chosen, chosen)
        part = Dual(residual[rows] + K @ before, dual.low[rows], dual.high[rows])
        solved = solve_dense(K, part, before, tol / 2)
        if not solved.converged:
            break
        changed = np.flatnonzero(solved.beta != before)
        residual -= similarity.times(X, chosen[changed], (solved.beta - before)[changed])
        beta[rows] = solved.beta
    return dual.judge(beta, residual, tol)


def _working_set(dual: Dual, beta: Floats, residual: Floats, last: Ints) -> Ints:
    """The worst rows on each side, then the last set's free rows, then the next worst."""
    floors, ceilings = dual.bias_bounds(beta, residual)
    rank = np.minimum((-floors).argsort().argsort(), ceilings.argsort().argsort())
    free = last[(dual.low[last] < beta[last]) & (beta[last] < dual.high[last])]
    # Dropping the free rows would make successive sets undo each other's work.
    rank[free] = np.minimum(rank[free], WORKING_ROWS // 4)
    return np.sort(rank.argsort(kind="stable")[:WORKING_ROWS])
