"""The training rows' kernel matrix, made when first needed, and the solver that suits each pair."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from medbench.core.arrays import Floats, Ints
from medbench.models.baselines.svm.dual import Dual, Solution
from medbench.models.baselines.svm.newton import solve_dense, solve_wide
from medbench.models.baselines.svm.similarity import Similarity
from medbench.models.baselines.svm.smo import solve_by_smo, suits_smo
from medbench.models.baselines.svm.working_sets import solve_in_blocks

# The most rows whose whole kernel matrix is held, in double and in single precision.
DENSE_ROWS, SINGLE_ROWS = 2_000, 6_000


@dataclass
class Gram:
    """The training rows' kernel matrix, which is made when it is first needed."""

    X: Floats
    similarity: Similarity
    # Gives the rows' distances or inner products, if a grid shares them.
    base: Callable[[], Floats] | None = None

    def solve(self, rows: Ints, dual: Dual, start: Floats, tol: float) -> Solution:
        is_wide = len(rows) < self.X.shape[1]
        if not is_wide and len(rows) <= SINGLE_ROWS and suits_smo(self.similarity, dual):
            solved = solve_by_smo(self._among(rows, single=True), dual, start, tol)
            if solved.converged:
                return solved
            start = solved.beta
        if len(rows) > DENSE_ROWS:
            return solve_in_blocks(self.X[rows], self.similarity, dual, start, tol)
        solve = solve_wide if is_wide else solve_dense
        return solve(self._among(rows, single=False), dual, start, tol)

    @cached_property
    def _double(self) -> Floats:
        if self.base is None:
            return self.similarity(self.X, self.X)
        return self.similarity.values(self.base())

    @cached_property
    def _single(self) -> Floats:
        return self.similarity.single(self.X)

    def _among(self, rows: Ints, *, single: bool) -> Floats:
        """The kernel among these rows: a part of the whole matrix, if that can be held."""
        if len(self.X) > (SINGLE_ROWS if single else DENSE_ROWS):
            X = self.X[rows]
            return self.similarity.single(X) if single else self.similarity(X, X)
        K = self._single if single else self._double
        return K if len(rows) == len(K) else K[rows].take(rows, axis=1)
