"""Adam, in place on one flat vector."""

import math

import numpy as np

from medbench.core.arrays import Floats

_BETA_1, _BETA_2, _EPSILON = 0.9, 0.999, 1e-8
# A dead unit's moments decay into subnormal numbers, on which processors are very slow. From
# this floor they cannot get there between two flushes.
_FLOOR, _FLUSH_EVERY = 1e-30, 100


class Adam:
    """The Adam optimiser: θ ← θ − rate·m̂/(√v̂ + ε).

    The moments are kept as decaying sums, and their factors 1 − β go into two scalars with the
    bias corrections, which saves passes over θ.
    """

    def __init__(self, theta: Floats) -> None:
        self.theta, self.steps = theta, 0
        self.m, self.v = np.zeros_like(theta), np.zeros_like(theta)

    def step(self, gradient: Floats, rate: float) -> None:
        """Moves θ one step, and overwrites the gradient."""
        self.steps += 1
        to_mean = (1 - _BETA_1) / (1 - _BETA_1**self.steps)
        to_root = math.sqrt((1 - _BETA_2) / (1 - _BETA_2**self.steps))
        self.m *= _BETA_1
        self.m += gradient
        self.v *= _BETA_2
        self.v += np.square(gradient, out=gradient)
        move = np.sqrt(self.v, out=gradient)
        move += _EPSILON / to_root
        np.divide(self.m, move, out=move)
        move *= rate * to_mean / to_root
        self.theta -= move
        if self.steps % _FLUSH_EVERY == 0:
            self.m *= np.abs(self.m) > _FLOOR
            self.v *= self.v > _FLOOR
