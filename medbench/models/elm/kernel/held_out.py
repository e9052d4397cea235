"""Leave-one-out error of one kernel and one ridge, from a Cholesky factor.

As in `core/leave_one_out.py`, A = G·T, and a group's held-out residuals are (G_gg)⁻¹A_g. Let r be
the unit vector along the ones, and P the projection that removes it. With an intercept,

    G = (P·K·P + c·r·rᵀ + λI)⁻¹ − r·rᵀ/(c + λ)        for any c ≥ 0.

Centring takes out K's one large eigenvalue, so single precision is enough to compare errors.
"""

import numpy as np
import scipy

from medbench.core.arrays import Floats, Ints
from medbench.core.leave_one_out import groups_by_size
from medbench.core.linalg import invert_triangle


class HeldOutError:
    def __init__(
        self,
        K: Floats,
        T: Floats,
        weights: Floats | None,
        groups: Ints | None,
        *,
        intercept: bool,
        dtype: type[np.floating],
    ) -> None:
        self.unit = float(np.trace(K)) / len(K) or 1.0
        root = np.ones(len(K)) if weights is None else np.sqrt(weights / weights.mean())
        self.mean_weight = 1.0 if weights is None else float(weights.mean())
        if weights is not None:
            K = K * root * root[:, None]
        self.r = root / np.sqrt(len(K)) if intercept else np.zeros(len(K))
        pull = K @ self.r
        pull -= (pull @ self.r + self.unit) / 2 * self.r
        # The transpose is the same matrix, in the order that LAPACK wants. Its lower half is used.
        matrix = K.astype(dtype).T
        subtract = scipy.linalg.get_blas_funcs("syr2", dtype=dtype)
        self.centred = subtract(-1.0, self.r, pull, a=matrix, lower=True, overwrite_a=True)
        self.work = np.empty_like(self.centred)
        T = root[:, None] * T
        self.T = (T - np.outer(self.r, self.r @ T)).astype(dtype)
        self.tables = list(groups_by_size(len(K), groups, len(K)))

    def __call__(self, ridge: float) -> float:
        """The mean squared error; infinite where the system is singular at this precision."""
        ridge /= self.mean_weight
        matrix = self.work
        np.copyto(matrix, self.centred)
        np.einsum("ii->i", matrix)[:] += ridge
        factorise = scipy.linalg.get_lapack_funcs("potrf", (matrix,))
        factor, failed = factorise(matrix, lower=True, overwrite_a=True)
        if failed:
            return np.inf
        # The inverse is U·Uᵀ.
        U = invert_triangle(factor).T
        A, along = U @ (U.T @ self.T), self.r / np.sqrt(self.unit + ridge)
        total, diagonal = 0.0, np.vecdot(U, U) - np.square(along)
        for rows in self.tables:
            if rows.shape[1] == 1:
                residuals = A[rows] / diagonal[rows, None]
            else:
                part, ones = U[rows], along[rows, None]
                residuals = np.linalg.solve(part @ part.mT - ones * ones.mT, A[rows])
            total += float(np.square(residuals).sum())
        return total / self.T.size if np.isfinite(total) else np.inf
