"""CFS with the maximal information coefficient as the redundancy of two columns."""

from dataclasses import dataclass
from functools import cache
from typing import Annotated

import numpy as np
from annotated_types import Ge

from medbench.core.arrays import Floats, Ints
from medbench.core.samples import Samples
from medbench.reducers.selection.cfs import CFS, SubsetOptions
from medbench.reducers.selection.information import Discrete
from medbench.reducers.selection.mic import mic
from medbench.reducers.selection.search import Measure

# The work grows with the square of the rows, and less where a column has few distinct values.
_ROWS = 2_000
_NULL_POINTS = 4_000
_MAX_NULL_PAIRS = 64


@dataclass(kw_only=True, eq=False)
class MICOptions(SubsetOptions):
    debias: Annotated[
        bool, "Discount the MIC that independent columns show by chance; more columns are kept."
    ] = False
    mic_rows: Annotated[
        Annotated[int, Ge(10)] | None,
        "Most rows on which MIC is measured, seeded. By default 2,000, or more if values repeat.",
    ] = None


@dataclass(kw_only=True, eq=False)
class MCFS(MICOptions, CFS, tag="mcfs"):
    """MIC-based selection: `cfs` with the maximal information coefficient as redundancy."""

    def _redundancy(self, data: Samples, variables: Discrete, useful: Ints) -> Measure:
        uncertainty = super()._redundancy(data, variables, useful)
        # MIC needs an order, and two levels always have one.
        ordered = ~data.columns.categorical | (variables.levels[:-1] <= 2)
        columns = useful[ordered[useful]]
        values = data.X.T[columns]
        most = self.mic_rows or max(_ROWS, _ROWS**2 // int(_distinct(values).max(initial=1)))
        if len(columns) > 1 and len(data) > most:
            self.note("MIC was measured on a sample of the rows; raise `mic_rows` to use more.")
            rng = np.random.default_rng(self.seed)
            values = values[:, rng.choice(len(data), most, replace=False)]
        null = _null_mic(values, self.seed) if self.debias else None

        def redundancy(first: Ints, second: Ints) -> Floats:
            correlations, by_mic = np.empty(len(first)), ordered[first] & ordered[second]
            correlations[~by_mic] = uncertainty(first[~by_mic], second[~by_mic])
            f, g = np.searchsorted(columns, [first[by_mic], second[by_mic]])
            chance = null(f, g) if null else 0.0
            excess = np.maximum(mic(values, f, g) - chance, 0)
            correlations[by_mic] = excess / np.maximum(1 - chance, 1e-9)
            return correlations

        return redundancy


def _distinct(values: Floats) -> Ints:
    return np.asarray((np.diff(np.sort(values, axis=1), axis=1) > 0).sum(axis=1) + 1)


def _null_mic(values: Floats, seed: int) -> Measure:
    """The mean MIC of independent columns like each pair's.

    It falls with more points and with fewer distinct values, so it is simulated for each
    combination of those that occurs, rounded so that there are few.
    """
    n, observed = values.shape[1], ~np.isnan(values)

    def rounded(counts: Ints, ratio: float) -> Ints:
        steps = np.round(np.log(np.maximum(counts, 2) / n) / np.log(ratio))
        return np.asarray(np.maximum(n * ratio**steps, 2).round().astype(int))

    distinct = _distinct(values)
    kinds = np.where(distinct <= 4, distinct, rounded(distinct, 2))

    @cache
    def simulated(points: int, fewer: int, more: int) -> float:
        pairs = int(np.clip(_NULL_POINTS // points, 4, _MAX_NULL_PAIRS))
        steps = np.arange(points) * np.repeat([fewer, more], pairs)[:, None] // points
        shuffled = np.random.default_rng([seed, points, fewer, more]).permuted(steps, axis=1)
        return float(mic(shuffled * 1.0, np.arange(pairs), np.arange(pairs) + pairs).mean())

    def null(first: Ints, second: Ints) -> Floats:
        points = rounded((observed[first] & observed[second]).sum(axis=1), 1.1)
        cases = np.column_stack([points, *np.sort([kinds[first], kinds[second]], axis=0)])
        return np.array([simulated(*case) for case in cases.tolist()])

    return null
