"""Sentences on the score test of added value, for the verdict, the table and the methods."""

from medbench.analysis.added_value import AddedSet
from medbench.analysis.cohorts import CohortResult
from medbench.records.run import Obstacle
from medbench.report.cohort_words import glossary
from medbench.report.wording import in_words, p_value

_REASONS: dict[Obstacle, str] = {
    "not_nested": "it lacks predictors that the reference has",
    "not_fixed": "that needs both sets of predictors to be named first, and not tuned",
    "classes": "the test is for two classes",
    "many_added": "each added term needs five patients of the rarer class, and there are {n:,}",
    "many_in_reference": "the reference has too many terms for {n:,} patients of the rarer class",
    "collinear": "its further predictors are constant, or follow from the reference's",
    "separated": "the reference's predictors already predict every training row",
}


def added_value_finding(cohort: CohortResult, added: AddedSet, *, brief: bool = False) -> str:
    """Says what the test found for one set of predictors, or why there is no test."""
    test = added.test
    if test.obstacle is not None:
        reason = _REASONS[test.obstacle].format(n=test.n_rarer)
        return f"{added.change.contrast.a.label} has no test of added value: {reason}."
    verb = "together add" if len(test.added) > 1 else "adds"
    is_adjusted = sum(x.p is not None for x in cohort.record.added_tests) > 1
    names = in_words([*map(glossary(cohort).name, test.added)], 4 if brief else 12)
    statistic = "" if brief else f"robust score test, χ² = {test.statistic:.1f} on {test.df} df, "
    where = "In the training set, " * (cohort.is_external and cohort.internal is None)
    answer = "Yes. " * brief if added.adds else "There is no clear evidence that "
    where = where if added.adds or not where else f"{where.lower()[:-2]} "
    return (
        f"{answer}{where}{names} {verb} information to the reference,"
        f" {added.change.contrast.b.label}"
        f" ({statistic}{'adjusted ' * is_adjusted}{p_value(added.p_adjusted)})."
    )
