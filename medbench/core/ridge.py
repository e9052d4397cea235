"""Least squares from features H to targets T: B minimises ‖HB + c − T‖² + ridge·‖B‖².

The work is done on the smaller side. When H is tall it is asked for in row blocks and only
HᵀH is kept, so memory does not grow with rows × width.
"""

from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

import numpy as np

from medbench.core.arrays import BLOCK_CELLS, Floats, Ints, row_blocks
from medbench.core.leave_one_out import KernelRidgePath, groups_by_size, held_out_error
from medbench.core.linalg import EPSILON, add_to_diagonal, cholesky_solve, triangular_factor

RowIndex = slice | Ints

# Penalties tried by `ridge: auto`, relative to the mean eigenvalue.
RELATIVE_RIDGES = 4.0 ** np.arange(-7, 5.5, 0.5)
# Normal equations square the condition number; past this they lose too many digits.
_MIN_RCOND = 1e-10


class Readout(NamedTuple):
    weights: Floats
    intercept: Floats
    ridge: float


class LeastSquares:
    def __init__(
        self,
        features: Callable[[RowIndex], Floats],
        width: int,
        T: Floats,
        weights: Floats | None = None,
        *,
        intercept: bool = True,
    ) -> None:
        self.H: Floats | None = None
        if len(T) <= width or len(T) * width <= BLOCK_CELLS:
            self.H = features(slice(None))
            features = self.H.__getitem__
        self.features, self.width, self.T = features, width, T
        self.weights, self.intercept = weights, intercept
        self.total = float(len(T) if weights is None else weights.sum())
        self.mean_T = self._sum(T, slice(None)) / self.total if intercept else np.zeros(T.shape[1])
        self.mean_H: Floats = np.zeros(width)

    def solve(self, ridge: float | Literal["auto"], groups: Ints | None = None) -> Readout:
        """Solves for B. `auto` picks the ridge by leave-one-out error, leaving out whole groups."""
        B, chosen = (self._wide if len(self.T) <= self.width else self._tall)(ridge, groups)
        return Readout(B, self.mean_T - self.mean_H @ B, chosen)

    def _sum(self, values: Floats, rows: RowIndex) -> Floats:
        weights = np.ones(len(values)) if self.weights is None else self.weights[rows]
        return np.asarray(weights.astype(values.dtype, copy=False) @ values)

    def _weighted(self, values: Floats, rows: RowIndex) -> Floats:
        if self.weights is None:
            return values
        return values * np.sqrt(self.weights[rows], dtype=values.dtype)[:, None]

    def _centred(self, rows: RowIndex) -> tuple[Floats, Floats]:
        H, T = self.features(rows), self.T[rows]
        if self.intercept:
            H, T = H - self.mean_H, T - self.mean_T
        return self._weighted(H, rows), self._weighted(T, rows)

    def _blocks(self) -> Iterator[slice]:
        return row_blocks(len(self.T), self.width, max(BLOCK_CELLS // 8, self.width**2))

    def _wide(self, ridge: float | Literal["auto"], groups: Ints | None) -> tuple[Floats, float]:
        everything = slice(None)
        if self.intercept:
            self.mean_H = self._sum(self.features(everything), everything) / self.total
        if ridge == "auto":
            H = self.features(everything) - self.mean_H.astype(np.float64)
            path = KernelRidgePath(H @ H.T, self.T, self.weights, intercept=self.intercept)
            ridges = RELATIVE_RIDGES * (path.values.mean() or 1.0)
            best = float(ridges[path.errors(ridges, groups).argmin()])
            return H.T @ path.solve(best)[0], best
        H, T = self._centred(everything)
        H = H.astype(np.float64, copy=False)
        A = cholesky_solve(add_to_diagonal(H @ H.T, ridge), T, min_rcond=_MIN_RCOND)
        return (self._by_svd(H, T, ridge) if A is None else H.T @ A), ridge

    def _tall(self, ridge: float | Literal["auto"], groups: Ints | None) -> tuple[Floats, float]:
        gram, cross, exact = self._moments()
        if ridge == "auto":
            return self._by_leave_one_out(gram, cross, groups)
        min_rcond = _MIN_RCOND if exact else 0
        B = cholesky_solve(add_to_diagonal(gram, ridge), cross, min_rcond=min_rcond)
        if B is None:
            # A running QR factorisation keeps the digits that HᵀH loses.
            R: Floats = np.empty((0, self.width + self.T.shape[1]))
            for rows in self._blocks():
                R = triangular_factor(np.vstack([R, np.hstack(self._centred(rows))]))
            B = self._by_svd(R[:, : self.width], R[:, self.width :], ridge)
        return B, ridge

    def _moments(self) -> tuple[Floats, Floats, bool]:
        """The products HᵀH and HᵀT, centred for an intercept, and whether H was float64."""
        gram = np.zeros((self.width, self.width))
        cross = np.zeros((self.width, self.T.shape[1]))
        sums, shift = np.zeros(self.width), None
        for rows in self._blocks():
            H = self.features(rows)
            exact = H.dtype == np.float64
            if self.intercept or not exact:
                # Products about a rough mean do not cancel when they are centred later.
                shift = H[:256].mean(axis=0) if shift is None else shift
                H = H - shift
                sums += self._sum(H, rows)
            T = self.T[rows] - self.mean_T if self.intercept else self.T[rows]
            H, T = self._weighted(H, rows), self._weighted(T, rows)
            gram += H.T @ H
            cross += H.T @ T.astype(H.dtype, copy=False)
        if shift is not None:
            mean = shift + sums / self.total
            gram -= np.outer(sums, sums / self.total)
            if self.intercept:
                self.mean_H = mean
            else:
                gram += self.total * np.outer(mean, mean)
                cross += np.outer(shift, self._sum(self.T, slice(None)))
        return gram, cross, exact

    def _by_svd(self, H: Floats, T: Floats, ridge: float) -> Floats:
        rounding = EPSILON * max(len(self.T), self.width)
        if not ridge:
            return np.linalg.lstsq(H, T, rcond=rounding)[0]
        U, singular, Vt = np.linalg.svd(H, full_matrices=False)
        kept = singular > singular[0] * rounding
        gains = singular[kept] / (np.square(singular[kept]) + ridge)
        B: Floats = Vt[kept].T @ (gains[:, None] * (U[:, kept].T @ T))
        return B

    def _by_leave_one_out(
        self, gram: Floats, cross: Floats, groups: Ints | None
    ) -> tuple[Floats, float]:
        values, V = np.linalg.eigh(gram)
        values = np.maximum(values, 0)
        ridges = RELATIVE_RIDGES * (values.mean() or 1.0)
        inverse = 1 / (values[:, None] + ridges)
        solutions = inverse[:, :, None] * (V.T @ cross)[:, None]
        # The intercept is one more direction, which adds 1/n to each leverage.
        gains = -np.vstack([inverse, np.full(len(ridges), self.intercept / self.total)])
        errors = np.zeros(len(ridges))
        for table in groups_by_size(len(self.T), groups, self.width):
            rows = table.ravel()
            H, T = self._centred(rows)
            U = np.hstack([H @ V, self._weighted(np.ones((len(rows), 1)), rows)])
            fitted = U[:, :-1] @ solutions.reshape(self.width, -1)
            residuals = T[:, None] - fitted.reshape(len(rows), len(ridges), -1)
            errors += held_out_error(
                U.reshape(*table.shape, -1),
                residuals.reshape(*table.shape, len(ridges), -1),
                gains,
                identity=1,
            )
        best = errors.argmin()
        return V @ solutions[:, best], float(ridges[best])
