"""A cell's added value over the reference: in discrimination, in the risks, and in net benefit."""

from typing import NamedTuple

from medbench.analysis.cohorts import CohortResult
from medbench.analysis.contests import Contest, Contrast
from medbench.stats.comparison import Comparison, compare, compare_by
from medbench.stats.curves import forecasts, net_benefit


class AddedValue(NamedTuple):
    """A cell's measures less the reference's. The differences in risks may be absent."""

    contrast: Contrast
    auc: Comparison
    brier: Comparison | None = None
    net_benefit: Comparison | None = None


def clinical_threshold(cohort: CohortResult) -> float:
    """The spec's cut-off on the risk, if it has one, and otherwise the prevalence."""
    stated = (x.cell.model.threshold for x in cohort.ranked)
    return next((x for x in stated if isinstance(x, float)), cohort.prevalence)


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
