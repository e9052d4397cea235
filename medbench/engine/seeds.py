"""Seeds for every random choice, from the spec's seed, the purpose, the repeat and the fold."""

from enum import IntEnum

import numpy as np


class Purpose(IntEnum):
    SPLIT = 0
    FIT = 1
    HIDE = 2
    INNER = 3
    SHUFFLE = 4
    IMPORTANCE = 5
    NESTED = 6


def generator(seed: int, purpose: Purpose, first: int = 0, second: int = 0) -> np.random.Generator:
    return np.random.default_rng([seed, int(purpose), first, second])


def fit_seed(seed: int, repeat: int, fold: int) -> int:
    """The seed of one split's fits. It is below 2³¹, which every plug-in takes."""
    return int(np.random.SeedSequence([seed, Purpose.FIT, repeat, fold]).generate_state(1)[0]) >> 1
