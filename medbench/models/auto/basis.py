"""The columns of the additive part: a score and some waves for a number, a flag for a level."""

import numpy as np

from medbench.core.arrays import Floats
from medbench.core.samples import Samples
from medbench.models.auto.flags import GAP, choose_flags, joined, squared_lengths, times
from medbench.models.auto.knots import (
    COARSE,
    FINE,
    Interpolator,
    knot_ranks,
    knot_scores,
    place_knots,
)

# Beside a number's standard deviation of about 1, these set how large an effect is expected.
_LEVEL_HEIGHT, _GAP_HEIGHT = 0.85, 1.5
_MAX_WAVES = 6
# Numbers share this many waves, and past this many numbers there are none.
_ALL_WAVES, _MAX_CURVED = 400, 200
# Past this many rows, the columns are held in single precision.
_MANY_ROWS = 4_000


class Basis:
    """The additive part's columns. A number's are centred on the training rows, and 0 at a gap."""

    def __init__(self, data: Samples) -> None:
        self.numbers = np.flatnonzero(~data.columns.categorical)
        X = data.X.take(self.numbers, axis=1)
        curved = len(self.numbers) <= _MAX_CURVED
        quantiles = FINE if curved else COARSE
        repeats = 1 if data.groups is None else np.unique(data.groups, return_counts=True)[1].max()
        self.knots = place_knots(X, quantiles, int(repeats))
        at = Interpolator(X, self.knots)
        self.scores = at.centred(knot_scores(self.knots, quantiles))
        self.flags = flags = choose_flags(data)
        features, codes, shares = (x[: flags.n_common] for x in flags[:3])
        self.flag_heights = np.where(codes == GAP, _GAP_HEIGHT, _LEVEL_HEIGHT)
        dtype = np.float32 if len(X) > _MANY_ROWS else np.float64
        self.linear = joined(at(self.scores, dtype=dtype), flags.raised, self.flag_heights)
        self.linear_features = np.r_[self.numbers, features]
        self.means = np.r_[np.zeros(len(self.numbers)), shares * self.flag_heights]
        squares = at.products(self.scores, self.scores)
        self.linear_variances = np.r_[
            squares / len(X), shares * (1 - shares) * self.flag_heights**2
        ]
        # The linear columns that have no prior to speak of. A gap's flag always has one.
        self.is_free = data.columns.is_always[self.linear_features]
        self.is_free[len(self.numbers) :] &= codes != GAP

        # Those of `always` keep their waves among any number of genes.
        bent = np.flatnonzero(data.columns.is_always[self.numbers] | curved)
        count = min(_MAX_WAVES, _ALL_WAVES // max(len(bent), 1))
        owners, k = np.tile(bent, count), np.arange(1, count + 1).repeat(len(bent))
        ranks, scores = (
            np.tile(knot_ranks(self.knots[bent], quantiles), (count, 1)),
            self.scores[owners],
        )
        heights = at.centred(np.cos(np.pi * k[:, None] * ranks) / k[:, None], owners)
        slopes = at.products(heights, scores, owners) / np.maximum(squares[owners], 1e-12)
        heights -= slopes[:, None] * scores
        variances = at.products(heights, heights, owners) / len(X)
        distinct = 1 + np.count_nonzero(np.diff(self.knots[owners]), axis=1)
        kept = (variances > 1e-8) & (k <= distinct)
        self._wave_heights, self._wave_numbers = heights[kept], owners[kept]
        self.waves = at(self._wave_heights, self._wave_numbers, dtype)
        self.wave_features, self.wave_variances = self.numbers[owners[kept]], variances[kept]

    def rarity(self) -> Floats:
        """Each row's rarity: 1 plus its squared distance from the mean, in standard units."""
        precisions = 1 / (self.linear_variances + 1e-12)
        pull = precisions * self.means
        distances = squared_lengths(self.linear, np.sqrt(precisions)) - 2 * times(self.linear, pull)
        rarity: Floats = 1 + np.maximum(distances + pull @ self.means, 0)
        return rarity

    def tables(self, linear: Floats, waves: Floats) -> tuple[Floats, Floats]:
        """Converts each class's weights to heights at the knots and effects of the flags."""
        count = len(self.numbers)
        curves = linear[:, :count, None] * self.scores
        for curve, weights in zip(curves, waves, strict=True):
            np.add.at(curve, self._wave_numbers, weights[:, None] * self._wave_heights)
        return curves, linear[:, count:] * self.flag_heights
