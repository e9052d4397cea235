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


@section(43, only="report")
def risk_groups(cohort: CohortResult) -> Iterator[Figure]:
    from medbench.report.figures.incidence import by_risk_group

    if cohort.ranked and isinstance(cohort.outcome, FollowUp):
        yield by_risk_group(cohort, main_cell(cohort), cohort.outcome)
