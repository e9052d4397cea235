"""The least sample for a model of a binary outcome (Riley et al. 2019, 2020)."""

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
    largest = largest_r_squared(prevalence)
    r2 = USUAL_SHARE * largest if r_squared is None else r_squared

    def for_shrinkage(factor: float) -> int:
        return ceil(n_parameters / ((factor - 1) * log(1 - r2 / factor)))

    overall = ceil((Z / MARGIN) ** 2 * prevalence * (1 - prevalence))
    return SampleSize(
        r2, for_shrinkage(SHRINKAGE), for_shrinkage(r2 / (r2 + OPTIMISM * largest)), overall
    )
