"""The outcome "an event by the horizon": two classes, with weights that allow for censoring."""

from dataclasses import dataclass, replace

import numpy as np

from medbench.core.arrays import Floats, Ints
from medbench.core.outcome import Outcome
from medbench.core.samples import Samples
from medbench.core.times import COMPETING, UNKNOWN, Times
from medbench.core.truth import Truth


@dataclass(frozen=True, eq=False, kw_only=True)
class FollowUp(Outcome, tag="follow_up"):
    """A patient who was censored before the horizon is tested, as a negative of weight 0."""

    time: Floats
    status: Ints
    horizon: float
    # The horizon in words, such as "by 1,826 days".
    by_when: str

    @property
    def times(self) -> Times:
        return Times(self.time, np.where(self.known, self.status, UNKNOWN), self.horizon)

    @property
    def has_competing(self) -> bool:
        return bool((self.status == COMPETING).any())

    def weights(self) -> Floats:
        return self.times.weights()

    @property
    def strata(self) -> Ints:
        return np.where(self.times.is_lost, len(self.classes), self.y)

    def truth(self, rows: Ints) -> Truth:
        return replace(super().truth(rows), times=self.times.take(rows))

    def for_fitting(self, data: Samples) -> Samples:
        return replace(super().for_fitting(data), times=self.times)
