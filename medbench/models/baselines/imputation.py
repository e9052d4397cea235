"""Multiple imputation by chained equations, with predictive mean matching.

Each incomplete predictor in turn is regressed on the others and on the outcome, in the rows that
have it. The weights are drawn from their posterior, and a row without a value copies that of one
of the five rows whose fitted means are nearest to its own drawn mean (van Buuren 2018). The
columns of a category or a spline are copied together, by Little's (1988) Mahalanobis distance.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import scipy

from medbench.core.arrays import Bools, Floats, Ints
from medbench.core.equation import Pooling
from medbench.core.gaps import Gaps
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
    return np.asarray(hazards[np.searchsorted(endings, times.time, "right")])


def completions(
    X: Floats, gaps: Gaps, outcome: Floats, count: int, rng: np.random.Generator
) -> Iterator[Floats]:
    """`count` copies of X, each with other values where the user's were missing."""
    design = np.hstack([X, outcome])
    deviations = design.std(axis=0)
    design = (design - design.mean(axis=0)) / np.where(deviations > 0, deviations, 1)
    design = np.column_stack([design, np.ones(len(X))])
    predictors = [
        _Predictor(np.flatnonzero(gaps.owners == index), absent, design.shape[1], outcome.shape[1])
        for index, absent in enumerate(gaps.absent.T)
        if absent.any() and not absent.all()
    ]
    for predictor in predictors:
        predictor.copy(design, rng.choice(predictor.known, len(predictor.lacking)))
    for _ in range(count):
        gram = design.T @ design
        # A lone predictor has no others to settle with.
        for predictor in predictors * (_CYCLES if len(predictors) > 1 else 1):
            predictor.redraw(design, gram, rng)
        completed = X.copy()
        for predictor in predictors:
            predictor.copy(completed, predictor.donors)
        yield completed


class _Predictor:
    """One incomplete predictor. The design ends with the outcome's terms and a column of ones."""

    def __init__(self, columns: Ints, absent: Bools, width: int, n_outcome_terms: int) -> None:
        self.columns, self.others = columns, np.setdiff1d(np.arange(width), columns)
        self.lacking, self.known = np.flatnonzero(absent), np.flatnonzero(~absent)
        self._outcome = slice(-1 - n_outcome_terms, -1)

    def copy(self, matrix: Floats, donors: Ints) -> None:
        self.donors = donors
        matrix[self.lacking[:, None], self.columns] = matrix[donors[:, None], self.columns]

    def redraw(self, design: Floats, gram: Floats, rng: np.random.Generator) -> None:
        """Gives the rows without a value new donors, and keeps `gram` that of the design."""
        rows = design[self.lacking]
        fitted, drawn = self._weights(gram - rows.T @ rows, rng)
        self.copy(design, self.known[_matched((design @ fitted)[self.known], rows @ drawn, rng)])
        new = design[self.lacking]
        gram[self.columns] += new[:, self.columns].T @ new - rows[:, self.columns].T @ rows
        gram[:, self.columns] = gram[self.columns].T

    def _weights(self, gram: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """The least-squares weights and a posterior draw, in units of the residuals' spread."""
        own, others = self.columns, self.others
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
        spread = np.sqrt(freedom / rng.chisquare(freedom, explained.shape[1]))
        noise = rng.standard_normal(explained.shape) * spread
        weights = np.zeros((len(gram), 2 * explained.shape[1]))
        weights[others] = solve(L, np.hstack([explained, explained + noise]), lower=True, trans=1)[
            0
        ]
        return weights[:, : explained.shape[1]], weights[:, explained.shape[1] :]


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
