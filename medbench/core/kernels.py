"""Distances and kernels between the rows of A and the rows of B."""

from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from medbench.core.arrays import Floats
from medbench.core.errors import FitError
from medbench.core.state import Saved

Kernel = Literal["rbf", "laplacian", "linear", "poly"]


def squared_distances(A: Floats, B: Floats) -> Floats:
    """Squared Euclidean distances between rows. A and B may also be stacks of matrices."""
    distances: Floats = A @ B.mT
    squares = np.einsum("...ii->...i", distances).copy() if A is B else np.vecdot(A, A)
    distances *= -2
    distances += squares[..., None]
    distances += (squares if A is B else np.vecdot(B, B))[..., None, :]
    return np.maximum(distances, 0, out=distances)


def manhattan_distances(A: Floats, B: Floats) -> Floats:
    from scipy.spatial.distance import cdist, pdist, squareform

    distances: Floats = squareform(pdist(A, "cityblock")) if A is B else cdist(A, B, "cityblock")
    return distances


def kernel_base(kernel: Kernel, A: Floats, B: Floats) -> Floats:
    """The distances or inner products behind a kernel: the costly part, which is free of γ."""
    if kernel == "rbf":
        return squared_distances(A, B)
    return manhattan_distances(A, B) if kernel == "laplacian" else A @ B.T


@dataclass(frozen=True)
class KernelFunction(Saved, tag="kernel"):
    kernel: Kernel
    gamma: float
    degree: int = 3
    coef0: float = 1.0

    # Past this, the squares that the solvers take would overflow.
    largest: ClassVar[float] = 1e150

    def __call__(self, A: Floats, B: Floats) -> Floats:
        return self.values(kernel_base(self.kernel, A, B))

    def values(self, base: Floats) -> Floats:
        """Kernel values in a new array: exp(−γ·distance), x·x′ or (γ·x·x′ + coef0)^degree."""
        if self.kernel == "linear":
            return base.copy()
        with np.errstate(over="ignore"):
            if self.kernel != "poly":
                values: Floats = base * -self.gamma
                return np.exp(values, out=values)
            values = (self.gamma * base + self.coef0) ** self.degree
        if not np.abs(values).max(initial=0) < self.largest:
            raise FitError("The polynomial kernel overflows. Lower `gamma` or `degree`.")
        return values
