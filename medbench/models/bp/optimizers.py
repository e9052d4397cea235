"""Full-batch optimisers. Each updates θ in place and yields the error after every epoch."""

import math
from collections.abc import Iterator

import numpy as np

from medbench.core.arrays import Floats
from medbench.core.errors import FitError
from medbench.core.linalg import add_to_diagonal, cholesky_solve
from medbench.core.memory import check_memory
from medbench.models.bp.network import Network

_LARGEST_DAMPING = 1e10


def descend(
    network: Network, theta: Floats, rate: float, momentum: float, *, adaptive: bool
) -> Iterator[float]:
    """Gradient descent with momentum: step ← momentum·step − (1 − momentum)·rate·gradient.

    If adaptive, the rate grows by 5% after a gain, and a step that costs over 4% is undone.
    """
    step, push = np.zeros((2, len(theta)))
    error, gradient = network.error_at(theta), network.gradient()
    while True:
        step *= momentum
        step -= np.multiply(gradient, (1 - momentum) * rate, out=push)
        trial = np.add(theta, step, out=network.theta)
        trial_error = network.error()
        if adaptive and not trial_error <= 1.04 * error:
            rate *= 0.7
            step.fill(0)
        elif not math.isfinite(trial_error):
            raise FitError("Training diverged. Lower `rate`, or use `optimizer: adaptive`.")
        else:
            if adaptive and trial_error < error:
                rate *= 1.05
            theta[:], error = trial, trial_error
            gradient = network.gradient()
        yield error


def levenberg_marquardt(network: Network, theta: Floats) -> Iterator[float]:
    """Levenberg-Marquardt steps of −(JᵀJ + μI)⁻¹Jᵀr, until no damping μ lowers the error."""
    check_memory(4 * network.T.size * len(theta), "`optimizer: lm`", "Use `optimizer: adaptive`.")
    damping, error = 1e-3, network.error_at(theta)
    while True:
        J, slope = network.jacobian(), network.gradient() / 2
        wide = len(J) < len(theta)
        gram, right = (J @ J.T, J @ slope) if wide else (J.T @ J, slope)
        while True:
            shift = damping + network.decay
            solved = cholesky_solve(add_to_diagonal(gram.copy(), shift), right)
            if solved is not None:
                # Woodbury's identity gives the same step from the smaller JJᵀ.
                trial = theta - ((slope - J.T @ solved) / shift if wide else solved)
                if (trial_error := network.error_at(trial)) < error:
                    break
            damping *= 10
            if damping > _LARGEST_DAMPING:
                return
        theta[:], error, damping = trial, trial_error, max(damping / 10, 1e-12)
        yield error
