"""Follow-up times with their endings, and the estimates of Kaplan-Meier and Aalen-Johansen."""

from dataclasses import dataclass, replace

import numpy as np

from medbench.core.arrays import Bools, Floats, Ints

# How a patient's follow-up ended.
UNKNOWN, CENSORED, EVENT, COMPETING = -1, 0, 1, 2


@dataclass(frozen=True, eq=False)
class Times:
    time: Floats
    status: Ints
    horizon: float

    def take(self, rows: Ints | Bools | slice) -> "Times":
        return replace(self, time=self.time[rows], status=self.status[rows])

    def cut_at_horizon(self) -> "Times":
        """The same patients, had nobody been followed past the horizon."""
        is_later = (self.time > self.horizon) & (self.status != UNKNOWN)
        status = np.where(is_later, CENSORED, self.status)
        return replace(self, time=np.minimum(self.time, self.horizon), status=status)

    @property
    def has_event(self) -> Bools:
        """Who had the event by the horizon."""
        return np.asarray((self.status == EVENT) & (self.time <= self.horizon))

    @property
    def is_lost(self) -> Bools:
        """Who was censored before the horizon, and so has no known class."""
        return np.asarray((self.status == CENSORED) & (self.time < self.horizon))

    def _censoring_curve(self) -> tuple[Floats, Floats]:
        """The times of censoring, and the chance of staying uncensored past each."""
        ordered = np.sort(self.time[self.status != UNKNOWN])
        times, counts = np.unique(self.time[self.status == CENSORED], return_counts=True)
        # At a tie the events come first, so they are no longer at risk of censoring.
        later = len(ordered) - np.searchsorted(ordered, times, "right")
        return times, np.cumprod(later / (later + counts), dtype=np.float64)

    def uncensored_until(self, at: Floats) -> Floats:
        """G(t−), the Kaplan-Meier estimate of staying uncensored until just before each time."""
        times, curve = self._censoring_curve()
        return np.asarray(np.append(1.0, curve)[np.searchsorted(times, at)])

    def weights(self) -> Floats:
        """Inverse probabilities of censoring. A patient without a known class has 0."""
        chances = self.uncensored_until(np.minimum(self.time, self.horizon))
        counts = ~self.is_lost & (self.status != UNKNOWN)
        return np.divide(1, chances, out=np.zeros(len(chances)), where=counts)

    def median_follow_up(self) -> float:
        """The median by the reverse Kaplan-Meier method, or NaN if that is never reached."""
        times, curve = self._censoring_curve()
        return float(np.append(times, np.nan)[np.searchsorted(-curve, -0.5 - 1e-12)])

    def incidence(self, at: Floats) -> Floats:
        """The risk of the event by each time (Aalen-Johansen). Alone, it is 1 − Kaplan-Meier."""
        times = np.sort(self.time[self.status == EVENT])
        risks = np.cumsum(1 / self.uncensored_until(times)) / np.sum(self.status != UNKNOWN)
        return np.asarray(np.append(0.0, risks)[np.searchsorted(times, at, "right")])
