"""The random hidden layer, H = g(XW + b)."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from medbench.core.activations import Activation, activate
from medbench.core.arrays import Floats, Ints, row_blocks
from medbench.core.state import Saved

Init = Literal["scaled", "uniform"]


@dataclass(frozen=True, eq=False)
class HiddenLayer(Saved):
    weights: Floats  # nodes × inputs
    biases: Floats
    activation: Activation

    def __len__(self) -> int:
        return len(self.biases)

    def __call__(self, X: Floats) -> Floats:
        Z = X.astype(self.weights.dtype, copy=False) @ self.weights.T
        Z += self.biases
        return activate(Z, self.activation)

    def take(self, nodes: Ints | slice) -> "HiddenLayer":
        return HiddenLayer(self.weights[nodes].copy(), self.biases[nodes], self.activation)

    def times(self, X: Floats, B: Floats) -> Floats:
        """H·B, without holding all of H."""
        return np.vstack([self(X[rows]) @ B for rows in row_blocks(len(X), len(self))])


def random_layer(
    X: Floats, nodes: int, activation: Activation, init: Init, seed: int, dtype: str = "float64"
) -> HiddenLayer:
    """Nodes are drawn one after another, so a narrow layer is a prefix of a wider one."""
    drawn = np.random.default_rng(seed).random((nodes, X.shape[1] + 1))
    biases = drawn[:, -1].copy()
    reach = 1.0
    if init == "scaled":
        # U(−r, r) has variance r²/3, so this gives pre-activations of about unit variance.
        reach = np.sqrt(3 * len(X) / (np.vdot(X, X) or 1.0))
        biases = 2 * biases - 1
    weights = drawn[:, :-1] - 0.5
    weights *= 2 * reach
    return HiddenLayer(weights.astype(dtype, copy=False), biases.astype(dtype), activation)
