"""What a cohort's figures allow one to conclude."""

from typing import NamedTuple

import numpy as np

from medbench.analysis.cells import CellResult
from medbench.analysis.cohorts import CohortResult
from medbench.stats.comparison import LEVEL, permutation_p


class Standing(NamedTuple):
    """The best of some cells, those that cannot be told apart from it, and those that it beats."""

    leader: CellResult
    n_cells: int
    tied: list[CellResult]
    beaten: list[CellResult]


class Baseline(NamedTuple):
    measure: str
    level: float
    # The cells that do not clearly beat it.
    weak: list[CellResult]


def standings(cohort: CohortResult) -> list[Standing]:
    """One for each share of labels or, of many, for the least and the greatest."""
    shares, results = sorted({x.cell.labelled for x in cohort.ranked}), []
    for share in shares if len(shares) <= 3 else (shares[0], shares[-1]):
        cells = [x for x in cohort.ranked if x.cell.labelled == share]
        pairs = [x for x in cohort.pairs if x.a is cells[0] and x.b in cells]
        pairs = [pair for pair in pairs if not cohort.is_inverted(pair.b)]
        tied = [pair.b for pair in pairs if not pair.p_holm < LEVEL]
        beaten = [pair.b for pair in pairs if pair.p_holm < LEVEL]
        results.append(Standing(cells[0], len(cells), tied, beaten))
    return results


def chance_level(cohort: CohortResult, measure: str) -> float | None:
    """What always naming one class scores, on the measures for which that is a fair bar."""
    counts = np.bincount(cohort.design.y_true)
    if np.count_nonzero(counts) < 2:
        return None
    return {
        # Under leave-one-out the training majority can always be the wrong class.
        "accuracy": max(cohort.baseline_accuracy, counts.max() / counts.sum()),
        "balanced_accuracy": 1 / np.count_nonzero(counts),
        "auc": 0.5,
    }.get(measure)


def against_baseline(cohort: CohortResult) -> Baseline | None:
    measure = cohort.metric if chance_level(cohort, cohort.metric) else "balanced_accuracy"
    if (level := chance_level(cohort, measure)) is None:
        return None
    return Baseline(
        measure, level, [x for x in cohort.ranked if not x.estimate(measure).lo > level]
    )


def against_permutations(cohort: CohortResult) -> float:
    """The leader was picked as the best of several, so it is set against each shuffle's best."""
    best = np.fmax.reduce([cell.permuted for cell in cohort.ranked])
    return permutation_p(cohort.value(cohort.ranked[0]), best)
