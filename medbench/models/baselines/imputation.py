"""Multiple imputation by chained equations, with predictive mean matching.

Each incomplete predictor in turn is regressed on the others and on the outcome, in the rows that
have it. The weights are drawn from their posterior, and a row without a value copies that of one
of the five rows whose fitted means are nearest to its own drawn mean (van Buuren 2018). The
columns of a category or a spline are copied together, by Little's (1988) Mahalanobis distance.

Under Cox's model, a value x has the likelihood exp(event·βx − E·exp(βx)), where E is the
cumulative hazard that the patient's other predictors give them. White and Royston (2009) put the
Nelson-Aalen hazard in E's place, which shrinks strong effects by a tenth or more. So E, from the
fit to the last completion, joins their terms, and donors are matched on it too.
"""

from collections.abc import Callable, Sequence

import numpy as np
import scipy

from medbench.core.arrays import Bools, Floats, Ints
from medbench.core.equation import Pooling
from medbench.core.gaps import Gaps
from medbench.core.hazards import Hazards, RiskSets
from medbench.core.linalg import add_to_diagonal
from medbench.core.samples import Samples
from medbench.core.times import COMPETING, EVENT, Times
from medbench.models.baselines.likelihood import Estimate

_DONORS, _CYCLES = 5, 5
# A weak prior on standardised columns, for the weights that the donors leave undetermined.
_RIDGE = 0.1
# A search in more dimensions is slow, and finds no near donor anyway.
_MAX_AXES = 4
# Of a standardised column's residuals, so that an exact fit still gives a finite distance.
_LEAST_VARIANCE = 1e-6
# The place in the design of the expected hazard's terms.
_N_EXPECTED = 2
_EXPECTED = slice(-1 - _N_EXPECTED, -1)
# In matching, one SD of the expected hazard counts as this many of the residuals.
_HAZARD_WEIGHT = 0.5


def outcome_terms(data: Samples, *, of_hazard: bool) -> Floats:
    """The outcome as imputation sees it: the classes, unless only the hazard is modelled.

    Follow-up enters as each kind of event and its cumulative hazard (White and Royston 2009).
    """
    terms = [] if of_hazard else [data.y == code for code in range(1, data.n_classes)]
    for kind in (EVENT, COMPETING):
        if data.times is not None and (ended := data.times.status == kind).any():
            terms += [ended, nelson_aalen(data.times, ended)]
    return np.column_stack(terms).astype(float)


def nelson_aalen(times: Times, ended: Bools) -> Floats:
    """The cumulative hazard of these endings, at each patient's own time."""
    endings = np.sort(times.time[ended])
    at_risk = len(times.time) - np.searchsorted(np.sort(times.time), endings)
    hazards = np.append(0.0, np.cumsum(1 / at_risk))
    return hazards[np.searchsorted(endings, times.time, "right")]


def pooled_fit(
    X: Floats,
    gaps: Gaps,
    data: Samples,
    fit: Callable[[Floats], Estimate],
    *,
    of_hazard: bool,
    count: int,
    seed: int,
) -> tuple[Estimate, Pooling]:
    """Fits `count` completions of X, and pools them."""
    outcome, rng = outcome_terms(data, of_hazard=of_hazard), np.random.default_rng(seed)
    chain, estimates = ChainedEquations(X, gaps, outcome, rng), []
    # A model of the hazard needs one more fit, which only gives the first expected hazards.
    for _ in range(count + of_hazard):
        estimates.append(fit(completed := chain.completed()))
        if of_hazard and data.times is not None:
            weights = estimates[-1].coefficients[0, :-1]
            chain.expect(RiskSets(data.times).at(completed @ weights), weights)
    return pooled(estimates[-count:])


class ChainedEquations:
    """The design holds X, the outcome's terms, any of the expected hazard, and a column of ones."""

    def __init__(self, X: Floats, gaps: Gaps, outcome: Floats, rng: np.random.Generator) -> None:
        self._X, self._rng = X, rng
        self._design = np.column_stack([_standardised(np.hstack([X, outcome])), np.ones(len(X))])
        self._cox: tuple[Bools, Floats, Floats] | None = None
        self._predictors = [
            _Predictor(np.flatnonzero(gaps.owners == index), absent, X.shape[1])
            for index, absent in enumerate(gaps.absent.T)
            if absent.any() and not absent.all()
        ]
        for predictor in self._predictors:
            predictor.copy(self._design, rng.choice(predictor.known, len(predictor.lacking)))

    def expect(self, hazards: Hazards, weights: Floats) -> None:
        """Takes note of a Cox fit to the last completion."""
        if self._cox is None:
            self._design = np.insert(self._design, [-1] * _N_EXPECTED, 0, axis=1)
        weights = weights * self._X.std(axis=0)
        sums = self._design[:, : len(weights)] @ weights
        baseline = np.log(np.maximum(hazards.expected, 1e-300)) - sums
        self._cox = hazards.sets.is_event, baseline, weights

    def completed(self) -> Floats:
        """The next copy of X, with other values where the user's were missing."""
        design, gram = self._design, self._design.T @ self._design

        def changed(columns: Ints | slice) -> None:
            gram[columns] = design[:, columns].T @ design
            gram[:, columns] = gram[columns].T

        # A lone predictor has no others to settle with.
        for predictor in self._predictors * (_CYCLES if len(self._predictors) > 1 else 1):
            likeness = design[:, :0]
            if self._cox is not None:
                design[:, _EXPECTED] = self._expected_without(predictor.columns, *self._cox)
                changed(_EXPECTED)
                likeness = _HAZARD_WEIGHT * design[:, _EXPECTED][:, :1]
            predictor.redraw(design, gram, likeness, self._rng)
            changed(predictor.columns)
        completed = self._X.copy()
        for predictor in self._predictors:
            predictor.copy(completed, predictor.donors)
        return completed

    def _expected_without(
        self, columns: Ints, is_event: Bools, baseline: Floats, weights: Floats
    ) -> Floats:
        """Terms of the cumulative hazard that each patient's other predictors give them."""
        weights = weights.copy()
        weights[columns] = 0
        logs = baseline + self._design[:, : len(weights)] @ weights
        # log(1 + hazard), since a few patients' hazards are many times the others'.
        hazards = np.logaddexp(0, logs)
        return _standardised(np.column_stack([hazards, is_event * hazards]))


def _standardised(X: Floats) -> Floats:
    deviations = X.std(axis=0)
    return np.asarray((X - X.mean(axis=0)) / np.where(deviations > 0, deviations, 1))


class _Predictor:
    """One incomplete predictor, with these of X's `width` columns."""

    def __init__(self, columns: Ints, absent: Bools, width: int) -> None:
        self.columns, self._outcome = columns, slice(width - len(columns), -1)
        self.lacking, self.known = np.flatnonzero(absent), np.flatnonzero(~absent)

    def copy(self, matrix: Floats, donors: Ints) -> None:
        self.donors = donors
        matrix[self.lacking[:, None], self.columns] = matrix[donors[:, None], self.columns]

    def redraw(
        self, design: Floats, gram: Floats, likeness: Floats, rng: np.random.Generator
    ) -> None:
        """Gives the rows without a value new donors, near in their mean and in any `likeness`."""
        rows = design[self.lacking]
        fitted, drawn = self._weights(gram - rows.T @ rows, rng)
        donors = np.hstack([design @ fitted, likeness])[self.known]
        targets = np.hstack([rows @ drawn, likeness[self.lacking]])
        self.copy(design, self.known[_matched(donors, targets, rng)])

    def _weights(self, gram: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """The least-squares weights and a posterior draw, in units of the residuals' spread."""
        own, others = self.columns, np.delete(np.arange(len(gram)), self.columns)
        L = np.linalg.cholesky(add_to_diagonal(gram[others[:, None], others], _RIDGE))
        solve = scipy.linalg.lapack.dtrtrs
        explained = solve(L, gram[others[:, None], own], lower=True)[0]
        freedom = max(len(self.known) - len(others), 1)
        residual = (gram[own[:, None], own] - explained.T @ explained) / freedom
        variances, axes = np.linalg.eigh(residual)
        explained = explained @ axes / np.sqrt(np.maximum(variances, _LEAST_VARIANCE))
        if len(own) > _MAX_AXES:
            # The outcome's directions come first, since losing them would shrink the effects.
            directions = np.vstack([explained[self._outcome], np.linalg.svd(explained[:-1])[2]])
            explained = explained @ np.linalg.qr(directions[:_MAX_AXES].T)[0]
        n_axes = explained.shape[1]
        spread = np.sqrt(freedom / rng.chisquare(freedom, n_axes))
        noise = rng.standard_normal(explained.shape) * spread
        weights = np.zeros((len(gram), 2 * n_axes))
        both = np.hstack([explained, explained + noise])
        weights[others] = solve(L, both, lower=True, trans=1)[0]
        return weights[:, :n_axes], weights[:, n_axes:]


def _matched(donors: Floats, targets: Floats, rng: np.random.Generator) -> Ints:
    """For each target, the position of one of its nearest donors."""
    keys = donors.sum(axis=1).round(9)
    order = np.argsort(keys, kind="stable")
    edges = np.flatnonzero(np.diff(keys[order], prepend=-np.inf, append=np.inf))
    tree = scipy.spatial.KDTree(donors[order[edges[:-1]]], balanced_tree=False)
    nearest = tree.query(targets, np.arange(min(_DONORS, tree.n)) + 1)[1]
    rank = rng.integers(min(_DONORS, len(donors)), size=(len(targets), 1))
    chosen = nearest[np.arange(len(targets)), (np.diff(edges)[nearest].cumsum(1) > rank).argmax(1)]
    # Donors with one mean are all as near. Random shares (the Bayesian bootstrap) keep the doubt
    # about their distribution, which no draw of the weights would show.
    shares = np.append(0.0, rng.standard_exponential(len(donors)).cumsum())
    point = rng.uniform(shares[edges[chosen]], shares[edges[chosen + 1]])
    return np.asarray(order[np.searchsorted(shares[1:-1], point, "right")])


def pooled(estimates: Sequence[Estimate]) -> tuple[Estimate, Pooling]:
    """Rubin's rules: the mean estimate, whose variance gains that between the imputations."""
    count, each = len(estimates), np.array([x.coefficients for x in estimates])
    between = np.cov(each.reshape(count, -1), rowvar=False) * (1 + 1 / count)
    covariance = np.mean([x.covariance for x in estimates], axis=0) + between
    notes = list(dict.fromkeys(note for x in estimates for note in x.notes))
    estimate = Estimate(each.mean(axis=0), covariance, estimates[0].is_robust, notes)
    return estimate, Pooling(count, between)
