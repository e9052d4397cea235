"""The partial likelihood of Cox (1972), with Efron's ties, and the risks that follow from it.

Each event has a denominator d: the sum of exp(s) over those at risk. Of k events at one time, the
lth leaves out l/k of the tied patients' own. A patient with a competing event stays at risk with
the weight G(t−)/G(their time−), which is the form of Fine and Gray (1999).
"""

import numpy as np

from medbench.core.arrays import Floats, posterior
from medbench.core.times import COMPETING, EVENT, Times

_TINY = 1e-300


class RiskSets:
    def __init__(self, times: Times) -> None:
        self.is_event = times.status == EVENT
        moments, n_tied = np.unique(times.time[self.is_event], return_counts=True)
        # A patient is at risk at this many of the events' times. Those past the last are alike.
        self._reach = np.searchsorted(moments, times.time, "right")
        self._moment = np.arange(len(moments)).repeat(n_tied)
        firsts = (n_tied.cumsum() - n_tied)[self._moment]
        self._left_out = (np.arange(len(firsts)) - firsts) / n_tied[self._moment]
        self._by_horizon = moments[self._moment] <= times.horizon
        self._n_moments, self._has_ties = len(moments), bool((n_tied > 1).any())
        self._staying: tuple[Floats, Floats] | None = None
        if (competing := times.status == COMPETING).any():
            chances = times.uncensored_until(times.time)
            self._staying = times.uncensored_until(moments), competing / np.maximum(chances, _TINY)

    def _by_reach(self, values: Floats) -> Floats:
        sums = [np.bincount(self._reach, x, self._n_moments + 1) for x in values]
        return np.reshape(sums, (len(values), self._n_moments + 1))

    def at_risk(self, values: Floats) -> Floats:
        """Sums each row of values over each event's risk set, as rows × events."""
        sums = self._by_reach(values)[:, :0:-1].cumsum(axis=1)[:, ::-1]
        if self._staying is not None:
            at_moment, of_patient = self._staying
            sums += at_moment * self._by_reach(values * of_patient)[:, :-1].cumsum(axis=1)
        if not self._has_ties:
            return sums
        tied = self._by_reach(values * self.is_event)[:, 1:]
        return np.asarray(sums[:, self._moment] - self._left_out * tied[:, self._moment])

    def while_at_risk(self, values: Floats) -> Floats:
        """The transpose of `at_risk`: for each patient, the sum of the events' values."""
        by_moment = np.bincount(self._moment, values, self._n_moments)
        sums = np.append(0.0, by_moment.cumsum())[self._reach]
        if self._staying is not None:
            at_moment, of_patient = self._staying
            later = np.append((at_moment * by_moment)[::-1].cumsum()[::-1], 0.0)
            sums += of_patient * later[self._reach]
        left_out = np.bincount(self._moment + 1, values * self._left_out, self._n_moments + 1)
        return np.asarray(sums - self.is_event * left_out[self._reach])

    def at(self, sums: Floats) -> "Hazards":
        return Hazards(self, sums)

    def own_event(self, values: Floats) -> Floats:
        """For a patient with the event, the mean of the values of the events at that time."""
        totals, counts = (np.bincount(self._moment + 1, x) for x in (values, None))
        return np.asarray(self.is_event * (totals / np.maximum(counts, 1))[self._reach])

    def by_horizon(self, values: Floats) -> float:
        return float(values[self._by_horizon].sum())


class Hazards:
    """The partial likelihood at one value of each patient's sum s."""

    def __init__(self, sets: RiskSets, sums: Floats) -> None:
        self.sets, self._shift = sets, float(sums.max())
        self._ratios = np.exp(sums - self._shift)
        self._totals = np.maximum(sets.at_risk(self._ratios[None])[0], _TINY)
        # The negative log partial likelihood.
        self.loss = float(np.log(self._totals).sum() - (sums[sets.is_event] - self._shift).sum())
        # Each patient's expected number of events, and their martingale residual.
        self.expected = self._ratios * sets.while_at_risk(1 / self._totals)
        self.residuals = sets.is_event - self.expected

    def log_baseline(self) -> float:
        """The log cumulative hazard by the horizon of a patient whose sum is 0."""
        return float(np.log(max(self.sets.by_horizon(1 / self._totals), _TINY))) - self._shift

    def _means(self, columns: Floats) -> Floats:
        return np.asarray(self.sets.at_risk(columns * self._ratios) / self._totals)

    def information(self, columns: Floats) -> Floats:
        """The Hessian of the loss in the weights of these columns, given as columns × patients."""
        scaled, means = columns * np.sqrt(np.maximum(self.expected, 0)), self._means(columns)
        return np.asarray(scaled @ scaled.T - means @ means.T)

    def score_residuals(self, columns: Floats) -> Floats:
        """Each patient's part in the score, for the sandwich variance of Lin and Wei (1989)."""
        sets = self.sets
        parts = [
            x * self.residuals
            - sets.own_event(m)
            + self._ratios * sets.while_at_risk(m / self._totals)
            for x, m in zip(columns, self._means(columns), strict=True)
        ]
        return np.reshape(parts, columns.shape)


def risks_from(log_hazards: Floats) -> Floats:
    """The chances of no event and of the event, given the log cumulative hazards."""
    hazards = np.exp(log_hazards.clip(-600, 600))
    return posterior(np.column_stack([-hazards, np.log(-np.expm1(-hazards))]))


def log_hazards_of(risks: Floats) -> Floats:
    """The inverse of `risks_from`, from whichever chance is the more exact."""
    survival, risk = np.maximum(risks, 1e-12).T
    return np.asarray(
        np.log(np.where(risk < 0.5, -np.log1p(-np.minimum(risk, 0.5)), -np.log(survival)))
    )
