"""An SVM's kernel, with its parameters settled."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from medbench.core.arrays import Floats, row_blocks
from medbench.core.kernels import KernelFunction

# Blocks that stay in the processor's cache through their several passes.
_CELLS = 100_000


@dataclass(frozen=True)
class Similarity(KernelFunction, tag="svm_kernel"):
    largest: ClassVar[float] = 1e100

    def times(self, A: Floats, B: Floats, coefficients: Floats) -> Floats:
        """k(A, B)·coefficients, without ever holding k(A, B)."""
        if self.kernel == "linear":
            return A @ (B.T @ coefficients)
        # Each block reads all of B, so it is never much smaller than B.
        blocks = row_blocks(len(A), len(B), max(_CELLS, 2 * B.size))
        return np.concatenate([self(A[rows], B) @ coefficients for rows in blocks])
