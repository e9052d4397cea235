"""A weight for each product of two coordinates, for faint interactions that the bumps miss.

Tall tables can show thousands of these, where there are only a hundred bumps. With centred
coordinates z, residuals r and curvatures h, the products zᵀWz have the gradient R = Σ r·zzᵀ. If z
were normal, with covariance U·diag(λ)·Uᵀ, their Hessian would be diagonal in the axes U. So one
Newton step under a normal prior of variance v needs no system to be solved:

    (UᵀWU)ᵢⱼ = (UᵀRU)ᵢⱼ / (2·λᵢ·λⱼ·Σh + 1/v)

v is averaged over by its marginal likelihood, and the step is then cut to the true curvature.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from medbench.core.arrays import CACHED_CELLS, Bools, Floats, Ints, row_blocks, softmax
from medbench.core.state import Saved
from medbench.models.auto.basis import Basis
from medbench.models.auto.flags import Matrix, dense
from medbench.models.auto.regression import Regression

_MIN_PATIENTS, _MIN_MOVED, _MAX_AXES, _SAMPLE = 4_000, 10, 128, 8_000
# Where the mean squared length of z is 1.
_VARIANCES = np.geomspace(1e-3, 1, 10)[:, None, None]
# The log of the Bayes factor below which the products are not worth their time in prediction.
_MIN_EVIDENCE = 2.0
# Coordinates are evened out by this power of their spread, so that rare flags have a say.
_EVENING = 0.25


@dataclass(frozen=True, eq=False)
class Products(Saved, tag="products"):
    """The coordinates of a point that are multiplied, their means, and each class's weights."""

    axes: Annotated[Ints, "axes"]
    means: Annotated[Floats, "axes"]
    weights: Annotated[Floats, "classes × axes × axes"]

    def log_odds(self, points: Matrix) -> Floats:
        z = dense(points[:, self.axes]) - self.means
        return np.column_stack([np.vecdot(z @ x, z) for x in self.weights])


def fit_products(
    basis: Basis, scales: Floats, regressions: list[Regression], patients: Ints
) -> Products | None:
    """Fits what each regression leaves, and shifts its logits. `patients` are shuffled rows."""
    if len(patients) < _MIN_PATIENTS:
        return None
    spreads = scales**2 * basis.linear_variances
    axes = np.sort(np.argsort(-spreads, kind="stable")[: min(_MAX_AXES, np.count_nonzero(spreads))])
    stretch = spreads[axes] ** (-_EVENING / 2)
    stretch /= np.sqrt(spreads[axes] @ stretch**2)
    z = dense(basis.linear[:, axes])
    z -= basis.means[axes].astype(z.dtype)
    z *= (scales[axes] * stretch).astype(z.dtype)
    sample = z[patients[:_SAMPLE]]
    # The products of a coordinate that few patients move would spell out their rows.
    squares = np.square(sample).T
    is_shared = squares.sum(axis=1) ** 2 > _MIN_MOVED * np.vecdot(squares, squares)
    # A feature's products with itself are its curve's business.
    features = basis.linear_features[axes]
    is_pair = (features != features[:, None]) & np.outer(is_shared, is_shared)
    if not is_pair.any():
        return None
    values, vectors = np.linalg.eigh((sample.T @ sample).astype(np.float64) / len(sample))
    weights = np.array([_step(z, values, vectors, is_pair, x) for x in regressions])
    if not weights.any():
        return None
    return Products(axes, (scales * basis.means)[axes], np.outer(stretch, stretch) * weights)


def _step(z: Floats, values: Floats, vectors: Floats, is_pair: Bools, fit: Regression) -> Floats:
    """One class's weights, which are 0 unless the evidence favours some."""
    _, residuals, curvature = fit.likelihood.at(fit.logits)
    blocks = list(row_blocks(len(z), z.shape[1], 2 * CACHED_CELLS))
    slopes = residuals.astype(z.dtype)[:, None]
    gradient: Floats = is_pair * sum((z[x] * slopes[x]).T @ z[x] for x in blocks)
    turned = vectors.T @ gradient @ vectors
    precision = 2 * curvature.sum() * np.outer(values, values).clip(0)
    doubt = 1 / (precision + 1 / _VARIANCES)
    evidence = (turned**2 * doubt + np.log(doubt / _VARIANCES) / 2).sum(axis=(1, 2)) / 2
    if evidence.max() < _MIN_EVIDENCE:
        return np.zeros(is_pair.shape)
    variance = float(softmax(evidence) @ _VARIANCES.ravel())
    weights: Floats = is_pair * (vectors @ (turned / (precision + 1 / variance)) @ vectors.T)
    rounded = weights.astype(z.dtype)
    change = np.concatenate([np.vecdot(z[x] @ rounded, z[x]) for x in blocks], dtype=np.float64)
    mean = float(curvature @ change / curvature.sum())
    bend = curvature @ (change - mean) ** 2 + np.sum(weights**2) / variance
    length = float(np.sum(gradient * weights) / bend)
    fit.shift(length * (change - mean))
    fit.intercept -= length * mean
    return length * weights
