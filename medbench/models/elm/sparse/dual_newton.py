"""The elastic net on a few columns, by Newton steps on its dual.

The problem is to minimise ½‖Hb − t‖² + a·‖b‖₁ + ½μ·‖b‖² − pull·b, with μ > 0. With S for
soft thresholding at a, its dual in the residual r is

    D(r) = t·r − ½‖r‖² − ‖S(z)‖²/2μ,   z = Hᵀr + pull,   b = S(z)/μ.

D is concave and made of quadratic pieces, one for each pattern of signs of b. A Newton step
solves a ridge problem on the nonzero columns, and is exact once the pattern stops changing.
Unlike coordinate descent, it is not slowed by the near-copies that fill a random layer.
"""

import numpy as np

from medbench.core.arrays import Floats
from medbench.core.linalg import add_to_diagonal, cholesky_solve


def soft_threshold(z: Floats, a: float) -> Floats:
    return z - np.clip(z, -a, a)


def dual_newton(
    H: Floats, t: Floats, a: float, mu: float, pull: Floats, start: Floats, most_steps: int
) -> tuple[Floats, int]:
    """Solves for the weights, and counts the steps. The first keeps any signs of `start`."""
    signs = np.sign(start if start.any() else soft_threshold(t @ H, a))
    r: Floats | None = None
    for step in range(1, most_steps + 1):
        b, target = _on_pattern(H, t, mu, signs, pull - a * signs)
        z_target = target @ H + pull
        if (np.sign(soft_threshold(z_target, a)) == signs).all():
            return b, step
        if r is None:
            r, z = target, z_target
        else:
            d, e = target - r, z_target - z
            length = _best_length(float(d @ (t - r)), float(d @ d), z, e, a, mu)
            if length <= 0:
                return b, step  # Rounding hides any further gain.
            r, z = r + length * d, z + length * e
        signs = np.sign(soft_threshold(z, a))
    return b, most_steps


def _on_pattern(
    H: Floats, t: Floats, mu: float, signs: Floats, force: Floats
) -> tuple[Floats, Floats]:
    """Solves (AᵀA + μI)·b = Aᵀt + force for b and r, A being the columns in use."""
    used = np.flatnonzero(signs)
    b = np.zeros(len(signs))
    if not len(used):
        return b, t
    A, force = H[:, used], force[used]
    if len(used) <= len(t):
        b[used] = _ridge_solve(A.T @ A, mu, t @ A + force)
        return b, t - A @ b[used]
    r = _ridge_solve(A @ A.T, mu, mu * t - A @ force)
    b[used] = (r @ A + force) / mu
    return b, r


def _ridge_solve(gram: Floats, mu: float, right: Floats) -> Floats:
    solution = cholesky_solve(add_to_diagonal(gram, mu), right)
    assert solution is not None, "the caller keeps μ above the rounding error of the Gram matrix"
    return solution


def _best_length(rise: float, bend: float, z: Floats, e: Floats, a: float, mu: float) -> float:
    """The s in [0, 1] that maximises D along a step that changes z by s·e.

    The slope, rise − s·bend − e·S(z + s·e)/μ, is linear between the s where some z crosses ±a.
    """
    inside, ends = np.clip(z, -a, a), np.clip(z + e, -a, a)
    idle = np.flatnonzero(inside != ends)
    # While a column is inside ±a, its e² is missing from the curvature.
    enters, leaves = (inside[idle] - z[idle]) / e[idle], (ends[idle] - z[idle]) / e[idle]
    squares = np.square(e[idle]) / mu
    knots = np.concatenate([[0.0], enters, leaves, [1.0]])
    order = np.argsort(knots, kind="stable")
    changes = np.concatenate([[bend + e @ e / mu], -squares, squares, [0.0]])
    knots, curvature = knots[order], np.maximum(changes[order].cumsum()[:-1], bend)
    fallen = np.concatenate([[0.0], (curvature * np.diff(knots)).cumsum()])
    return float(np.interp(rise - e @ (z - inside) / mu, fallen, knots))
