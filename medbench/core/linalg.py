"""Dense linear algebra that several methods share."""

import numpy as np
import scipy

from medbench.core.arrays import CACHED_CELLS, Floats, row_blocks

EPSILON = float(np.finfo(np.float64).eps)
# Up to this side LAPACK inverts a triangle itself. Past it, halving leaves more to faster products.
_SMALL_TRIANGLE = 64


def cholesky_solve(gram: Floats, right: Floats, *, min_rcond: float = 0.0) -> Floats | None:
    """Solves gram·x = right, or gives None if gram is indefinite or too ill conditioned."""
    if not len(gram):
        return right
    lapack = scipy.linalg.lapack
    factor, failed = lapack.dpotrf(gram, lower=True, clean=False)
    if failed:
        return None
    if min_rcond and not lapack.dpocon(factor, lapack.dlange("1", gram.T), uplo="L")[0] > min_rcond:
        return None
    solution: Floats = lapack.dpotrs(factor, right, lower=True)[0]
    return solution


def weighted_gram(columns: Floats, weights: Floats) -> Floats:
    """XᵀWX for X given as columns × rows, in blocks that stay in the cache if X is narrow."""
    width, roots = len(columns), np.sqrt(weights)
    gram = np.zeros((width, width), columns.dtype)
    for rows in row_blocks(len(roots), width, max(CACHED_CELLS, 16 * width**2)):
        scaled = columns[:, rows] * roots[rows]
        gram += scaled @ scaled.T
    return gram


def invert_triangle(L: Floats) -> Floats:
    """Inverts a lower triangle in place: [[A, 0], [B, C]]⁻¹ = [[A⁻¹, 0], [−C⁻¹BA⁻¹, C⁻¹]]."""
    if len(L) <= _SMALL_TRIANGLE:
        L[:] = scipy.linalg.get_lapack_funcs("trtri", (L,))(L, lower=True)[0]
        return L
    half, multiply = len(L) // 2, scipy.linalg.get_blas_funcs("trmm", (L,))
    A, C = invert_triangle(L[:half, :half]), invert_triangle(L[half:, half:])
    B = multiply(1.0, A, L[half:, :half], side=1, lower=True)
    L[half:, :half] = multiply(-1.0, C, B, lower=True, overwrite_b=True)
    return L


def triangular_factor(matrix: Floats) -> Floats:
    """The R of the QR decomposition."""
    side = min(matrix.shape)
    # The recursive routine is about twice as fast as NumPy's on tall, narrow matrices.
    packed: Floats = scipy.linalg.lapack.dgeqrt(min(side, 16 if side < 256 else 64), matrix)[0]
    return np.triu(packed[:side])


def add_to_diagonal(matrix: Floats, value: float) -> Floats:
    """Adds a value to a square matrix's diagonal, in place."""
    if value:
        matrix.flat[:: len(matrix) + 1] += value
    return matrix


class RowSpan:
    """Coordinates in an orthonormal basis V of the rows' span, for data wider than tall.

    X = coordinates·Vᵀ, so distances and inner products between the rows are unchanged, and a
    method that only meets X through them works in at most n dimensions. V is never formed.
    """

    def __init__(self, X: Floats) -> None:
        values, vectors = np.linalg.eigh(X @ X.T)
        kept = values > values[-1] * len(X) * EPSILON
        lengths = np.sqrt(values[kept])
        self.X = X
        self.coordinates: Floats = vectors[:, kept] * lengths
        self._mix: Floats = vectors[:, kept] / lengths  # V = Xᵀ·mix

    def project(self, weights: Floats) -> Floats:
        """Converts rows of p weights to rows of coordinates."""
        return np.asarray((weights @ self.X.T) @ self._mix)

    def lift(self, coordinates: Floats) -> Floats:
        """Converts rows of coordinates to rows of p weights."""
        return np.asarray((coordinates @ self._mix.T) @ self.X)
