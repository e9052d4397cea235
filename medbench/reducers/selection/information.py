"""Entropies of discrete columns, in bits, for many pairs at once."""

from typing import NamedTuple

import numpy as np

from medbench.core.arrays import Floats, Ints, row_blocks

MISSING = 0
_CACHED_CELLS = 200_000


class Discrete(NamedTuple):
    """Discrete variables, a row of codes for each: 1 to its count of levels, or MISSING."""

    codes: Ints
    levels: Ints


class Information(NamedTuple):
    mutual: Floats
    # H(a) + H(b)
    entropies: Floats

    @property
    def symmetrical_uncertainty(self) -> Floats:
        """Symmetrical uncertainty, 2·I(a; b)/(H(a) + H(b)), or 0 where both are constant."""
        return 2 * self.mutual / np.maximum(self.entropies, 1e-12)


def n_log_n(counts: Floats | Ints) -> Floats:
    return np.asarray(counts * np.log2(np.where(counts > 0, counts, 1.0)))


def information(variables: Discrete, first: Ints, second: Ints) -> Information:
    """The mutual information and entropies of each pair of variables first[i] and second[i]."""
    codes, sizes = variables.codes, variables.levels + 1
    mutual, entropies = np.empty((2, len(first)))
    shapes = sizes[first] * (sizes.max() + 1) + sizes[second]
    for shape in np.unique(shapes).tolist():
        height, width = divmod(shape, int(sizes.max()) + 1)
        alike = np.flatnonzero(shapes == shape)
        for block in row_blocks(len(alike), max(codes.shape[1], height * width), _CACHED_CELLS):
            pairs = alike[block]
            cells = np.multiply(codes[first[pairs]], width, dtype=np.intp)
            cells += codes[second[pairs]]
            cells *= len(pairs)
            cells += np.arange(len(pairs))[:, None]
            counts = np.bincount(cells.ravel(), minlength=height * width * len(pairs))
            shares = _spread_missing(counts.reshape(height, width, -1)) / codes.shape[1]
            across, down = (n_log_n(shares.sum(axis=axis)).sum(axis=0) for axis in (0, 1))
            both = -across - down
            mutual[pairs], entropies[pairs] = both + n_log_n(shares).sum(axis=(0, 1)), both
    # Rounding would give independent variables a trace of information.
    mutual[mutual < 1e-12] = 0
    return Information(mutual, entropies)


def _spread_missing(tables: Ints) -> Floats | Ints:
    """Shares a row with one value missing among that variable's levels, by their frequency.

    One with both missing is shared among the cells in the same way.
    """
    seen, only_first, only_second = tables[1:, 1:], tables[1:, :1], tables[:1, 1:]
    if not (tables[MISSING].any() or only_first.any()):
        return seen

    def shares(counts: Ints) -> Floats:
        return np.asarray(counts / np.maximum(counts.sum(axis=(0, 1)), 1))

    first = shares(seen.sum(axis=1, keepdims=True) + only_first)
    second = shares(seen.sum(axis=0, keepdims=True) + only_second)
    # Variables that are never seen together count as independent.
    joint = np.where(seen.any(axis=(0, 1)), shares(seen), first * second)
    spread: Floats = seen + first * only_second + second * only_first + joint * tables[0, 0]
    return spread
