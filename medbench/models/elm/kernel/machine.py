"""The fitted kernel model, k(x, rows)·A + intercept."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from medbench.core.arrays import Floats, row_blocks
from medbench.core.kernels import KernelFunction
from medbench.core.state import Saved


@dataclass(frozen=True, eq=False)
class KernelMachine(Saved, tag="kernel_machine"):
    function: KernelFunction
    rows: Annotated[Floats, "rows × features"]
    coefficients: Annotated[Floats, "rows × classes"]
    intercept: Annotated[Floats, "classes"]

    def __call__(self, X: Floats) -> Floats:
        blocks = row_blocks(len(X), len(self.rows))
        sums = [self.function(X[block], self.rows) @ self.coefficients for block in blocks]
        return np.vstack(sums) + self.intercept
