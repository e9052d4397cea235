"""A kernel with its parameters, and the fitted model k(x, rows)·A + intercept."""

from dataclasses import dataclass

import numpy as np

from medbench.core.arrays import Floats, row_blocks
from medbench.core.errors import FitError
from medbench.core.kernels import Kernel, kernel_base, kernel_values
from medbench.core.state import Saved


@dataclass(frozen=True)
class KernelFunction(Saved):
    kernel: Kernel
    gamma: float
    degree: int = 3
    coef0: float = 1.0

    def __call__(self, A: Floats, B: Floats) -> Floats:
        return self.values(kernel_base(self.kernel, A, B))

    def values(self, base: Floats) -> Floats:
        with np.errstate(over="ignore"):
            values = kernel_values(self.kernel, base, self.gamma, self.degree, self.coef0)
        # Past this, the squares that the solvers take would overflow.
        if self.kernel == "poly" and not np.abs(values).max() < 1e150:
            raise FitError("The polynomial kernel overflows. Lower `gamma` or `degree`.")
        return values


@dataclass(frozen=True, eq=False)
class KernelMachine(Saved):
    function: KernelFunction
    rows: Floats
    coefficients: Floats
    intercept: Floats

    def __call__(self, X: Floats) -> Floats:
        blocks = row_blocks(len(X), len(self.rows))
        sums = [self.function(X[block], self.rows) @ self.coefficients for block in blocks]
        return np.vstack(sums) + self.intercept
