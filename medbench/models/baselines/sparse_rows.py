"""Rows on their principal axes, kept as the few values that differ from each column's usual one.

One-hot columns are mostly one value, so a product with them costs a fraction of a dense one. The
matrix stands for Z = [(X − mean)·V, 1], and has only the products that `LogLoss` takes.
"""

from typing import Any

import numpy as np

from medbench.core.arrays import Floats

# It pays from this many values on, where at most this share of them are unusual.
_MIN_VALUES, _MAX_SHARE, _SAMPLED_ROWS = 1_000_000, 0.15, 201


def usual_values(X: Floats) -> Floats | None:
    """Each column's commonest value, if a sample of the rows shows few others."""
    if X.size < _MIN_VALUES:
        return None
    sample = X[np.linspace(0, len(X) - 1, _SAMPLED_ROWS).astype(int)]
    usual = np.median(sample, axis=0)
    return usual if np.mean(sample != usual) <= _MAX_SHARE else None


class SparseRows:
    # So that NumPy leaves `array @ rows` to this class.
    __array_ufunc__ = None

    def __init__(self, X: Floats, usual: Floats) -> None:
        from scipy.sparse import csr_array

        at = np.flatnonzero(usual != X)
        (rows, columns), self.shape = np.divmod(at, X.shape[1]), (len(X), X.shape[1] + 1)
        starts = np.searchsorted(rows, np.arange(len(X) + 1))
        self._sparse = csr_array((X[rows, columns] - usual[columns], columns, starts), X.shape)
        self._offset = self._sparse.mean(axis=0)
        gram = (self._sparse.T @ self._sparse).toarray()
        squares, self.axes = np.linalg.eigh(gram - len(X) * np.outer(self._offset, self._offset))
        self.squares = np.append(np.maximum(squares, 0), len(X))
        self.mean = usual + self._offset

    def __len__(self) -> int:
        return self.shape[0]

    def __rmatmul__(self, by_row: Floats) -> Floats:
        totals = by_row.sum(axis=1, keepdims=True)
        return np.hstack([(by_row @ self._sparse - totals * self._offset) @ self.axes, totals])

    def sums(self, theta: Floats) -> Any:
        """θ·Zᵀ."""
        W = theta[:, :-1] @ self.axes.T
        return (self._sparse @ W.T).T + (theta[:, -1] - W @ self._offset)[:, None]
