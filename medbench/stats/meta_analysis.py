"""Random-effects meta-analysis of a measure over sites, with an interval for a new site."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from medbench.core.arrays import Floats
from medbench.stats.evaluation import Evaluation
from medbench.stats.intervals import Z, critical_value

# The prediction interval has two degrees of freedom fewer than there are sites.
MIN_TO_PREDICT = 3
_MAX_STEPS = 200


class Pooled(NamedTuple):
    """The average site's value with its 95% interval, a new site's 95% interval, and I²."""

    estimate: float
    lo: float
    hi: float
    new_lo: float
    new_hi: float
    i2: float
    n_sites: int


def random_effects(values: Floats, variances: Floats) -> Pooled:
    """Pools two or more estimates, with Paule and Mandel's variance τ² between them.

    The mean's interval is Hartung and Knapp's, with their scale held at 1 or more; under this τ²
    that makes it exactly 1. The prediction interval is that of Higgins, Thompson and
    Spiegelhalter (2009): mean ± t(k − 2)·√(τ² + the mean's variance).
    """
    k, between, surplus = len(values), 0.0, 0.0
    # Paule and Mandel's iteration: Newton's steps raise τ² until Cochran's Q falls to k − 1.
    for _ in range(_MAX_STEPS):
        weights = 1 / (variances + between)
        mean, variance = float(np.average(values, weights=weights)), 1 / weights.sum()
        terms = weights * np.square(values - mean)
        if (excess := float(terms.sum()) - (k - 1)) < 1e-11:
            break
        between, surplus = between + excess / (terms @ weights), max(surplus, excess)
    half = critical_value(k - 1) * np.sqrt(variance)
    new = critical_value(k - 2) * np.sqrt(between + variance) if k >= MIN_TO_PREDICT else np.nan
    i2 = surplus / (surplus + k - 1)
    return Pooled(mean, mean - half, mean + half, mean - new, mean + new, i2, k)


def pool(sites: Sequence[Evaluation], measure: str) -> Pooled | None:
    """Pools the AUC on the probit scale, O:E on the log scale, or the slope as it is.

    Sites that have no interval are left out, and two must remain.
    """
    from scipy.special import ndtr, ndtri

    scales = {"auc": (ndtri, ndtr), "oe_ratio": (np.log, np.exp)}
    forward, back = scales.get(measure, (np.asarray, np.asarray))
    rows = [
        (x.sizes.inner_auc if measure == "auc" else x.value(measure), *x.limits(measure))
        for x in sites
    ]
    with np.errstate(divide="ignore", invalid="ignore"):
        values, low, high = forward(np.reshape(rows, (-1, 3)).T)
        # The halves are equal, except that a perfect AUC's interval has one without an end.
        errors = np.minimum(values - low, high - values) / Z
    if (kept := (errors > 0) & (errors < np.inf)).sum() < 2:
        return None
    result = random_effects(values[kept], errors[kept] ** 2)
    return Pooled._make([*back(np.array(result[:5])).tolist(), *result[5:]])
