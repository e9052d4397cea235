"""Leave-one-out error of ridge regression in closed form, for many penalties at once.

A ridge fit is linear in T, with residuals R = M·T. Refitting without a group g gives the
residuals (M_gg)⁻¹R_g, so one eigendecomposition serves every group and every penalty. The
intercept is unpenalised and inside M: centring beforehand would let a held-out row's target
leak through the mean, and on wide noise the error would fall to 0.

Row weights w enter by multiplying rows, targets and the ones vector by √w.
"""

from collections.abc import Iterator

import numpy as np

from medbench.core.arrays import Floats, Ints, row_blocks


def groups_by_size(n_rows: int, groups: Ints | None, width: int) -> Iterator[Ints]:
    """Blocks of row numbers, each shaped groups × rows a group."""
    if groups is None or groups.min() == groups.max():
        tables = [np.arange(n_rows)[:, None]]
    else:
        _, unit, sizes = np.unique(groups, return_inverse=True, return_counts=True)
        order = np.lexsort((unit, sizes[unit]))
        ordered_sizes = sizes[unit][order]
        tables = [order[ordered_sizes == size].reshape(-1, size) for size in np.unique(sizes)]
    for table in tables:
        for block in row_blocks(len(table), table.shape[1] * width):
            yield table[block]


def held_out_error(U: Floats, residuals: Floats, gains: Floats, identity: float) -> Floats:
    """Summed squared held-out residuals for each penalty, where M = identity·I + U·gains·Uᵀ.

    U is groups × rows × rank, residuals groups × rows × penalties × targets, and gains
    rank × penalties.
    """
    _, size, rank = U.shape
    if size == 1:
        diagonal = identity + np.square(U[:, 0]) @ gains
        errors: Floats = (np.square(residuals[:, 0]).sum(axis=2) / np.square(diagonal)).sum(axis=0)
        return errors
    errors = np.empty(gains.shape[1])
    across = U.transpose(0, 2, 1)
    for penalty, gain in enumerate(gains.T):
        R = residuals[:, :, penalty]
        if identity and size > rank:
            # The same inverse on the smaller side: (I + A·Uᵀ)⁻¹ = I − A(I + Uᵀ·A)⁻¹Uᵀ.
            A = U * gain
            held_out = R - A @ np.linalg.solve(np.eye(rank) + across @ A, across @ R)
        else:
            held_out = np.linalg.solve(identity * np.eye(size) + (U * gain) @ across, R)
        errors[penalty] = np.square(held_out).sum()
    return errors


class KernelRidgePath:
    """Kernel ridge fits for any λ: A = G·T with G = Q(QᵀKQ + λI)⁻¹Qᵀ.

    Q is an orthonormal basis orthogonal to the ones vector, or I without an intercept.
    """

    def __init__(
        self, kernel: Floats, T: Floats, weights: Floats | None = None, *, intercept: bool = True
    ) -> None:
        self.kernel, self.T, self.intercept = kernel, T, intercept
        self.root = np.ones(len(T)) if weights is None else np.sqrt(weights)
        K = kernel if weights is None else kernel * np.outer(self.root, self.root)
        if intercept:
            # The reflection I − v·vᵀ sends the ones vector to the first axis; Q is the rest.
            v = self.root / np.linalg.norm(self.root)
            v[0] += 1
            v *= np.sqrt(2) / np.linalg.norm(v)
            pull = K @ v
            pull -= (v @ pull) / 2 * v
            reflected = K[1:, 1:] - np.stack([v, pull], 1)[1:] @ np.stack([pull, v])[:, 1:]
            values, inner = np.linalg.eigh(reflected)
            self.U = np.outer(v, -(v[1:] @ inner))
            self.U[1:] += inner
        else:
            values, self.U = np.linalg.eigh(K)
        self.values: Floats = np.maximum(values, 0)
        self.rotated: Floats = self.U.T @ (self.root[:, None] * T)

    def errors(self, ridges: Floats, groups: Ints | None = None) -> Floats:
        """Mean squared leave-one-out (or leave-one-group-out) error for each λ."""
        gains = 1 / (self.values[:, None] + ridges)
        shrunk = (gains[:, :, None] * self.rotated[:, None]).reshape(len(gains), -1)
        A = (self.U @ shrunk).reshape(len(self.T), len(ridges), -1)
        total = np.zeros(len(ridges))
        for rows in groups_by_size(len(self.T), groups, len(self.T)):
            total += held_out_error(self.U[rows], A[rows], gains, identity=0)
        mean: Floats = total / (np.square(self.root).sum() * self.T.shape[1])
        return mean

    def solve(self, ridge: float) -> tuple[Floats, Floats]:
        """The coefficients A and the intercept."""
        A = self.root[:, None] * (self.U @ (self.rotated / (self.values + ridge)[:, None]))
        if not self.intercept:
            return A, np.zeros(self.T.shape[1])
        return A, np.average(self.T - self.kernel @ A, axis=0, weights=np.square(self.root))
