"""An SVM's kernel, with its parameters settled."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from medbench.core.arrays import Floats, row_blocks
from medbench.core.kernels import KernelFunction, manhattan_distances

# Blocks that stay in the processor's cache through their several passes.
_CELLS = 100_000
# Smaller kernel values would be subnormal in single precision, which slows all arithmetic.
_LEAST_EXPONENT = -50


@dataclass(frozen=True)
class Similarity(KernelFunction, tag="svm_kernel"):
    largest: ClassVar[float] = 1e100

    def times(self, A: Floats, B: Floats, coefficients: Floats) -> Floats:
        """Computes k(A, B)·coefficients, without ever holding k(A, B)."""
        if self.kernel == "linear":
            return A @ (B.T @ coefficients)
        # Each block reads all of B, so it is never much smaller than B.
        blocks = row_blocks(len(A), len(B), max(_CELLS, 2 * B.size))
        return np.concatenate([self(A[rows], B) @ coefficients for rows in blocks])

    def single(self, X: Floats) -> Floats:
        """The `rbf` or `laplacian` k(X, X) in single precision, from distances in double."""
        K = np.empty((len(X), len(X)), np.float32)
        # −γ‖a − b‖² = 2γ·a·b − γ‖a‖² − γ‖b‖² is one product, given two more columns.
        centred = X - X.mean(axis=0)
        squares, ones = -self.gamma * np.vecdot(centred, centred), np.ones(len(X))
        left = np.column_stack([2 * self.gamma * centred, squares, ones])
        right = np.vstack([centred.T, ones, squares])
        for rows in row_blocks(len(X), len(X), max(_CELLS // 2, X.size)):
            if self.kernel == "rbf":
                exponents = left[rows] @ right
            else:
                exponents = -self.gamma * manhattan_distances(X[rows], X)
            block = K[rows]
            block[:] = exponents
            np.exp(block.clip(_LEAST_EXPONENT, 0, out=block), out=block)
        return K
