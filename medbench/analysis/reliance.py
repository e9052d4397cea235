"""The predictors that a cohort's leader rests on, and its figure without them."""

from math import isnan
from typing import NamedTuple

from medbench.analysis.cohorts import CohortResult
from medbench.analysis.importance import unshuffled
from medbench.data.columns.features import WIDE
from medbench.records.fits import FitResult, ShuffledFit
from medbench.stats.evaluation import Evaluation

_MAX_NAMED = 3


class Without(NamedTuple):
    """The leader's figures with and without its strongest predictors, on the same splits."""

    measure: str
    intact: float
    without: float
    # Otherwise the splits are those of importance, so `intact` is not the leader's own figure.
    on_own_splits: bool


def strongest(cohort: CohortResult) -> tuple[str, ...]:
    """The leader's most important predictors. One is left to refit it with, if it has several."""
    if cohort.data.n_features > WIDE or cohort.importance is None:
        return ()
    helpful = [name for name, fall in cohort.importance.falls.items() if fall.difference > 0]
    return tuple(helpful[: min(_MAX_NAMED, max(_n_offered(cohort) - 1, 1))])


def has_others(cohort: CohortResult) -> bool:
    """Whether the leader has any predictor besides its strongest."""
    return _n_offered(cohort) > 1


def _n_offered(cohort: CohortResult) -> int:
    assert cohort.importance is not None
    # What selects by the data can turn to other predictors. A set that the user named cannot.
    return cohort.data.n_features if cohort.refitted.selected else len(cohort.importance.falls)


def without_strongest(cohort: CohortResult) -> Without | None:
    """Measures the refits by AUC or, lacking that, the run's metric. None if one of them failed."""
    leader, stored = cohort.refitted, cohort.refits_without
    own = [x for x in stored if isinstance(x, FitResult)]
    separate = [x for x in stored if isinstance(x, ShuffledFit)]
    if not stored or len(own) + len(separate) < len(stored):
        return None
    if own:
        assert leader.join is not None
        intact, without = leader.evaluation, Evaluation(leader.join(own))
    else:
        refits = [x for x in cohort.refits if isinstance(x, ShuffledFit)]
        scheme = cohort.design.scheme
        intact, without = (unshuffled(x, cohort.rows, scheme) for x in (refits, separate))
    measure = cohort.metric if isnan(leader.evaluation.value("auc")) else "auc"
    result = Without(measure, intact.value(measure), without.value(measure), bool(own))
    return None if isnan(result.without) else result
