"""The section on follow-up, and its sentences in other sections."""

from collections.abc import Iterator
from math import isnan

from medbench.analysis.cohorts import CohortResult
from medbench.core.follow_up import FollowUp
from medbench.core.times import COMPETING
from medbench.report.blocks import Figure
from medbench.report.cohort_words import main_cell, time_unit
from medbench.report.document import section
from medbench.report.wording import counted, in_words, significant
from medbench.spec.building import build_model


def follow_up_text(outcome: FollowUp) -> str:
    """Ends a sentence that gave the number of patients."""
    times = outcome.times
    counts = [counted(int(times.has_event.sum()), "event")]
    if n_competing := int(((times.status == COMPETING) & (times.time <= times.horizon)).sum()):
        counts.append(counted(n_competing, "competing event"))
    median = times.median_follow_up()
    length = (
        "not reached" if isnan(median) else f"{significant(median, median)}{time_unit(outcome)}"
    )
    return (
        f", with {in_words(counts)} {outcome.by_when}; {times.is_lost.sum():,} were censored"
        f" earlier. The median follow-up was {length} (reverse Kaplan-Meier)."
    )


def follow_up_methods(cohorts: list[CohortResult]) -> Iterator[str]:
    timed = [(x, x.outcome) for x in cohorts if isinstance(x.outcome, FollowUp)]
    if not timed:
        return
    competing = any(outcome.has_competing for _, outcome in timed)
    horizons = in_words(list(dict.fromkeys(outcome.by_when for _, outcome in timed)), 3)
    yield (
        f"The outcome was the event {horizons}. Measures were weighted by the inverse of the"
        " Kaplan-Meier probability of staying uncensored, which assumes that censoring does not"
        " follow the predictors; their intervals take those weights as known."
    )
    if competing:
        yield (
            "A patient with a competing event counted as free of the event, in Harrell's C too"
            " (Wolbers' form, without weights)."
        )
    models = {cell.cell.model.series: cell.cell.model.step for x, _ in timed for cell in x.cells}
    by_times = [
        x for x, step in models.items() if not step.is_plugin and build_model(step, 0).needs.times
    ]
    if by_times:
        form = "Fine and Gray's" if competing else "Cox's"
        yield f"We fitted {in_words(by_times)} by {form} partial likelihood, with Efron's ties."
    for name in by_times:
        if adaptation := build_model(models[name], 0).adaptation:
            yield f"In {name}, {adaptation}."
    if len(by_times) < len(models):
        yield "Other models saw the two classes, with the training set's weights if they took any."


@section(43, only="report")
def risk_groups(cohort: CohortResult) -> Iterator[Figure]:
    from medbench.report.figures.incidence import by_risk_group

    if cohort.ranked and isinstance(cohort.outcome, FollowUp):
        yield by_risk_group(cohort, main_cell(cohort), cohort.outcome)
