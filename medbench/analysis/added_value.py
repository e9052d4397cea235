"""What cells gain over the reference, and whether their further predictors add information."""

from typing import NamedTuple

import numpy as np

from medbench.analysis.cells import CellResult
from medbench.analysis.cohorts import CohortResult
from medbench.analysis.contests import Contest, Contrast
from medbench.analysis.memo import remembered
from medbench.records.run import AddedTest
from medbench.stats.comparison import Comparison, compare, compare_by, holm
from medbench.stats.curves import forecasts, net_benefit
from medbench.stats.intervals import LEVEL


class AddedValue(NamedTuple):
    """A cell's measures less the reference's. The differences in risks may be absent."""

    contrast: Contrast
    auc: Comparison
    brier: Comparison | None = None
    net_benefit: Comparison | None = None


class AddedSet(NamedTuple):
    """A set of predictors: its score test, and the change in performance that goes beside it."""

    test: AddedTest
    # By Holm's method, over the sets that were tested.
    p_adjusted: float
    change: AddedValue

    @property
    def adds(self) -> bool:
        return bool(self.p_adjusted < LEVEL)


def clinical_threshold(cohort: CohortResult) -> float:
    """The spec's cut-off on the risk, if it has one, and otherwise the prevalence."""
    stated = (x.cell.model.threshold for x in cohort.ranked)
    return next((x for x in stated if isinstance(x, float)), cohort.prevalence)


@remembered
def added_value(cohort: CohortResult, contest: Contest) -> list[AddedValue]:
    results, threshold = [], clinical_threshold(cohort)
    for contrast in contest.with_reference:
        pair = contrast.a.evaluation, contrast.b.evaluation
        result = AddedValue(contrast, compare(*pair, "auc"))
        if contrast.a.has_probabilities and contrast.b.has_probabilities:
            result = result._replace(brier=compare(*pair, "brier"))
        if result.brier and 0 < threshold < 1:
            gain = compare_by(*pair, lambda x: net_benefit(*forecasts(x.predictions), threshold))
            result = result._replace(net_benefit=gain)
        results.append(result)
    return results


def main_first(cohort: CohortResult, contest: Contest) -> list[AddedValue]:
    """The changes, best first, unless another model led in development."""
    main = cohort.main
    return sorted(added_value(cohort, contest), key=lambda x: x.contrast.a is not main)


def added_sets(cohort: CohortResult, contest: Contest) -> list[AddedSet]:
    """Pairs each stored test with the reference's model on that set, or else the set's best."""
    changes, sets = main_first(cohort, contest), []
    for test, p in _adjusted(cohort):
        if of_set := [x for x in changes if x.contrast.a.cell.name in test.cells]:
            model = of_set[0].contrast.b.cell.model.label
            alike = (x for x in of_set if x.contrast.a.cell.model.label == model)
            sets.append(AddedSet(test, p, next(alike, of_set[0])))
    return sets


def p_added(cohort: CohortResult, a: CellResult, b: CellResult) -> float:
    """Returns the score test's adjusted p for two cells in either order, or NaN if none applies."""
    # The test is of development's patients, whose own row has it.
    for test, p in _adjusted(cohort) if cohort.internal is None else ():
        for larger, smaller in ((a, b), (b, a)):
            if larger.cell.name in test.cells and any(
                x.reference is smaller and larger in x.cells for x in cohort.contests
            ):
                return p
    return np.nan


@remembered
def _adjusted(cohort: CohortResult) -> list[tuple[AddedTest, float]]:
    tests = cohort.record.added_tests
    return list(zip(tests, holm(np.array([x.p for x in tests], float)).tolist(), strict=True))
