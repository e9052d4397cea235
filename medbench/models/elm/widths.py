"""Held-out outputs of every prefix of a hidden layer, from one factorisation."""

from collections.abc import Sequence

import numpy as np
import scipy

from medbench.core.arrays import Floats
from medbench.core.linalg import triangular_factor
from medbench.core.samples import Samples

# Past this condition number a prefix needs the pseudo-inverse's truncation.
_WORST_CONDITION = 1e10


def prefix_outputs(
    H: Floats, train: Samples, H_test: Floats, widths: Sequence[int], ridge: float, intercept: bool
) -> dict[int, Floats]:
    """Outputs for each width that is well enough conditioned; the others are left out.

    With H = QR, the first k nodes have B = R_k⁻¹(QᵀT)_k, and R_k⁻¹ is the corner of R⁻¹. So
    their outputs are a running sum over the columns of H_test·R⁻¹.
    """
    T = train.targets()
    mean_T: Floats = np.zeros(T.shape[1])
    if intercept:
        mean_H, mean_T = (np.average(part, axis=0, weights=train.weights) for part in (H, T))
        H, H_test, T = H - mean_H, H_test - mean_H, T - mean_T
    stacked = np.vstack([H.T, T.T]).T
    if train.weights is not None:
        stacked *= np.sqrt(train.weights)[:, None]
    if ridge:
        stacked = np.vstack([stacked, np.sqrt(ridge) * np.eye(H.shape[1], stacked.shape[1])])
    factor = triangular_factor(stacked)
    pivots = np.abs(np.diag(factor))[: H.shape[1]]
    usable = int(np.cumprod(pivots > pivots.max() / _WORST_CONDITION).sum())
    if not usable:
        return {}
    R, rotated = factor[:usable, :usable], factor[:usable, H.shape[1] :]
    inverse = scipy.linalg.lapack.dtrtri(R)[0]
    with np.errstate(over="ignore"):
        squared = np.square(R).sum(axis=0).cumsum() * np.square(inverse).sum(axis=0).cumsum()
    usable = int((squared < _WORST_CONDITION**2).sum())
    basis = H_test[:, :usable] @ inverse[:usable, :usable]
    served = [width for width in widths if width <= usable]
    # One product serves every width, since a prefix's weights are 0 past its end.
    masked = (np.arange(usable)[:, None, None] < np.array(served)[:, None]) * rotated[:usable, None]
    outputs = basis @ masked.reshape(usable, -1) + np.tile(mean_T, len(served))
    return dict(
        zip(served, outputs.reshape(len(basis), -1, len(mean_T)).swapaxes(0, 1), strict=True)
    )
