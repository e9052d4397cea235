"""Fits the additive part, and then interactions among the features that matter."""

from copy import copy
from typing import NamedTuple, Self

import numpy as np

from medbench.core.arrays import Floats, Ints
from medbench.core.samples import Samples
from medbench.models.auto.basis import Basis
from medbench.models.auto.bumps import Bumps
from medbench.models.auto.flags import dense
from medbench.models.auto.likelihoods import EventTimes, OneClass
from medbench.models.auto.prior import Belief, Prior
from medbench.models.auto.products import Products, fit_products
from medbench.models.auto.regression import Posterior, Regression
from medbench.models.auto.tails import Tails
from medbench.models.effective_weights import effective_weights
from medbench.models.linear import VAGUE

_LINEAR = Belief(variance=0.7, strength=0.7, spread=1.4)
_WAVES = Belief(variance=0.02, strength=1.0, spread=2.0)
_BUMPS = Belief(variance=0.1, strength=1.0)
# The additive part alone needs only a rough fit, since the fit with bumps goes on from it.
_MIN_STEPS, _ROUGH_STEPS, _MAX_STEPS = 2, 4, 15
# The mean squared length of a point, for the first bumps and for each that may replace them.
_FIRST_LENGTH, _LATER_LENGTHS = 0.5, (2.0, 4.0)
_FEW_FEATURES = 12


class ClassFit:
    """One class against the rest: a regression, and the priors of its blocks."""

    def __init__(self, basis: Basis, regression: Regression) -> None:
        self.basis, self.regression = basis, regression
        self._shrunk = np.flatnonzero(~basis.is_free) if basis.is_free.any() else slice(None)
        linear, features = basis.linear_variances[self._shrunk], basis.linear_features[self._shrunk]
        self.priors = [
            Prior(linear, self._scaled(_LINEAR), features),
            Prior(basis.wave_variances, self._scaled(_WAVES), basis.wave_features),
        ]
        self.regression.set_blocks([basis.linear, basis.waves], np.zeros(len(self._variances())))
        # Factors are judged against the block's variance, so that is found first.
        self._step(by_feature=False)
        self._step(by_feature=False)
        # The tails take what the other columns leave, and then stay as they are.
        self.tails = Tails(basis.flags)
        self._converge(0.5, _ROUGH_STEPS, with_tails=len(self.tails.effects) > 0)

    def with_bumps(self, bumps: Bumps) -> Self:
        """A new fit, with these in place of any earlier bumps."""
        fit = copy(self)
        fit.regression = copy(self.regression)
        fit.priors = [*map(copy, self.priors[:2]), Prior(bumps.variances, self._scaled(_BUMPS))]
        start = np.concatenate([*self.coefficients()[:2], np.zeros(bumps.design.shape[1])])
        fit.regression.set_blocks([self.basis.linear, self.basis.waves, bumps.design], start)
        fit._converge(0.1, _MAX_STEPS)
        return fit

    def coefficients(self) -> list[Floats]:
        """The coefficients of the linear columns, the waves and any bumps."""
        return self.regression.split(self.regression.beta)

    def intercept(self) -> float:
        return self.regression.intercept_for_new_rows(self._determined)

    def additive_share(self) -> list[Floats]:
        """The weights with which the linear columns and the waves best imitate the bumps."""
        return np.split(self.regression.additive_share(), [self.basis.linear.shape[1]])

    def _scaled(self, belief: Belief) -> Belief:
        return belief._replace(variance=belief.variance * self.regression.likelihood.scale)

    def _variances(self) -> Floats:
        linear = np.full(len(self.basis.is_free), VAGUE)
        linear[self._shrunk] = self.priors[0].variances
        return np.concatenate([linear, *(prior.variances for prior in self.priors[1:])])

    def _converge(self, tolerance: float, most_steps: int, *, with_tails: bool = False) -> None:
        """Steps until the log posterior gains less than this, or a little more on many rows."""
        tolerance *= 1 + self.regression.n_rows / 1_000
        for count in range(1, most_steps + 1):
            gain = 0.0
            if with_tails:
                change, gain = self.tails.step(self.regression.likelihood, self.regression.logits)
                self.regression.shift(change)
            if gain + self._step(by_feature=True) < tolerance and count >= _MIN_STEPS:
                break

    def _step(self, *, by_feature: bool) -> float:
        """Takes one Newton step. Tall data make it dear, and an update of the priors cheap."""
        regression = self.regression
        regression.linearise()
        if regression.n_rows > len(regression.beta):
            for _ in range(2):
                self._update(regression.posterior(self._variances()), by_feature)
        variances = self._variances()
        posterior = regression.posterior(variances)
        self._update(posterior, by_feature)
        self._determined = float(posterior.determined.sum())
        return regression.step(posterior.mean, variances)

    def _update(self, posterior: Posterior, by_feature: bool) -> None:
        means, determined = map(self.regression.split, posterior)
        means[0], determined[0] = means[0][self._shrunk], determined[0][self._shrunk]
        for prior, *part in zip(self.priors, means, determined, strict=True):
            prior.update(Posterior(*part), by_feature=by_feature)


class Trained(NamedTuple):
    basis: Basis
    bumps: Bumps
    # One for each class, or for the second of two.
    fits: list[ClassFit]
    products: Products | None = None


def train(data: Samples, rng: np.random.Generator) -> Trained:
    basis, n_features = Basis(data), data.X.shape[1]
    # Only groups need the columns.
    columns = np.empty(0) if data.groups is None else dense(basis.linear)
    weights = effective_weights(data, columns, basis.means.astype(columns.dtype))
    del columns
    codes = [1] if data.n_classes == 2 else range(data.n_classes)
    patients = _one_row_each(len(data), data.groups, rng)
    rows, times = (basis.rarity(), rng.random(len(data))), data.times
    likelihoods = [
        OneClass((data.y == x) * 1.0, weights) if times is None else EventTimes(times, weights)
        for x in codes
    ]
    fits = [ClassFit(basis, Regression(x, *rows)) for x in likelihoods]

    def with_bumps(fits: list[ClassFit], relevance: Floats, length: float) -> Trained:
        scales = relevance[basis.linear_features]
        scales *= np.sqrt(length / (scales**2 @ basis.linear_variances + 1e-9))
        bumps = Bumps(basis.linear, scales, patients)
        return Trained(basis, bumps, [fit.with_bumps(bumps) for fit in fits])

    # The importances came from these same labels, so they are trusted only a little.
    importance = _importance(fits, n_features)
    best = with_bumps(fits, (_relative(importance) + 0.05) ** 0.2, _FIRST_LENGTH)
    gain = _log_evidence(best.fits) - _log_evidence(fits)
    # A relevance for each feature is fitted, so new bumps must gain that much to be believed.
    # On many rows they must also gain enough to be worth their time.
    price = max(n_features, 0.005 * len(data) * len(fits))
    # Broad bumps can miss a fine pattern altogether. Among few features it is cheap to look.
    is_promising = gain > price or n_features <= _FEW_FEATURES
    for length in _LATER_LENGTHS if is_promising else ():
        # A feature that acts only together with another shows in the bumps' slopes.
        slopes = sum(best.bumps.squared_slopes(fit.coefficients()[2]) for fit in best.fits)
        joint = slopes * basis.linear_variances
        importance = _importance(best.fits, n_features)
        importance += np.bincount(basis.linear_features, joint, n_features)
        sharper = with_bumps(best.fits, (_relative(importance) + 0.002) ** 0.5, length)
        if _log_evidence(sharper.fits) - _log_evidence(best.fits) < price:
            break
        best = sharper
    regressions = [fit.regression for fit in best.fits]
    return best._replace(products=fit_products(basis, best.bumps.scales, regressions, patients))


def _importance(fits: list[ClassFit], n_features: int) -> Floats:
    """Approximates the variance of each feature's additive log-odds."""
    basis = fits[0].basis
    squares = np.square([np.concatenate(fit.coefficients()[:2]) for fit in fits]).sum(axis=0)
    features = np.r_[basis.linear_features, basis.wave_features]
    squares *= np.r_[basis.linear_variances, basis.wave_variances]
    return np.bincount(features, squares, n_features).astype(np.float64)


def _relative(importance: Floats) -> Floats:
    return importance / (float(importance.mean()) + 1e-12)


def _log_evidence(fits: list[ClassFit]) -> float:
    return sum(fit.regression.log_evidence for fit in fits)


def _one_row_each(n_rows: int, groups: Ints | None, rng: np.random.Generator) -> Ints:
    """A random row of each patient, in random order."""
    rows = rng.permutation(n_rows)
    return rows if groups is None else rows[np.sort(np.unique(groups[rows], return_index=True)[1])]
