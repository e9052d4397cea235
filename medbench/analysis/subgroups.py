"""A cell's results in each subgroup and at each site."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from medbench.analysis.cells import CellResult
from medbench.analysis.cohorts import CohortResult
from medbench.analysis.sites import by_site
from medbench.stats.evaluation import Estimate, Evaluation
from medbench.stats.heterogeneity import heterogeneity_p
from medbench.stats.measures import MEASURES

# A level needs this many patients with the outcome, and as many without, for an estimate.
MIN_EVENTS = 10
# The variable of the breakdown by site.
SITE = "Site"


class Level(NamedTuple):
    name: str
    evaluation: Evaluation

    @property
    def n_patients(self) -> int:
        return self.evaluation.design.n_patients

    @property
    def n_events(self) -> int:
        return self.evaluation.design.n_events

    @property
    def is_large_enough(self) -> bool:
        return self.evaluation.design.n_rarer >= MIN_EVENTS

    def estimate(self, measure: str) -> Estimate:
        return self.evaluation.estimate(measure) if self.is_large_enough else Estimate()


class Breakdown(NamedTuple):
    variable: str
    levels: list[Level]

    def p_difference(self, measure: str) -> float:
        return heterogeneity_p([x.estimate(measure) for x in self.levels], MEASURES[measure].lowest)


def subgroups(cohort: CohortResult, cell: CellResult) -> Iterator[Breakdown]:
    for grouping in cohort.record.participants.subgroups if cohort.record.participants else ():
        codes = grouping.codes[cohort.tested]
        parts = {x: cell.predictions.pooled.subset(codes == x) for x in np.unique(codes)}
        levels = [Level(grouping.levels[x], cell.evaluation.among(y)) for x, y in parts.items()]
        yield Breakdown(grouping.variable, levels)


def breakdowns(cohort: CohortResult, cell: CellResult) -> list[Breakdown]:
    """A cell's results by each subgroup variable, and then by site if there are several."""
    sites = [Level(*site) for site in by_site(cohort, cell).items()]
    return [*subgroups(cohort, cell), *([Breakdown(SITE, sites)] if len(sites) > 1 else [])]
