"""The Q-network: ReLU layers and a plain or dueling head, over one flat vector θ."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from medbench.core.activations import activate
from medbench.core.arrays import Floats, row_blocks

# A block of this many activations stays in the processor's cache from one layer to the next.
_CACHED_CELLS = 65_536


def q_values(layers: Sequence[Floats], X: Floats) -> Floats:
    """Q-values as rows × actions. A layer is (inputs + 1) × outputs, with the biases last."""
    Q = np.empty((len(X), layers[-1].shape[1]), X.dtype)
    for block in row_blocks(len(X), max(W.shape[1] for W in layers), _CACHED_CELLS):
        H = X[block]
        for depth, W in enumerate(layers):
            H = (activate(H, "relu") if depth else H) @ W[:-1]
            H += W[-1]
        Q[block] = H
    return Q


class Architecture:
    """The layout of θ in layers. A dueling head has a last output V, and Q = V + A − mean(A)."""

    def __init__(self, inputs: int, hidden: Sequence[int], actions: int, *, dueling: bool) -> None:
        widths = [inputs, *hidden, actions + dueling]
        self.shapes = [(fan_in + 1, fan_out) for fan_in, fan_out in pairwise(widths)]
        self.size = sum(rows * columns for rows, columns in self.shapes)
        # Q = head·mix.
        self.mix = np.eye(actions)
        if dueling:
            self.mix = np.vstack([self.mix - 1 / actions, np.ones(actions)])

    def start(self, rng: np.random.Generator) -> Floats:
        """Initial weights: U(−1, 1)/√inputs, times √6 for those into a ReLU (He's scale).

        The head starts small, so that the agent has no strong tastes to unlearn.
        """
        parts = [rng.uniform(-1, 1, shape) / np.sqrt(shape[0] - 1) for shape in self.shapes]
        for part in parts[:-1]:
            part[:-1] *= np.sqrt(6)
        parts[-1] /= 10
        return np.concatenate([part.ravel() for part in parts], dtype=np.float32)

    def views(self, theta: Floats) -> list[Floats]:
        ends = np.cumsum([rows * columns for rows, columns in self.shapes])
        parts = np.split(theta, ends[:-1])
        return [part.reshape(shape) for part, shape in zip(parts, self.shapes, strict=True)]


class QNetwork:
    """Forward and backward passes over a batch of fixed size, in θ's precision.

    Rows run along the last axis, and each layer's input ends in a row of ones for its biases.
    The buffers are made once.
    """

    def __init__(self, architecture: Architecture, theta: Floats, batch: int) -> None:
        self.theta, self.gradient = theta, np.empty_like(theta)
        self.mix = architecture.mix.astype(theta.dtype)
        self.layers = architecture.views(theta)
        self.slopes = architecture.views(self.gradient)
        self.rows = np.ones((batch, len(self.layers[0])), theta.dtype)
        self.inputs = [self.rows.T]
        self.inputs += [np.ones((len(W), batch), theta.dtype) for W in self.layers[1:]]
        self.hidden = [H[:-1] for H in self.inputs[1:]]
        self.deltas = [np.empty_like(H) for H in self.hidden]
        self.zeros = [np.zeros_like(H) for H in self.hidden]

    def snapshot(self) -> list[Floats]:
        """A copy for `q_values`, with the head folded into one linear layer."""
        return [*(W.copy() for W in self.layers[:-1]), self.layers[-1] @ self.mix]

    def forward(self, X: Floats) -> Floats:
        """The forward pass: Q, as rows × actions."""
        self.rows[:, :-1] = X
        for W, below, H, zeros in zip(
            self.layers, self.inputs, self.hidden, self.zeros, strict=False
        ):
            np.maximum(np.dot(W.T, below, out=H), zeros, out=H)
        Q: Floats = self.inputs[-1].T.dot(self.layers[-1]).dot(self.mix)
        return Q

    def backward(self, pull: Floats) -> Floats:
        """The backward pass: ∂L/∂θ from ∂L/∂Q, for the rows last given to `forward`."""
        delta = self.mix.dot(pull.T)
        for depth in reversed(range(len(self.hidden))):
            np.dot(self.inputs[depth + 1], delta.T, out=self.slopes[depth + 1])
            delta = np.dot(self.layers[depth + 1][:-1], delta, out=self.deltas[depth])
            delta *= self.hidden[depth] > 0
        np.dot(self.inputs[0], delta.T, out=self.slopes[0])
        return self.gradient
