"""The reduced kernel ELM: coefficients on a few rows, fitted to all of them.

With K_mm = L·Lᵀ on the landmarks, the features k(x, landmarks)·L⁻ᵀ turn the kernel's penalty
into a plain ridge. C therefore keeps its meaning, and the fit tends to the exact one as the
landmarks grow to all the rows.
"""

from typing import Annotated, Literal

import numpy as np
import scipy

from medbench.core.arrays import Floats
from medbench.core.kernels import KernelFunction
from medbench.core.options import Count
from medbench.core.ridge import LeastSquares
from medbench.core.samples import Samples
from medbench.models.elm.kernel.solve import KernelMachine

Landmarks = Annotated[
    Count | Literal["auto", "all"],
    "Rows with coefficients. `auto` is `all`, or 1,000 to 500 when tuning on over 2,000 rows.",
]

_MAX_ROWS_TO_TUNE_ON = 2_000
# The most cost as much as the largest exact fit, so neither time nor accuracy jumps there.
_MOST_LANDMARKS, _FEWEST_LANDMARKS = 1_000, 500
# Work grows as rows × landmarks², and is held to this until the fewest are reached.
_MOST_WORK = 3e9
# A landmark is dropped when the others explain all but this share of it.
_REDUNDANT = 1e-10


def landmark_count(landmarks: Landmarks, n_rows: int, *, tunes: bool) -> int:
    if landmarks == "auto":
        if not tunes or n_rows <= _MAX_ROWS_TO_TUNE_ON:
            return n_rows
        affordable = int(round((_MOST_WORK / n_rows) ** 0.5, -1))
        return min(max(affordable, _FEWEST_LANDMARKS), _MOST_LANDMARKS)
    return n_rows if landmarks == "all" else min(landmarks, n_rows)


class LandmarkFeatures:
    def __init__(self, function: KernelFunction, landmarks: Floats) -> None:
        K = function(landmarks, landmarks)
        K[0, 0] = K[0, 0] or float(not K.any())  # An all-zero kernel still needs one pivot.
        factor, order, rank, _ = scipy.linalg.lapack.dpstrf(K, tol=_REDUNDANT * K.max(), lower=True)
        self.function, self.rows = function, landmarks[order[:rank] - 1]
        L = np.tril(factor[:rank, :rank])
        self.whitening: Floats = scipy.linalg.lapack.dtrtri(L, lower=True)[0]

    def __call__(self, X: Floats) -> Floats:
        K, multiply = self.function(X, self.rows), scipy.linalg.blas.dtrmm
        features: Floats = multiply(1.0, self.whitening, K.T, lower=True, overwrite_b=True).T
        return features

    def fit(
        self, data: Samples, ridge: float | None, intercept: bool
    ) -> tuple[KernelMachine, float]:
        """Fits the machine and gives its ridge, which leave-one-out error picks if none is set."""
        X, T, width = data.X, data.targets(), len(self.rows)
        problem = LeastSquares(lambda x: self(X[x]), width, T, data.weights, intercept=intercept)
        B, c, ridge = problem.solve("auto" if ridge is None else ridge, data.groups)
        return KernelMachine(self.function, self.rows, self.whitening.T @ B, c), ridge
