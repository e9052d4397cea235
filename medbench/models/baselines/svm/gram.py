"""The training rows' kernel matrix, made when first needed, and the solver that suits each pair."""

from collections.abc import Callable
from functools import cached_property

from medbench.core.arrays import Floats, Ints
from medbench.models.baselines.svm.dual import Dual, Solution
from medbench.models.baselines.svm.newton import solve_dense, solve_wide
from medbench.models.baselines.svm.similarity import Similarity
from medbench.models.baselines.svm.smo import solve_by_smo, suits_smo
from medbench.models.baselines.svm.working_sets import solve_in_blocks

# The most rows whose whole kernel matrix is held, in double and in single precision.
DENSE_ROWS, SINGLE_ROWS = 2_000, 6_000


class Gram:
    def __init__(
        self, X: Floats, similarity: Similarity, base: Callable[[], Floats] | None = None
    ) -> None:
        """Holds the rows. `base` gives their distances or inner products, if a grid shares them."""
        self.X, self.similarity, self.base = X, similarity, base

    def solve(self, rows: Ints, dual: Dual, start: Floats, tol: float) -> Solution:
        is_wide = len(rows) < self.X.shape[1]
        if not is_wide and len(rows) <= SINGLE_ROWS and suits_smo(self.similarity, dual):
            solved = solve_by_smo(self._single_among(rows), dual, start, tol)
            if solved.converged:
                return solved
            start = solved.beta
        if len(rows) > DENSE_ROWS:
            return solve_in_blocks(self.X[rows], self.similarity, dual, start, tol)
        return (solve_wide if is_wide else solve_dense)(self._double_among(rows), dual, start, tol)

    @cached_property
    def _double(self) -> Floats:
        if self.base is None:
            return self.similarity(self.X, self.X)
        return self.similarity.values(self.base())

    @cached_property
    def _single(self) -> Floats:
        return self.similarity.single(self.X)

    def _double_among(self, rows: Ints) -> Floats:
        if len(self.X) <= DENSE_ROWS:
            return _part(self._double, rows)
        X = self.X[rows]
        return self.similarity(X, X)

    def _single_among(self, rows: Ints) -> Floats:
        if len(self.X) <= SINGLE_ROWS:
            return _part(self._single, rows)
        return self.similarity.single(self.X[rows])


def _part(K: Floats, rows: Ints) -> Floats:
    return K if len(rows) == len(K) else K[rows].take(rows, axis=1)
