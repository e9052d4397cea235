"""An SVM's kernel, with its parameters settled."""

from dataclasses import dataclass

import numpy as np

from medbench.core.arrays import Floats, row_blocks
from medbench.core.errors import FitError
from medbench.core.kernels import Kernel, kernel_base, kernel_values
from medbench.core.state import Saved

# Blocks that stay in the processor's cache through their several passes.
_CELLS = 100_000


@dataclass(frozen=True)
class Similarity(Saved):
    kernel: Kernel
    gamma: float
    degree: int
    coef0: float

    def of_base(self, base: Floats) -> Floats:
        with np.errstate(over="ignore"):
            K = kernel_values(self.kernel, base, self.gamma, self.degree, self.coef0)
        if self.kernel == "poly" and not np.abs(K).max(initial=0) < 1e100:
            raise FitError("The polynomial kernel overflows. Lower `gamma` or `degree`.")
        return K

    def __call__(self, A: Floats, B: Floats) -> Floats:
        return self.of_base(kernel_base(self.kernel, A, B))

    def times(self, A: Floats, B: Floats, coefficients: Floats) -> Floats:
        """k(A, B)·coefficients, without ever holding k(A, B)."""
        if self.kernel == "linear":
            return A @ (B.T @ coefficients)
        # Each block reads all of B, so it is never much smaller than B.
        blocks = row_blocks(len(A), len(B), max(_CELLS, 2 * B.size))
        return np.concatenate([self(A[rows], B) @ coefficients for rows in blocks])
