"""The columns of the additive part: a score and some waves for a number, a flag for a level."""

import numpy as np

from medbench.core.arrays import CACHED_CELLS, Floats, Ints, row_blocks
from medbench.core.samples import Samples
from medbench.models.auto.knots import (
    COARSE,
    FINE,
    Interpolator,
    knot_ranks,
    knot_scores,
    place_knots,
)

# The code of the flag that marks a gap.
GAP = -1
_MAX_LEVELS = 48
_MIN_GAPS = 3
# Beside a number's standard deviation of about 1, these set how large an effect is expected.
_LEVEL_HEIGHT, _GAP_HEIGHT = 0.85, 1.5
_MAX_WAVES = 6
# Numbers share this many waves, and past this many numbers there are none.
_ALL_WAVES, _MAX_CURVED = 400, 200


def flag_values(X: Floats, features: Ints, codes: Ints) -> Floats:
    """Indicators as rows × flags: 1 where the flag's feature holds its code, and else 0."""
    values = X[:, features]
    return np.where(codes == GAP, np.isnan(values), values == codes).astype(np.float64)


def _choose_flags(data: Samples) -> tuple[Ints, Ints]:
    gaps = np.isnan(data.X).sum(axis=0)
    pairs = [(int(x), GAP) for x in np.flatnonzero((gaps >= _MIN_GAPS) & (gaps < len(data)))]
    for feature in data.columns.levels:
        column = data.X[:, feature]
        counts = np.bincount(column[~np.isnan(column)].astype(np.intp))
        # Levels that tie at the limit all go, so that their names decide nothing.
        least = np.sort(counts)[-_MAX_LEVELS - 1] if len(counts) > _MAX_LEVELS else 0
        kept = (counts > max(least, 1)) & (counts < len(data))
        pairs += [(feature, int(code)) for code in np.flatnonzero(kept)]
    features, codes = np.array(sorted(pairs), dtype=np.intp).reshape(-1, 2).T
    return features.copy(), codes.copy()


def _centred(at: Interpolator, heights: Floats) -> tuple[Floats, Floats]:
    """The heights at the knots, moved so that the rows' values average 0, and those values."""
    values = at(heights)
    means = values.sum(axis=0) / np.maximum(len(values) - at.gaps.sum(axis=0), 1)
    values -= means
    values[at.gaps] = 0
    return heights - means[:, None], values


class Basis:
    """The additive part's columns, centred on the training rows. A number's are 0 at a gap."""

    def __init__(self, data: Samples) -> None:
        self.numbers = np.flatnonzero(~data.columns.categorical)
        X = data.X.take(self.numbers, axis=1)
        curved = len(self.numbers) <= _MAX_CURVED
        quantiles = FINE if curved else COARSE
        repeats = 1 if data.groups is None else np.unique(data.groups, return_counts=True)[1].max()
        self.knots = place_knots(X, quantiles, int(repeats))
        at = Interpolator(X, self.knots)
        self.scores, scores = _centred(at, knot_scores(self.knots, quantiles))
        self.flag_features, self.flag_codes = _choose_flags(data)
        self.flag_heights = np.where(self.flag_codes == GAP, _GAP_HEIGHT, _LEVEL_HEIGHT)
        self.linear = np.empty((len(X), len(self.numbers) + len(self.flag_codes)))
        self.linear[:, : len(self.numbers)] = scores
        flags = self.linear[:, len(self.numbers) :]
        for rows in row_blocks(len(X), flags.shape[1], CACHED_CELLS):
            flags[rows] = flag_values(data.X[rows], self.flag_features, self.flag_codes)
        self.flag_shares = flags.mean(axis=0)
        flags -= self.flag_shares
        flags *= self.flag_heights
        self.linear_features = np.r_[self.numbers, self.flag_features]
        # The linear columns that have no prior to speak of. A gap's flag always has one.
        self.is_free = data.columns.is_always[self.linear_features]
        self.is_free[len(self.numbers) :] &= self.flag_codes != GAP

        waves: list[Floats] = [np.empty((len(X), 0))]
        heights: list[Floats] = [np.empty((0, len(quantiles)))]
        owners = [np.empty(0, dtype=np.intp)]
        # Those of `always` keep their waves among any number of genes.
        bent = np.flatnonzero(data.columns.is_always[self.numbers] | curved)
        if len(bent):
            if not curved:
                at, scores = Interpolator(X[:, bent], self.knots[bent]), scores[:, bent]
            ranks = knot_ranks(self.knots[bent], quantiles)
            squares = np.maximum(np.square(scores).sum(axis=0), 1e-12)
            distinct = 1 + np.count_nonzero(np.diff(self.knots[bent]), axis=1)
            for k in range(1, min(_MAX_WAVES, _ALL_WAVES // len(bent)) + 1):
                height, wave = _centred(at, np.cos(np.pi * k * ranks) / k)
                slope = (wave * scores).sum(axis=0) / squares
                wave -= slope * scores
                kept = np.flatnonzero((wave.var(axis=0) > 1e-8) & (k <= distinct))
                waves.append(wave[:, kept])
                heights.append((height - slope[:, None] * self.scores[bent])[kept])
                owners.append(bent[kept])
        self.waves = np.hstack(waves)
        self._wave_heights, self._wave_numbers = np.vstack(heights), np.concatenate(owners)
        self.wave_features = self.numbers[self._wave_numbers]
        squares = np.concatenate([np.einsum("ij,ij->j", x, x) for x in (self.linear, self.waves)])
        # Of the linear columns, and then of the waves.
        self.variances = squares / len(X)

    def rarity(self) -> Floats:
        """Each row's rarity: 1 plus its squared distance from the mean, in standard units."""
        precisions = 1 / (self.variances[: self.linear.shape[1]] + 1e-12)
        distances: Floats = np.einsum("ij,ij,j->i", self.linear, self.linear, precisions)
        return 1 + distances

    def tables(self, linear: Floats, waves: Floats) -> tuple[Floats, Floats]:
        """Converts each class's weights to heights at the knots and effects of the flags."""
        count = len(self.numbers)
        curves = linear[:, :count, None] * self.scores
        for curve, weights in zip(curves, waves, strict=True):
            np.add.at(curve, self._wave_numbers, weights[:, None] * self._wave_heights)
        return curves, linear[:, count:] * self.flag_heights
