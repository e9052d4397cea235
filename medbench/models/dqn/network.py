"""The Q-network: the coordinates of its inputs, ReLU layers, and a plain or dueling head."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from medbench.core.activations import activate
from medbench.core.arrays import Floats, row_blocks
from medbench.core.linalg import RowSpan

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


def initial_layers(widths: Sequence[int], rng: np.random.Generator) -> list[Floats]:
    """Initial weights: U(−1, 1)/√inputs, times √6 for those into a ReLU (He's scale).

    The head starts small, so that the agent has no strong tastes to unlearn.
    """
    layers = [rng.uniform(-1, 1, (a + 1, b)) / np.sqrt(a) for a, b in pairwise(widths)]
    for W in layers[:-1]:
        W[:-1] *= np.sqrt(6)
    layers[-1] /= 10
    return layers


class QNetwork:
    """Forward and backward passes over a batch of fixed size, with all weights in one vector θ.

    A dueling head has a last output V, and Q = V + A − mean(A). Rows run along the last axis, and
    each layer's input ends in a row of ones for its biases. The buffers are made once.
    """

    def __init__(self, start: list[Floats], batch: int, dtype: str, *, dueling: bool) -> None:
        theta = np.concatenate([W.ravel() for W in start], dtype=dtype)
        self.theta, self.gradient = theta, np.empty_like(theta)
        ends = np.cumsum([W.size for W in start[:-1]])
        self.layers, self.slopes = (
            [part.reshape(W.shape) for part, W in zip(np.split(flat, ends), start, strict=True)]
            for flat in (theta, self.gradient)
        )
        # Q = head·mix.
        mix = np.eye(actions := start[-1].shape[1] - dueling)
        if dueling:
            mix = np.vstack([mix - 1 / actions, np.ones(actions)])
        self.mix = mix.astype(dtype)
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
        steps = zip(self.layers, self.inputs, self.hidden, self.zeros, strict=False)
        for W, below, H, zeros in steps:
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


class Frame:
    """The coordinates in which the network trains. Its first layer absorbs them afterwards.

    They are centred columns with a mean variance of 1, which He's initial weights assume. Or,
    `in_span`, they are axes in the span of the centred rows, with a total variance of 1. Adam
    scales each axis by itself, so on principal axes it would magnify the weak ones, which are
    noise. A random rotation gives every axis a like share of each.
    """

    def __init__(self, X: Floats, rng: np.random.Generator, *, in_span: bool) -> None:
        # From the first row, so that a constant column leaves no rounding error to scale up.
        centred = X - X[0]
        offset = centred.mean(axis=0)
        centred -= offset
        self.centre: Floats = X[0] + offset
        spread = float(np.linalg.norm(centred) / np.sqrt(len(X)))
        self.span = RowSpan(centred) if in_span and spread else None
        if self.span is None:
            self.width = X.shape[1]
            self.gain = np.sqrt(self.width) / spread if spread else 1.0
        else:
            self.width, self.gain = self.span.coordinates.shape[1], 1 / spread
            self.rotation = np.linalg.qr(rng.standard_normal((self.width, self.width)))[0]

    def __call__(self, X: Floats) -> Floats:
        coordinates = np.empty((len(X), self.width), np.float32)
        for block in row_blocks(*X.shape):
            rows = X[block] - self.centre
            rows *= self.gain
            coordinates[block] = self.span.project(rows) @ self.rotation if self.span else rows
        return coordinates

    def absorb(self, layer: Floats) -> Floats:
        """A layer on these coordinates, as the same function of the original columns."""
        W = self.gain * layer[:-1].astype(float)
        if self.span:
            W = self.span.lift((self.rotation @ W).T).T
        return np.ascontiguousarray(np.vstack([W, layer[-1] - self.centre @ W]))
