"""Rao's score test of added terms, with the robust variance of Boos (1992).

Only the smaller model is fitted. The added terms are replaced by their residuals on its terms,
weighted by its information. Each patient's part in their score is a row of U, and with u the
total of those rows, uᵀ(UᵀU)⁻¹u is χ². With follow-up, the parts are those of Lin and Wei (1989).
Alone they find too much in small studies, so the ordinary score statistic is used if it is smaller.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from medbench.core.arrays import Floats, Ints
from medbench.core.hazards import RiskSets
from medbench.core.newton import Likelihood, LogOdds, Newton
from medbench.core.splines import Spline
from medbench.core.times import Times

_KNOT_QUANTILES = (0.1, 0.5, 0.9)
# A term is collinear if the others leave less than this share of its spread.
_COLLINEAR = 1e-6
# Too small to move an estimate, but it keeps one finite where a level holds only one class.
_RIDGE = 1e-8
# A fit with a smaller loss than this predicts every row.
_PERFECT_LOSS = 0.01


class ScoreTest(NamedTuple):
    statistic: float
    df: int

    @property
    def p(self) -> float:
        from scipy.special import chdtrc

        return float(chdtrc(self.df, self.statistic)) if self.df else np.nan


def with_spline(values: Floats) -> Floats:
    """Returns a column and, unless it has only two values, its three-knot spline term."""
    column = values[:, None]
    if len(distinct := np.unique(values)) < len(_KNOT_QUANTILES):
        return column
    # Where many values tie, as in a grade, so may the knots.
    if not np.diff(knots := np.quantile(values, _KNOT_QUANTILES)).all():
        knots = np.quantile(distinct, _KNOT_QUANTILES)
    return np.hstack([column, Spline(0, knots).terms(column)])


def independent_terms(terms: Floats, given: Floats | None = None) -> Floats:
    """Returns an orthonormal basis for what the terms add to a constant and the `given` terms."""
    terms = terms[:, np.ptp(terms, axis=0) > 0]
    terms = terms - terms.mean(axis=0)
    terms = terms / np.linalg.norm(terms, axis=0)
    if given is not None:
        known = independent_terms(given)
        terms = terms - known @ (known.T @ terms)
    basis, sizes, _ = np.linalg.svd(terms, full_matrices=False)
    return np.asarray(basis[:, sizes > _COLLINEAR])


def score_test(
    base: Floats, added: Floats, outcome: Ints | Times, patients: Ints | None = None
) -> ScoreTest:
    """Tests the `added` terms, given the `base` ones, for an outcome of 0 and 1 or follow-up.

    The statistic is NaN where the base terms already predict every row.
    """
    old, new = independent_terms(base).T, independent_terms(added, base).T
    at: Callable[[Floats], Likelihood]
    if isinstance(outcome, Times):
        at = RiskSets(outcome).at
    else:
        old = np.vstack([old, np.full(len(base), len(base) ** -0.5)])
        at = partial(LogOdds, outcome)
    fit = Newton(at, old).minimise(_RIDGE / len(base)).fit
    if fit.loss < _PERFECT_LOSS or not len(new):
        return ScoreTest(np.nan, len(new))
    information, n_old = fit.information(np.vstack([old, new])), len(old)
    slopes = np.linalg.lstsq(information[:n_old, :n_old], information[:n_old, n_old:])[0]
    new = new - slopes.T @ old
    parts = fit.score_residuals(new)
    if patients is not None:
        parts = np.array([np.bincount(patients, part) for part in parts])
    # uᵀ(UᵀU)⁻¹u is the squared length of a column of ones, projected on U.
    basis, sizes, _ = np.linalg.svd(parts.T, full_matrices=False)
    basis = basis[:, sizes > _COLLINEAR * sizes[0]]
    statistic = float((basis.sum(axis=0) ** 2).sum())
    if isinstance(outcome, Times):
        total = parts.sum(axis=1)
        statistic = min(statistic, float(total @ np.linalg.lstsq(fit.information(new), total)[0]))
    return ScoreTest(statistic, basis.shape[1])
