"""The error of a one-hidden-layer network, and its derivatives, over one flat vector."""

import numpy as np

from medbench.core.activations import activate
from medbench.core.arrays import Floats


class Network:
    """E = mean of w·(V·σ(W·x) − t)² + decay·‖θ‖², with the biases as last columns of W and V.

    Rows run along the last axis and every buffer is made once, so an epoch allocates nothing.
    """

    def __init__(
        self, X: Floats, T: Floats, weights: Floats | None, hidden: int, decay: float
    ) -> None:
        n_rows, self.n_outputs = T.shape
        self.hidden, self.decay = hidden, decay
        self.inputs = np.hstack([X, np.ones((n_rows, 1))])
        self.inputs_by_row = np.ascontiguousarray(self.inputs.T)
        self.T = np.ascontiguousarray(T.T)
        weights = np.ones(n_rows) if weights is None else weights
        self.shares: Floats = weights / (weights.sum() * self.n_outputs)
        self.H = np.ones((hidden + 1, n_rows))
        self.residuals, self.weighted = np.empty_like(self.T), np.empty_like(self.T)
        self.deltas, self.slopes = np.empty((2, hidden, n_rows))

    def layers(self, theta: Floats) -> tuple[Floats, Floats]:
        """Views of W and V."""
        split = self.hidden * self.inputs.shape[1]
        return theta[:split].reshape(self.hidden, -1), theta[split:].reshape(self.n_outputs, -1)

    def error(self, theta: Floats) -> float:
        W, V = self.layers(theta)
        activate(np.dot(W, self.inputs_by_row, out=self.H[:-1]), "sigmoid")
        np.dot(V, self.H, out=self.residuals)
        self.residuals -= self.T
        np.multiply(self.residuals, self.shares, out=self.weighted)
        error = float(np.vdot(self.weighted, self.residuals))
        return error + self.decay * float(theta @ theta) if self.decay else error

    def _update_slopes(self) -> Floats:
        np.subtract(1, self.H[:-1], out=self.slopes)
        self.slopes *= self.H[:-1]
        slopes: Floats = self.slopes
        return slopes

    def gradient(self, theta: Floats, out: Floats) -> None:
        """∂E/∂θ at the θ last given to `error`."""
        for_W, for_V = self.layers(out)
        np.dot(self.weighted, self.H.T, out=for_V)
        np.matmul(self.layers(theta)[1][:, :-1].T, self.weighted, out=self.deltas)
        self.deltas *= self._update_slopes()
        np.dot(self.deltas, self.inputs, out=for_W)
        if self.decay:
            out += self.decay * theta
        out *= 2

    def jacobian(self, theta: Floats) -> Floats:
        """∂r/∂θ at the θ last given to `error`, where r holds √share·residual."""
        V, root = self.layers(theta)[1], np.sqrt(self.shares)
        n_residuals = self.T.size
        through = V[:, None, :-1] * (self._update_slopes() * root).T
        for_W = through[:, :, :, None] * self.inputs[None, :, None, :]
        for_V = np.kron(np.eye(self.n_outputs), (self.H * root).T)
        return np.hstack([for_W.reshape(n_residuals, -1), for_V])
