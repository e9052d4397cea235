"""The least-squares problem of a set of rows, in no more rows than it has columns.

Every squared error depends on M = √w·[1, H, T] only through MᵀM. So tall data are read once, in
blocks, and replaced by a square root of MᵀM; the solver never knows the difference.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy

from medbench.core.arrays import BLOCK_CELLS, Floats, Ints, row_blocks
from medbench.core.samples import Samples
from medbench.models.elm.layer import HiddenLayer
from medbench.models.elm.sparse.elastic_net import ElasticNet


class System(NamedTuple):
    """A least-squares problem: solvers on the centred H and T, and the means taken out."""

    # One for each class, since the objective is a sum over the classes.
    nets: list[ElasticNet]
    mean_H: Floats
    mean_T: Floats
    weight: float


class Parts:
    """The matrix M of each of some disjoint sets of rows, so that any union can be solved."""

    def __init__(self, layer: HiddenLayer, data: Samples, T: Floats, sets: Sequence[Ints]) -> None:
        self._layer, self._data, self._T = layer, data, T
        self._nodes, self._targets = slice(1, 1 + len(layer)), slice(1 + len(layer), None)
        self._width = 1 + len(layer) + T.shape[1]
        # Products about a rough mean do not cancel when they are centred later.
        self._shift = layer(data.X[:8]).mean(axis=0)
        self._parts = [self._condensed(rows) for rows in sets]

    def system(self, without: int | None = None) -> System:
        M = np.vstack([part for index, part in enumerate(self._parts) if index != without])
        ones = M[:, 0].copy()
        weight = float(ones @ ones)
        means = ones @ M / weight
        M = scipy.linalg.blas.dger(-1.0, means, ones, a=M.T, overwrite_a=True).T
        nets = [ElasticNet(M[:, self._nodes], t) for t in M[:, self._targets].T.copy()]
        return System(nets, means[self._nodes] + self._shift, means[self._targets], weight)

    def squared_error(self, part: int, B: Floats, intercept: Floats) -> float:
        M, used = self._parts[part], np.flatnonzero(B.any(axis=1))
        outputs = M[:, 1 + used] @ B[used] + np.outer(M[:, 0], intercept + self._shift @ B)
        return float(np.square(outputs - M[:, self._targets]).sum())

    def _rows(self, rows: Ints) -> Floats:
        M = np.empty((len(rows), self._width))
        M[:, 0], M[:, self._targets] = 1, self._T[rows]
        np.subtract(self._layer(self._data.X[rows]), self._shift, out=M[:, self._nodes])
        if self._data.weights is not None:
            M *= np.sqrt(self._data.weights[rows])[:, None]
        return M

    def _condensed(self, rows: Ints) -> Floats:
        if len(rows) <= self._width:
            return self._rows(rows)
        gram = np.zeros((self._width, self._width))
        for block in row_blocks(len(rows), self._width, max(BLOCK_CELLS, self._width**2)):
            M = self._rows(rows[block])
            gram += M.T @ M
        # Pivoting lets Cholesky take a singular matrix; at unit diagonal, no column is favoured.
        lengths = np.sqrt(gram.diagonal())
        lengths[lengths == 0] = 1
        gram /= np.outer(lengths, lengths)
        factor, pivots, rank, _ = scipy.linalg.lapack.dpstrf(gram.T, overwrite_a=True)
        root: Floats = np.triu(factor[:rank])[:, np.argsort(pivots)] * lengths
        return root
