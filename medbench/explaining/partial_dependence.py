"""Curves for a model that has none of its own: its partial dependence (Friedman 2001)."""

import numpy as np

from medbench.core.arrays import Floats
from medbench.explaining.background import background
from medbench.explaining.contributions import Scorer
from medbench.explaining.feature_curves import Curve
from medbench.explaining.predictors import Predictor

_MAX_PREDICTORS = 200
# Made-up patients: for all the predictors together, and the fewest and most for each.
_BUDGET, _FEWEST, _MOST = 4_000, 50, 400
# A number is tried at the middle of each of these shares of its values.
_SHARES = np.array([1, 3, 4, 4, 4, 3, 1]) / 20
# The standard errors by which a curve must differ from a simpler one.
_CLEAR = 3


def partial_dependence(scorer: Scorer) -> list[Curve]:
    """The mean score of made-up patients who all hold each of a predictor's values in turn."""
    saved, count = scorer.saved, len(scorer.features)
    if saved.training.is_blank or saved.columns.image_shape or not 0 < count <= _MAX_PREDICTORS:
        return []
    rows, curves = background(saved, int(np.clip(_BUDGET // count, _FEWEST, _MOST))), []
    others = scorer.head.apply(rows)
    for at, source in enumerate(scorer.features.tolist()):
        predictor, x = Predictor(saved, source), rows[:, source]
        known = np.argsort(x)[: np.count_nonzero(~np.isnan(x))]
        if predictor.common is None and len(known):
            middles = len(known) * (_SHARES.cumsum() - _SHARES / 2)
            known = known[middles.astype(int)].repeat(np.rint(20 * _SHARES).astype(int))
        values, first, counts = np.unique(x[known], return_index=True, return_counts=True)
        if len(values) < 2:
            continue
        mixed = (np.where(scorer.owners == at, others[row], others) for row in known[first])
        heights = _simplest(np.array([*map(scorer, mixed)]), is_ordered=not predictor.is_category)
        heights -= np.average(heights, axis=0, weights=counts)
        size = float(np.sqrt(np.average(heights**2, axis=0, weights=counts).mean()))
        curves.append(Curve(predictor, predictor.column, values, heights, size))
    return curves


def _simplest(scores: Floats, *, is_ordered: bool) -> Floats:
    """The mean of values × patients × targets, flat or straight if chance explains the rest."""
    scores = scores - scores.mean(axis=0)
    place = np.linspace(-1, 1, len(scores))[:, None, None]
    straight = place * (place * scores).sum(axis=0) / np.square(place).sum()
    for simpler in (0 * scores, straight) if is_ordered else (0 * scores,):
        rest = scores - simpler
        errors = rest.std(axis=1) / np.sqrt(scores.shape[1])
        if (np.abs(rest.mean(axis=1)) <= _CLEAR * errors + 1e-12).all():
            return np.asarray(simpler.mean(axis=1))
    return np.asarray(scores.mean(axis=1))
