"""Whether a study has enough patients, by the criteria of Riley et al. (2019, 2020)."""

from typing import NamedTuple

import numpy as np

from medbench.core.times import EVENT
from medbench.records.run import Cohort
from medbench.report.wording import counted
from medbench.stats import sample_size as riley


class NeededSize(NamedTuple):
    n_patients: int
    n_parameters: int
    minimum: riley.SampleSize
    # What it takes for granted, in words.
    assumed: str


def needed_size(cohort: Cohort) -> NeededSize | None:
    """The sample size, if there are two classes and few enough predictors."""
    people, rows = cohort.participants, cohort.rows
    if not people or not rows or cohort.evaluation_only:
        return None
    counts = np.array(people.class_counts)
    if not people.n_parameters or len(rows.outcome.classes) != 2 or not counts.all():
        return None
    n_parameters, r2 = people.n_parameters, people.expected_r2
    if (times := rows.outcome.times) is None:
        prevalence = counts[rows.outcome.positive or 0] / counts.sum()
        size = riley.minimum_size(n_parameters, prevalence, r2)
        assumed = f"a prevalence of {prevalence:.1%}"
    else:
        times = times.take(np.unique(np.concatenate([x.test for x in cohort.splits])))
        n_events, total = np.count_nonzero(times.status == EVENT), times.time.sum()
        rate, mean_time = max(n_events, 1) / total, total / len(times.time)
        size = riley.minimum_size_with_follow_up(n_parameters, rate, mean_time, times.horizon, r2)
        assumed = f"that {n_events / len(times.time):.1%} have the event during follow-up,"
    n_patients = cohort.data.n_patients if cohort.data else counts.sum()
    basis = "as stated" if r2 else f"{riley.USUAL_SHARE:.0%} of its maximum"
    assumed += f" and a Cox-Snell R² of {size.r_squared:.3f} ({basis})"
    return NeededSize(int(n_patients), n_parameters, size, assumed)


def sample_size(cohort: Cohort) -> str:
    if (found := needed_size(cohort)) is None:
        return ""
    n_patients, n_parameters, size, assumed = found
    return (
        f"Sample size: a regression with {counted(n_parameters, 'parameter')} needs at least"
        f" {size.needed:,} patients by the criteria of Riley et al. (2019, 2020), and"
        f" {'there are' if n_patients >= size.needed else 'there are only'} {n_patients:,}. That"
        f" assumes {assumed}, and asks for shrinkage of {riley.SHRINKAGE} ({size.for_shrinkage:,}),"
        f" optimism in R² of {riley.OPTIMISM} ({size.for_optimism:,}) and the overall risk within"
        f" {riley.MARGIN} ({size.for_overall_risk:,}). A more flexible model needs more."
    )
