"""Sequential minimal optimisation, for kernels with k(x, x) = 1, in single precision.

Each step moves t from β_j to β_i. As in libsvm, row i violates the KKT conditions most, and j
gains most with it. A step is a handful of passes over one row, however many rows lie on the
margin. On noisy clinical data half of them may, and that is what makes Newton's steps costly.
"""

from typing import Any

import numpy as np
import scipy

from medbench.core.arrays import Floats, Ints
from medbench.models.baselines.svm.dual import Dual, Solution, unsettled_rows
from medbench.models.baselines.svm.newton import solve_dense
from medbench.models.baselines.svm.similarity import Similarity

# Added to the curvature, which is 0 between two equal rows.
_FLAT = 1e-6
# Single precision moves a residual by about this times ‖β‖, and resolves no finer tolerance.
_ROUNDING, LEAST_TOL = 3e-8, 1e-4
_MAX_COST, _MAX_HANDOVERS = 300, 10
# A first guess pays at low costs, where it puts this share of the rows or more at their bounds.
_MAX_GUESSED_COST, _LEAST_GUESSED = 3, 0.25


def suits_smo(similarity: Similarity, dual: Dual) -> bool:
    return similarity.kernel in ("rbf", "laplacian") and dual.largest_cost() <= _MAX_COST


def solve_by_smo(K: Floats, dual: Dual, start: Floats, tol: float) -> Solution:
    """Solves the dual by SMO. β is always feasible, so a finer solver can start from it."""
    # The steps treat the two classes unlike, so the first row's is always taken as positive.
    if dual.y[0] < 0:
        beta, bias, converged = solve_by_smo(K, Dual(-dual.y, -dual.high, -dual.low), -start, tol)
        return Solution(-beta, -bias, converged)
    n, beta, aim = len(K), start if start.any() else _first_guess(K, dual), max(tol, LEAST_TOL)
    residual = dual.y - K @ beta.astype(K.dtype) if beta.any() else dual.y
    floors, ceilings = (x.astype(K.dtype) for x in dual.bias_bounds(beta, residual))
    scales: list[Floats | None] = [None] * n
    n_steps = n_handovers = 0
    while n_handovers < _MAX_HANDOVERS:
        beta = _steps(K, scales, dual, beta, floors, ceilings, aim)
        if (gap := float(floors.max() - ceilings.min())) <= aim:
            break
        # The last digits come slowly. Newton's method takes the unsettled rows over once it
        # would cost less than the steps so far have. Both costs are in rough microseconds.
        n_steps += n
        rows = unsettled_rows(floors, ceilings)
        if 2_000 + len(rows) ** 3 / 10_000 < n_steps * (3 + n / 1_000):
            residual = np.where(np.isinf(floors), ceilings, floors)
            beta[rows], change = _by_newton(K[rows], rows, dual, beta, residual, aim, gap)
            floors[:], ceilings[:] = dual.bias_bounds(beta, residual - change)
            n_steps, n_handovers = 0, n_handovers + 1
    least, most = float(floors.max()), float(ceilings.min())
    is_precise = _ROUNDING * np.linalg.norm(beta) < tol / 4 and tol == aim
    return Solution(beta, (least + most) / 2, bool(least - most <= tol and is_precise))


def _first_guess(K: Floats, dual: Dual) -> Floats:
    """Guesses which rows end at their bounds, as most support vectors do if classes overlap.

    A kernel-weighted vote tells which rows lie among the other class.
    """
    beta, is_second = np.zeros(len(K)), dual.y > 0
    first, second = (~is_second).nonzero()[0], is_second.nonzero()[0]
    most = min(len(first), len(second))
    if 2 * most < _LEAST_GUESSED * len(K) or dual.largest_cost() > _MAX_GUESSED_COST:
        return beta
    # A sample of the rows is enough to vote.
    voters = slice(None, None, 1 + len(K) // 200)
    shares = np.where(is_second, 1 / len(second), -1 / len(first)).astype(K.dtype)[voters]
    vote = shares @ K[voters] / (np.abs(shares) @ K[voters])
    first, second = first[(-vote[first]).argsort()[:most]], second[vote[second].argsort()[:most]]
    # About as many again as the vote gets wrong lie inside the margin.
    count = min(most, 2 * int(np.count_nonzero(vote[second] < vote[first])))
    if 2 * count >= _LEAST_GUESSED * len(K):
        first, second = first[:count], second[:count]
        beta[second] = np.minimum(dual.high[second], -dual.low[first])
        beta[first] = -beta[second]
    return beta


def _by_newton(
    K_rows: Floats, rows: Ints, dual: Dual, beta: Floats, residual: Floats, tol: float, gap: float
) -> tuple[Floats, Floats]:
    """Solves for some rows' β with the others held still, and gives what that adds to K·β."""
    K, before = K_rows.take(rows, axis=1).astype(np.float64), beta[rows]
    part = Dual(residual[rows] + K @ before, dual.low[rows], dual.high[rows])
    solved = solve_dense(K, part, before, tol / 2, part.largest_cost() / gap)
    after = solved.beta if solved.converged else before
    return after, (after - before).astype(K_rows.dtype) @ K_rows


def _steps(
    K: Floats,
    scales: list[Floats | None],
    dual: Dual,
    start: Floats,
    floors: Floats,
    ceilings: Floats,
    tol: float,
) -> Floats:
    """Takes as many SMO steps as there are rows. Their bounds on the bias change in place."""
    n, inf = len(K), float("inf")
    beta, low, high = start.tolist(), dual.low.tolist(), dual.high.tolist()
    # Python reads and writes single values several times faster through lists and memory views.
    floor: Any = floors.data
    ceiling: Any = ceilings.data
    kernel: Any = K.data
    work, top = np.empty_like(floors), np.empty((), K.dtype)
    subtract, multiply, one = np.subtract, np.multiply, np.array(1 + _FLAT, K.dtype)
    saxpy = scipy.linalg.blas.saxpy
    for _ in range(n):
        i = int(floors.argmax())
        top[()] = highest = floor[i]
        # The gain with j is (floor_i − ceiling_j)² over the curvature, 2 − 2·k(i, j).
        if (scale := scales[i]) is None:
            scale = scales[i] = subtract(one, K[i])
            np.reciprocal(np.sqrt(scale, scale), scale)
        j = int(multiply(subtract(top, ceilings, work), scale, work).argmax())
        gap = highest - ceiling[j]
        if gap <= tol and highest - ceiling[ceilings.argmin()] <= tol:
            break
        t = gap / (2 + 2 * _FLAT - 2 * kernel[i, j])
        room_i, room_j = high[i] - beta[i], beta[j] - low[j]
        if t > room_i:
            t = room_i
        if t > room_j:
            t = room_j
        subtract(K[j], K[i], work)
        saxpy(work, floors, n, t)
        saxpy(work, ceilings, n, t)
        ceiling[i], floor[j] = floor[i], ceiling[j]
        if t == room_i:
            beta[i], floor[i] = high[i], -inf
        else:
            beta[i] += t
        if t == room_j:
            beta[j], ceiling[j] = low[j], inf
        else:
            beta[j] -= t
    return np.array(beta)
