"""The outcome of a case-control sample, whose share of positives was the investigator's choice."""

from dataclasses import dataclass, replace

import numpy as np

from medbench.core.arrays import Floats, Ints
from medbench.core.outcome import Outcome
from medbench.core.samples import Samples
from medbench.core.truth import Truth


@dataclass(frozen=True, eq=False, kw_only=True)
class CaseControl(Outcome, tag="case_control"):
    """Measures weigh the classes to the population. Fits do not, as weights would waste cases."""

    # Each row's population's share of positives, or NaN for a test file that is taken as it is.
    prevalence: Floats

    @classmethod
    def of(cls, outcome: Outcome, prevalence: Floats) -> "CaseControl":
        return cls(
            classes=outcome.classes, positive=outcome.positive, y=outcome.y, prevalence=prevalence
        )

    def weights(self) -> Floats:
        weights, is_case = np.ones(len(self.y)), self.y == self.positive
        for wanted in np.unique(self.prevalence[~np.isnan(self.prevalence)]):
            rows = self.known & (self.prevalence == wanted)
            if rows.any() and 0 < (share := is_case[rows].mean()) < 1:
                weights[rows] = np.where(is_case[rows], wanted / share, (1 - wanted) / (1 - share))
        return weights

    def truth(self, rows: Ints) -> Truth:
        is_sampled = not np.isnan(self.prevalence[rows]).all()
        return replace(super().truth(rows), is_case_control=is_sampled)

    def for_fitting(self, data: Samples) -> Samples:
        return replace(data, y=self.y)

    def for_deciding(self, data: Samples) -> Truth:
        return self.truth(np.arange(len(data)))
