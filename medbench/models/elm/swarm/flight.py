"""Particle swarm search in [−1, 1]ᵈ, and its control: one random particle after another.

v ← ω·v + c₁r₁(own best − x) + c₂r₂(swarm best − x), then x ← x + v.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from medbench.core.arrays import Floats

# Particles × dimensions in; each particle's error out, and a size that settles near ties.
Fitness = Callable[[Floats], tuple[Floats, Floats]]


class Leader(NamedTuple):
    position: Floats
    error: float


class Motion(NamedTuple):
    inertias: Floats  # One for each iteration.
    own_pull: float
    swarm_pull: float
    top_speed: float


def _uniform(shape: tuple[int, int], rng: np.random.Generator) -> Floats:
    # Single precision halves the cost of moving a large swarm.
    return 2 * rng.random(shape, dtype=np.float32) - 1


def fly(
    fitness: Fitness, shape: tuple[int, int], motion: Motion, near: float, rng: np.random.Generator
) -> Iterator[Leader]:
    """Flies the swarm, and yields its best particle after each move.

    Errors within a share `near` of the least are taken as equal, and then the smaller size wins.
    """
    x = _uniform(shape, rng)
    v, best, pull, gap = np.zeros_like(x), x.copy(), np.empty_like(x), np.empty_like(x)
    best_errors, best_sizes = (values.copy() for values in fitness(x))
    # Nearness is judged against the least error yet, so a chain of ties cannot drift upwards.
    least = best_errors.copy()

    def leader() -> int:
        close = best_errors <= (1 + near) * best_errors.min()
        return int(np.where(close, best_sizes, np.inf).argmin())

    for inertia in motion.inertias.tolist():
        v *= inertia
        for strength, goal in ((motion.own_pull, best), (motion.swarm_pull, best[leader()])):
            rng.random(dtype=np.float32, out=pull.view(np.float32))
            pull *= strength
            pull *= np.subtract(goal, x, out=gap)
            v += pull
        x += v.clip(-motion.top_speed, motion.top_speed, out=v)
        # Without a bounce, the swarm sticks to a wall that is near the best point.
        v *= 1 - np.float32(1.5) * (np.abs(x, out=gap) > 1)
        errors, sizes = fitness(x.clip(-1, 1, out=x))
        bar = (1 + near) * np.minimum(least, errors, out=least)
        better = (errors <= bar) & ((best_errors > bar) | (sizes < best_sizes))
        best[better] = x[better]
        best_errors[better], best_sizes[better] = errors[better], sizes[better]
        first = leader()
        yield Leader(best[first].copy(), float(best_errors[first]))


def redraw(
    fitness: Fitness, dimensions: int, iterations: int, rng: np.random.Generator
) -> Iterator[Leader]:
    for _ in range(iterations):
        x = _uniform((1, dimensions), rng)
        yield Leader(x[0], float(fitness(x)[0][0]))
