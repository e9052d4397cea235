"""The error of a one-hidden-layer network, and its derivatives, over one flat vector."""

import numpy as np

from medbench.core.arrays import Floats


class Network:
    """The error E = mean of w·(V·σ(W·x) − t)² + decay·‖θ‖². W and V end with the biases.

    Write θ into `theta`, then call `error`; the derivatives are at that θ. Rows run along the
    last axis and every buffer and view is made once, so an epoch allocates nothing.
    """

    def __init__(
        self, X: Floats, T: Floats, weights: Floats | None, hidden: int, decay: float
    ) -> None:
        n_rows, self.n_outputs = T.shape
        self.hidden, self.decay = hidden, decay
        self.inputs = np.hstack([X, np.ones((n_rows, 1))])
        self._negated = np.ascontiguousarray(-self.inputs.T)
        self.T = np.ascontiguousarray(T.T)
        weights = np.ones(n_rows) if weights is None else weights
        self.shares: Floats = weights / (weights.sum() * self.n_outputs)
        self._doubled = np.tile(2 * self.shares, (self.n_outputs, 1))
        self.H = np.ones((hidden + 1, n_rows))
        self._nodes = self.H[:-1]
        self.residuals, self._pull = np.empty_like(self.T), np.empty_like(self.T)
        self._deltas, self._slopes = np.empty((2, hidden + 1, n_rows))
        size = hidden * self.inputs.shape[1] + self.n_outputs * (hidden + 1)
        self.theta, self._gradient = np.empty((2, size))
        self._W, self._V = self.layers(self.theta)
        self._for_W, self._for_V = self.layers(self._gradient)

    def layers(self, theta: Floats) -> tuple[Floats, Floats]:
        """Views of W and V."""
        split = self.hidden * self.inputs.shape[1]
        return theta[:split].reshape(self.hidden, -1), theta[split:].reshape(self.n_outputs, -1)

    def error(self) -> float:
        """The error at `theta`. Turn overflow warnings off: a saturated node is 1/∞ = 0."""
        nodes = np.dot(self._W, self._negated, self._nodes)
        np.exp(nodes, nodes)
        nodes += 1.0
        np.divide(1.0, nodes, nodes)
        residuals = np.dot(self._V, self.H, self.residuals)
        residuals -= self.T
        error = float(np.vdot(np.multiply(residuals, self._doubled, self._pull), residuals)) / 2
        return error + self.decay * float(self.theta @ self.theta) if self.decay else error

    def error_at(self, theta: Floats) -> float:
        self.theta[:] = theta
        return self.error()

    def gradient(self) -> Floats:
        """The gradient ∂E/∂θ, in a buffer that only the next call overwrites."""
        np.dot(self._pull, self.H.T, self._for_V)
        deltas = np.dot(self._V.T, self._pull, self._deltas)
        deltas *= self.H
        deltas *= np.subtract(1.0, self.H, self._slopes)
        np.dot(deltas[:-1], self.inputs, self._for_W)
        if self.decay:
            self._gradient += 2 * self.decay * self.theta
        gradient: Floats = self._gradient
        return gradient

    def jacobian(self) -> Floats:
        """The Jacobian ∂r/∂θ, where r holds √share·residual."""
        root = np.sqrt(self.shares)
        through = self._V[:, None, :-1] * (self._nodes * (1 - self._nodes) * root).T
        for_W = through[:, :, :, None] * self.inputs[None, :, None, :]
        for_V = np.kron(np.eye(self.n_outputs), (self.H * root).T)
        return np.hstack([for_W.reshape(self.T.size, -1), for_V])
