"""The least sample for a model of two classes, or of follow-up (Riley et al. 2019, 2020)."""

from math import ceil, exp, log
from typing import NamedTuple

from medbench.stats.intervals import Z

SHRINKAGE, OPTIMISM, MARGIN = 0.9, 0.05, 0.05
# Riley's advice where nothing is known: the model explains this share of what it could.
USUAL_SHARE = 0.15


class SampleSize(NamedTuple):
    r_squared: float
    # The patients needed to keep overfitting, optimism in R², and the overall risk's error small.
    for_shrinkage: int
    for_optimism: int
    for_overall_risk: int

    @property
    def needed(self) -> int:
        return max(self.for_shrinkage, self.for_optimism, self.for_overall_risk)


def largest_r_squared(prevalence: float) -> float:
    """The Cox-Snell R² of perfect predictions."""
    return 1 - exp(2 * (prevalence * log(prevalence) + (1 - prevalence) * log(1 - prevalence)))


def minimum_size(n_parameters: int, prevalence: float, r_squared: float | None) -> SampleSize:
    overall = ceil((Z / MARGIN) ** 2 * prevalence * (1 - prevalence))
    return _by_the_criteria(n_parameters, largest_r_squared(prevalence), r_squared, overall)


def minimum_size_with_follow_up(
    n_parameters: int, rate: float, mean_time: float, horizon: float, r_squared: float | None
) -> SampleSize:
    """The same for times, from the events per unit of time and a patient's mean follow-up."""
    share, risk = rate * mean_time, 1 - exp(-rate * horizon)
    # The overall risk's lower limit is the further one, under a constant hazard.
    least_rate = -log(1 - risk + MARGIN) / horizon
    overall = ceil(Z**2 * rate / (rate - least_rate) ** 2 / mean_time)
    largest = 1 - exp(2 * (share * log(share) - share))
    return _by_the_criteria(n_parameters, largest, r_squared, overall)


def _by_the_criteria(
    n_parameters: int, largest: float, r_squared: float | None, overall: int
) -> SampleSize:
    r2 = USUAL_SHARE * largest if r_squared is None else min(r_squared, 0.99 * SHRINKAGE)

    def for_shrinkage(factor: float) -> int:
        return ceil(n_parameters / ((factor - 1) * log(1 - r2 / factor)))

    for_optimism = for_shrinkage(r2 / (r2 + OPTIMISM * largest))
    return SampleSize(r2, for_shrinkage(SHRINKAGE), for_optimism, overall)
