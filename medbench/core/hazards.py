"""The partial likelihood of Cox (1972), with Efron's ties, and the risks that follow from it.

Each event has a denominator d: the sum of exp(s) over those at risk. Of k events at one time, the
lth leaves out l/k of the tied patients' own. A patient with a competing event stays at risk with
the weight G(t−)/G(their time−), which is the form of Fine and Gray (1999).
"""

from functools import cached_property

import numpy as np

from medbench.core.arrays import Floats, posterior
from medbench.core.linalg import weighted_gram
from medbench.core.times import COMPETING, EVENT, Times

_TINY = 1e-300
# A row of values that is 1 for every patient.
_ONE = np.ones((1, 1))


class RiskSets:
    def __init__(self, times: Times) -> None:
        self.is_event = times.status == EVENT
        distinct, ranks = np.unique(times.time, return_inverse=True)
        n_ending = np.bincount(ranks[self.is_event], minlength=len(distinct))
        moments, n_tied = distinct[n_ending > 0], n_ending[n_ending > 0]
        # A patient is at risk at this many of the events' times. Those past the last are alike.
        self._reach = (n_ending > 0).cumsum()[ranks]
        self._moment = np.arange(len(moments)).repeat(n_tied)
        self._firsts = n_tied.cumsum() - n_tied
        places = np.arange(len(self._moment)) - self._firsts[self._moment]
        self._left_out = places / n_tied[self._moment]
        self._by_horizon = moments[self._moment] <= times.horizon
        self._n_moments, self._has_ties = len(moments), len(moments) < len(self._moment)
        # With ties, the events have bins of their own, after those of the other patients.
        self._bin = self._reach + self.is_event * (self._has_ties * (len(moments) + 1))
        self._staying: tuple[Floats, Floats] | None = None
        if (competing := times.status == COMPETING).any():
            chances = times.uncensored_until(times.time)
            self._staying = times.uncensored_until(moments), competing / np.maximum(chances, _TINY)

    def _by_reach(self, values: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """Weighted sums of each row of values by reach: of all patients, and of tied events."""
        side = self._n_moments + 1
        sums = np.empty((len(values), side * (1 + self._has_ties)))
        for row, x in zip(sums, values, strict=True):
            row[:] = np.bincount(self._bin, x * weights, len(row))
        if self._has_ties:
            sums[:, :side] += sums[:, side:]
        return sums[:, :side], sums[:, side:]

    def _by_moment(self, values: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """The same at each time of an event: over those at risk, and over its tied events."""
        sums, tied = self._by_reach(values, weights)
        np.cumsum(sums[:, ::-1], axis=1, out=sums[:, ::-1])
        if self._staying is not None:
            at_moment, of_patient = self._staying
            earlier = self._by_reach(values, weights * of_patient)[0][:, :-1]
            sums[:, 1:] += at_moment * earlier.cumsum(axis=1)
        return sums[:, 1:], tied[:, 1:]

    def at_risk(self, values: Floats, weights: Floats) -> Floats:
        """Weighted sums of each row of values over each event's risk set, as rows × events."""
        sums, tied = self._by_moment(values, weights)
        if not self._has_ties:
            return sums
        return np.asarray(sums[:, self._moment] - self._left_out * tied[:, self._moment])

    def products_of_means(self, values: Floats, weights: Floats, totals: Floats) -> Floats:
        """MMᵀ for M = at_risk(values, weights) / totals, with no array for each tied event."""
        sums, tied = self._by_moment(values, weights)
        if not self._has_ties:
            sums /= totals
            return np.asarray(sums @ sums.T)
        # The means at one time lie on a line, so a centre and a spread along it stand for them.
        first = totals[self._firsts]
        squares = np.square(first[self._moment] / totals)
        mass = np.add.reduceat(squares, self._firsts)
        centre = np.add.reduceat(squares * self._left_out, self._firsts) / mass
        spread = np.add.reduceat(
            squares * (self._left_out - centre[self._moment]) ** 2, self._firsts
        )
        sums = (sums - centre * tied) * (np.sqrt(mass) / first)
        tied = (tied * (np.sqrt(spread) / first)).compress(spread > 0, axis=1)
        return np.asarray(sums @ sums.T + tied @ tied.T)

    def while_at_risk(self, values: Floats) -> Floats:
        """The transpose of `at_risk`: for each patient, the sum of the events' values."""
        by_moment = np.add.reduceat(values, self._firsts) if self._has_ties else values
        by_bin = np.zeros((1 + self._has_ties, self._n_moments + 1))
        by_bin[:, 1:] = by_moment.cumsum()
        if self._has_ties:
            by_bin[1, 1:] -= np.add.reduceat(values * self._left_out, self._firsts)
        sums: Floats = by_bin.take(self._bin)
        if self._staying is not None:
            at_moment, of_patient = self._staying
            later = np.append((at_moment * by_moment)[::-1].cumsum()[::-1], 0.0)
            sums += of_patient * later[self._reach]
        return sums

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
        sums = sums - self._shift
        self._ratios = np.exp(sums)
        self._totals = np.maximum(sets.at_risk(_ONE, self._ratios)[0], _TINY)
        # The negative log partial likelihood.
        self.loss = float(np.log(self._totals).sum() - sums @ sets.is_event)

    @cached_property
    def expected(self) -> Floats:
        """Each patient's expected number of events."""
        return self._ratios * self.sets.while_at_risk(1 / self._totals)

    @cached_property
    def residuals(self) -> Floats:
        """The martingale residuals."""
        return np.asarray(self.sets.is_event - self.expected)

    def log_baseline(self) -> float:
        """The log cumulative hazard by the horizon of a patient whose sum is 0."""
        return float(np.log(max(self.sets.by_horizon(1 / self._totals), _TINY))) - self._shift

    def information(self, columns: Floats) -> Floats:
        """The Hessian of the loss in the weights of these columns, given as columns × patients."""
        squares = weighted_gram(columns, np.maximum(self.expected, 0))
        return squares - self.sets.products_of_means(columns, self._ratios, self._totals)

    def curvature_along(self, change: Floats) -> Floats:
        """The Hessian of the loss in the patients' sums, times a change of those sums."""
        means = self.sets.at_risk(change[None], self._ratios)[0] / self._totals
        return self.expected * change - self._ratios * self.sets.while_at_risk(means / self._totals)

    def score_residuals(self, columns: Floats) -> Floats:
        """Each patient's part in the score, for the sandwich variance of Lin and Wei (1989)."""
        sets, means = self.sets, self.sets.at_risk(columns, self._ratios) / self._totals
        parts = [
            x * self.residuals
            - sets.own_event(m)
            + self._ratios * sets.while_at_risk(m / self._totals)
            for x, m in zip(columns, means, strict=True)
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
