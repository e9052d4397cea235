"""Random weights by the million."""

import numpy as np

from medbench.core.arrays import Ints

# Dividing the draws by this gives uniform values on (−1, 1).
FULL_SCALE = 2**15


def uniform_draws(rng: np.random.Generator, rows: int, width: int) -> Ints:
    """Sixteen bits each, which is ample for a random start and needs a quarter of the work.

    Rows are drawn one after another, so fewer rows are a prefix of more.
    """
    words = rng.bit_generator.random_raw(-(-rows * width // 4))
    # Odd values lie evenly about 0, and are never 0.
    words |= np.uint64(0x0001_0001_0001_0001)
    return words.view(np.int16)[: rows * width].reshape(rows, width)
