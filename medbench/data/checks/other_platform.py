"""New arrays from another platform, for a model that takes any overall scale of array."""

import numpy as np

from medbench.core.arrays import Floats, Ints
from medbench.core.findings import Finding
from medbench.data.training_summary import TrainingSummary
from medbench.stats.ranks import midranks

_MIN_GENES, _MIN_ROWS = 20, 10
_QUARTILES = (0.25, 0.5, 0.75)
# On one platform, the genes' usual levels come in nearly the same order in any two cohorts.
_LEAST_CORRELATION = 0.5


def other_platform(X: Floats, training: TrainingSummary, columns: Ints) -> list[Finding]:
    """A caveat if the genes' medians are not in training's order, which no rank can mend."""
    before = np.array([training.quantile(x)[columns] for x in _QUARTILES])
    judged = (before[2] > before[0]) & ~np.isnan(X).all(axis=0)
    if judged.sum() < _MIN_GENES:
        return []
    before = before[:, judged]
    now: Floats = np.nanquantile(X[:, judged], np.array(_QUARTILES), axis=0)
    if not (_has_levels(before) or (len(X) >= _MIN_ROWS and _has_levels(now))):
        return []
    ranks = midranks(np.array([before[1], now[1]]))
    if not ranks.std(axis=1).all() or np.min(np.corrcoef(ranks)) >= _LEAST_CORRELATION:
        return []
    caveat = (
        "The columns that were high in training are not those that are high here, as if these rows"
        " came from another platform. Their risks and classes may then be far off: fit the model"
        " with `align: true`."
    )
    return [Finding("other_platform", caveat, "caveat")]


def _has_levels(quartiles: Floats) -> bool:
    """Whether genes differ more than patients do. Centred genes have no order to compare."""
    lower, upper = np.quantile(quartiles[1], (0.25, 0.75))
    return bool(upper - lower > np.median(quartiles[2] - quartiles[0]))
