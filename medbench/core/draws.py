"""Random draws: weights by the million, rows by their weights, and picks from a grid."""

from collections.abc import Mapping, Sequence
from itertools import product
from math import prod

import numpy as np

from medbench.core.arrays import Floats, Ints
from medbench.core.options import Options

# Dividing the draws by this gives uniform values on (−1, 1).
FULL_SCALE = 2**15


def uniform_draws(rng: np.random.Generator, rows: int, width: int) -> Ints:
    """Uniform 16-bit integers, which are ample for a random start and a quarter of the work.

    Rows are drawn one after another, so fewer rows are a prefix of more.
    """
    words = rng.bit_generator.random_raw(-(-rows * width // 4))
    # Odd values lie evenly about 0, and are never 0.
    words |= np.uint64(0x0001_0001_0001_0001)
    return words.view(np.int16)[: rows * width].reshape(rows, width)


def resampled_rows(weights: Floats, rng: np.random.Generator) -> Ints:
    """Draws each row in proportion to its weight, by systematic resampling.

    Whole weights are exact counts, up to ten a row on average. Others give as many rows as came.
    """
    n_rows = len(weights)
    if (weights != weights.round()).any() or weights.sum() > 10 * n_rows:
        weights = weights * (n_rows / weights.sum())
    return np.arange(n_rows).repeat(
        np.diff((weights.cumsum() + rng.random()).astype(int), prepend=0)
    )


def grid_choices(
    grid: Mapping[str, Sequence[object]], draws: int | None, seed: int
) -> list[Options]:
    """A grid's combinations in order: all of them, or `draws` different ones at random."""
    sizes = [len(values) for values in grid.values()]
    if draws is None or draws >= prod(sizes):
        return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    # One at a time, so that a grid of any size will do and more draws keep the earlier ones.
    rng, picks = np.random.default_rng(seed), set[tuple[int, ...]]()
    while len(picks) < draws:
        picks.add(tuple(rng.integers(sizes).tolist()))
    return [
        {name: grid[name][index] for name, index in zip(grid, pick, strict=True)}
        for pick in sorted(picks)
    ]
