"""A logistic model with a curve for each feature, and a kernel for what the curves leave.

For each class, against the rest:

    log-odds(x) = intercept + Σ curve_j(x_j) + Σ effect_f·(flag_f(x) − share_f) + bumps(x) + zᵀWz
    bumps(x) = Σ amplitude_c·exp(−‖point(x) − centre_c‖²)
    point(x) = [position_j(x_j) for each number j, then flag_scale_f·flag_f(x) for each flag f]
    z = some of point(x), less their means

A curve or a position is straight between its knots, flat beyond them, and 0 at a gap. A flag is
1 where its feature holds its code, which is −1 for a gap. The flags of uncommon levels come last,
and have no coordinate in a point. A class's probability is the logistic function of its log-odds,
divided by the sum of those over the classes.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from medbench.core.arrays import Floats, Ints, posterior, row_blocks
from medbench.core.classifier import ProbabilisticClassifier
from medbench.core.hazards import risks_from
from medbench.core.method import Needs
from medbench.core.options import Options
from medbench.core.samples import Samples
from medbench.core.state import fitted
from medbench.models.auto.bumps import bump_values
from medbench.models.auto.flags import joined, raised_flags
from medbench.models.auto.knots import Interpolator
from medbench.models.auto.products import Products
from medbench.models.auto.two_stages import train


@dataclass(kw_only=True, eq=False)
class Auto(ProbabilisticClassifier, tag="auto"):
    """Additive regression with a kernel term: the recommended model, with no options.

    Each feature gets a smooth curve, and a kernel takes up interactions. The marginal likelihood
    of the training rows sets every penalty, so nothing is tuned on inner folds. With follow-up,
    it fits the partial likelihood, in which an event past the horizon counts half.
    """

    needs = Needs(missing=True, categories=True, weights=True, times=True)
    adaptation = "an event past the horizon counted half"

    intercept_: Annotated[Floats, "classes"] = fitted()
    numbers_: Annotated[Ints, "numbers"] = fitted()
    knots_: Annotated[Floats, "numbers × knots"] = fitted()
    curves_: Annotated[Floats, "classes × numbers × knots"] = fitted()
    flag_features_: Annotated[Ints, "flags"] = fitted()
    flag_codes_: Annotated[Ints, "flags"] = fitted()
    flag_shares_: Annotated[Floats, "flags"] = fitted()
    flag_effects_: Annotated[Floats, "classes × flags"] = fitted()
    positions_: Annotated[Floats, "numbers × knots"] = fitted()
    flag_scales_: Annotated[Floats, "flags"] = fitted()
    centres_: Annotated[Floats, "centres × coordinates"] = fitted()
    amplitudes_: Annotated[Floats, "classes × centres"] = fitted()
    products_: Products | None = fitted(default=None)
    # For explanation alone: the part of the bumps that is additive.
    bump_curves_: Annotated[Floats, "classes × numbers × knots"] = fitted()
    bump_effects_: Annotated[Floats, "classes × flags"] = fitted()
    is_hazard_: bool = fitted(default=False)

    @property
    def models_hazard(self) -> bool:
        return self.is_hazard_

    def _fit(self, data: Samples) -> None:
        self.is_hazard_ = data.times is not None
        basis, bumps, fits, products = train(data, np.random.default_rng(self.seed))

        def by_class(values: Sequence[Floats]) -> Floats:
            return np.array(values if len(values) > 1 else [-values[0], values[0]])

        linear, waves, kernel = map(by_class, zip(*(x.coefficients() for x in fits), strict=True))
        intercepts = by_class([np.array(fit.intercept()) for fit in fits])
        self.numbers_, self.knots_ = basis.numbers, basis.knots
        self.flag_features_, self.flag_codes_, self.flag_shares_ = basis.flags[:3]
        tails, count = by_class([fit.tails.effects for fit in fits]), len(basis.numbers)
        self.curves_, effects = basis.tables(linear, waves)
        self.flag_effects_ = np.hstack([effects, tails])
        # In training the flags were not centred.
        self.intercept_ = intercepts + self.flag_effects_ @ self.flag_shares_
        shares = map(by_class, zip(*(fit.additive_share() for fit in fits), strict=True))
        self.bump_curves_, effects = basis.tables(*shares)
        self.bump_effects_ = np.hstack([effects, np.zeros_like(tails)])
        self.positions_ = basis.scores * bumps.scales[:count, None]
        self.flag_scales_ = np.r_[
            basis.flag_heights * bumps.scales[count:], np.zeros(tails.shape[1])
        ]
        self.centres_ = bumps.centres
        self.amplitudes_ = kernel @ bumps.mix.T
        self.products_ = products and replace(products, weights=by_class(list(products.weights)))

    def contributions(self, X: Floats) -> tuple[Floats, Floats]:
        """The additive part (rows × classes × features), and the remainder (rows × classes).

        With `intercept_` they sum to each class's log-odds against the rest. A feature's part
        depends on its own value alone and averages 0 over the training rows. It includes what the
        bumps add for that feature alone, so the remainder holds interactions and a constant.
        """
        at, raised = self._locate(X)
        additive = np.zeros((len(X), len(self.intercept_), X.shape[1]))
        features, owners = np.unique(self.flag_features_, return_inverse=True)
        for code, effects in enumerate(self.flag_effects_ + self.bump_effects_):
            additive[:, code, self.numbers_] = at(self.curves_[code] + self.bump_curves_[code])
            means = np.bincount(owners, effects * self.flag_shares_)
            additive[:, code, features] += np.append(effects, 0).take(raised) - means
        return additive, self._log_odds(at, raised) - self.intercept_ - additive.sum(axis=2)

    def calculator_tables(self) -> Options:
        return {
            "intercept": self.intercept_,
            "numbers": self.numbers_,
            "knots": self.knots_,
            "curves": self.curves_,
            "bumpCurves": self.bump_curves_,
            "positions": self.positions_,
            "flagColumns": self.flag_features_,
            "flagCodes": self.flag_codes_,
            "flagShares": self.flag_shares_,
            "flagEffects": self.flag_effects_,
            "bumpEffects": self.bump_effects_,
            "flagScales": self.flag_scales_,
            "centres": self.centres_,
            "amplitudes": self.amplitudes_,
            "products": self.products_ and vars(self.products_),
        }

    def _scores(self, X: Floats) -> Floats:
        blocks = row_blocks(len(X), len(self.centres_) + X.shape[1], 500_000)
        log_odds = [self._log_odds(*self._locate(X[rows])) for rows in blocks]
        sums = np.vstack([self.intercept_, *log_odds])[1:]
        return risks_from(sums[:, 1]) if self.is_hazard_ else posterior(-np.logaddexp(0, -sums))

    def _locate(self, X: Floats) -> tuple[Interpolator, Ints]:
        at = Interpolator(X.take(self.numbers_, axis=1), self.knots_)
        return at, raised_flags(X, self.flag_features_, self.flag_codes_)

    def _log_odds(self, at: Interpolator, raised: Ints) -> Floats:
        width = self.centres_.shape[1]
        points = joined(
            at(self.positions_), raised, self.flag_scales_[: width - len(self.numbers_)]
        )
        log_odds = bump_values(points, np.ones(width), self.centres_) @ self.amplitudes_.T
        log_odds += self.intercept_ - self.flag_effects_ @ self.flag_shares_
        if self.products_:
            log_odds += self.products_.log_odds(points)
        for total, curves, effects in zip(
            log_odds.T, self.curves_, self.flag_effects_, strict=True
        ):
            total += at(curves).sum(axis=1) + np.append(effects, 0).take(raised).sum(axis=1)
        return log_odds
