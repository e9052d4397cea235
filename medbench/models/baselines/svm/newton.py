"""Solves the SVM's dual when the kernel matrix fits in memory.

SMO takes hundreds of tiny steps, which is slow in Python. This takes a dozen or two large ones.
Adding ‖β − centre‖²/2σ to the dual rounds the corner of the hinge loss in the primal, where
f = Ka + b and the multipliers become clip(centre + σ(y − f)). That primal is piecewise
quadratic, so Newton's method with an exact line search solves it, factorising only the free
rows: those on the rounded corner. Moving the centre to the answer and raising σ then removes
the rounding. This is the proximal point method, which takes singular kernels too.
"""

import numpy as np
import scipy

from medbench.core.arrays import Floats, Ints
from medbench.core.linalg import add_to_diagonal, cholesky_solve
from medbench.models.baselines.svm.dual import Dual, Solution

_MAX_STEPS = 1_000
# σ grows by this factor whenever a centre took no more than so many steps.
_GROWTH, _FEW_STEPS = 4, 4
_MAX_EXCHANGES = 10


def solve_dense(
    K: Floats, dual: Dual, start: Floats, tol: float, least_sigma: float = 0.0
) -> Solution:
    """Solves the dual from a feasible start. A good start can bear a large σ at once."""
    y, total, diagonal = dual.y, start.sum(), float(K.trace()) / len(K) or 1.0
    a, Ka = start, K @ start
    if (first := dual.judge(start, y - Ka, tol)).converged:
        return first
    # The rows' variance in feature space, from a sample of them, gives σ its unit.
    spread = max(diagonal - float(K[:: 1 + len(K) // 32].mean()), 1e-6 * diagonal)
    hardness = dual.largest_cost() * spread
    sigma, most_sigma = 6 * min(hardness, hardness**0.5, 100) / spread, 1e13 / diagonal
    sigma = max(sigma, least_sigma)
    centre, b, steps_here = start, first.bias, 0
    for _ in range(_MAX_STEPS):
        z = centre + sigma * (y - Ka - b)
        beta = dual.clip(z)
        free, K_beta = _free(z, beta), scipy.linalg.blas.dsymv(1.0, K.T, beta)
        moved, lag, excess = beta - centre, Ka - K_beta, float(beta.sum() - total)
        steps_here += 1
        # The rounded problem is solved well enough once its duality gap is less than the move.
        if recentred := sigma * ((a - beta) @ lag + spread * excess**2) <= moved @ moved:
            sigma = min(sigma * (_GROWTH if steps_here <= _FEW_STEPS else 1), most_sigma)
            centre, lag, steps_here = beta, y - b - K_beta, 0
        step = _step(K, beta, free, lag, excess, 1 / sigma)
        if step is None:
            sigma = most_sigma = sigma / 10
            continue
        target, K_target, db = step[0], K_beta + step[1], step[2]
        if solution := dual.accept(target, y - K_target, tol):
            return solution
        da, K_da, length = target - a, K_target - Ka, 1.0
        # A new centre starts from the last free rows, and that step needs no search.
        if not recentred:
            slope, bend = float(a @ K_da + total * db), float(da @ K_da)
            length = _line_search(dual, z, beta, sigma, K_da + db, slope, bend)
        a, Ka, b = a + length * da, Ka + length * K_da, b + length * db
    return Solution(a, float(b), converged=False)


def solve_wide(K: Floats, dual: Dual, start: Floats, tol: float) -> Solution:
    """Solves for a well-conditioned K: it guesses the free rows, solves, and guesses again.

    That mostly ends in three to six steps, but it can cycle, so `solve_dense` stands behind it.
    """
    y, total, diagonal = dual.y, start.sum(), float(K.trace()) / len(K) or 1.0
    z = start
    for _ in range(_MAX_EXCHANGES):
        beta = dual.clip(z)
        residual = y - K @ beta
        step = _step(K, beta, _free(z, beta), residual, float(beta.sum() - total), 1e-8 * diagonal)
        if step is None:
            break
        beta, residual = step[0], residual - step[1]
        if solution := dual.accept(beta, residual, tol):
            return solution
        z = beta + (residual - step[2]) * (0.5 / diagonal)
    return solve_dense(K, dual, start, tol)


def _free(z: Floats, clipped: Floats) -> Ints:
    """The rows within their bounds or, failing any, the nearest, since one must set the bias."""
    free = (z == clipped).nonzero()[0]
    return free if len(free) else np.array([np.abs(z - clipped).argmin()])


def _step(
    K: Floats, beta: Floats, free: Ints, lag: Floats, excess: float, ridge: float
) -> tuple[Floats, Floats, float] | None:
    """Newton's β + δ, Kδ and c: (K + ridge·I)δ + c = lag on the free rows, and Σδ = −excess."""
    rows, right = K[free], np.ones((2, len(free)))
    right[0] = lag[free]
    solved = cholesky_solve(add_to_diagonal(rows.take(free, axis=1), ridge).T, right.T)
    if solved is None:
        return None
    sums = solved.sum(axis=0)
    shift = (sums[0] + excess) / sums[1]
    delta, target = solved[:, 0] - shift * solved[:, 1], beta.copy()
    target[free] += delta
    return target, delta @ rows, shift


def _line_search(
    dual: Dual, z: Floats, beta: Floats, sigma: float, df: Floats, slope: float, bend: float
) -> float:
    """The t ≤ 1 at which the primal's derivative, slope + t·bend − clip(z − tσ·df)·df, is 0."""
    move = sigma * df
    last = dual.clip(z - move)
    descent = beta @ df - slope
    if descent <= 0 or slope + bend <= last @ df:
        return 1.0
    # A row adds curvature from the time that it leaves one bound until it meets the other.
    moving = (beta != last).nonzero()[0]
    z, move = z[moving], move[moving]
    times = np.concatenate([(0, 1), (z - beta[moving]) / move, (z - last[moving]) / move])
    curvature = move * df[moving]
    order = times.argsort()
    times, bends = times[order], np.concatenate([(bend, 0), curvature, -curvature])[order].cumsum()
    rise = np.zeros(len(times))
    (bends[:-1] * (times[1:] - times[:-1])).cumsum(out=rise[1:])
    return float(np.interp(descent, rise, times))
