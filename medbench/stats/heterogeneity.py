"""Whether a measure differs between subgroups of different patients."""

from collections.abc import Sequence

import numpy as np

from medbench.stats.evaluation import Estimate
from medbench.stats.intervals import Z


def heterogeneity_p(estimates: Sequence[Estimate], lowest: float = 0.0) -> float:
    """Cochran's Q on the probit scale, with each standard error taken from its interval."""
    from scipy.special import chdtrc, ndtri

    limits = np.array([(x.lo, x.hi) for x in estimates if not np.isnan(x.lo)])
    if len(limits) < 2:
        return np.nan
    low, high = ndtri(((limits - lowest) / (1 - lowest)).clip(1e-4, 1 - 1e-4)).T
    centres, weights = (low + high) / 2, (2 * Z / np.maximum(high - low, 1e-3)) ** 2
    q = weights @ np.square(centres - np.average(centres, weights=weights))
    return float(chdtrc(len(limits) - 1, q))
