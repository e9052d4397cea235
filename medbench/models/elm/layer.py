"""The random hidden layer, H = g(XW + b), and the base of the models that read one out."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np

from medbench.core.activations import Activation, activate
from medbench.core.arrays import CACHED_CELLS, Floats, Ints, row_blocks
from medbench.core.classifier import Classifier
from medbench.core.draws import FULL_SCALE, uniform_draws
from medbench.core.memory import check_memory
from medbench.core.method import Needs
from medbench.core.options import Count
from medbench.core.ridge import LeastSquares
from medbench.core.samples import Samples
from medbench.core.state import Saved, fitted

Init = Literal["scaled", "uniform"]


@dataclass(frozen=True, eq=False)
class HiddenLayer(Saved, tag="hidden_layer"):
    weights: Annotated[Floats, "nodes × inputs"]
    biases: Annotated[Floats, "nodes"]
    activation: Activation

    def __len__(self) -> int:
        return len(self.biases)

    def __call__(self, X: Floats) -> Floats:
        X = X.astype(self.weights.dtype, copy=False)
        # The longer side runs along memory, which suits both BLAS and NumPy's loops.
        by_node = len(X) > len(self)
        Z: Floats = self.weights @ X.T if by_node else X @ self.weights.T
        for block in row_blocks(len(Z), Z.shape[1], CACHED_CELLS):
            part = Z[block]
            part += self.biases[block, None] if by_node else self.biases
            activate(part, self.activation)
        return Z.T if by_node else Z

    def take(self, nodes: Ints) -> "HiddenLayer":
        return HiddenLayer(self.weights[nodes], self.biases[nodes], self.activation)

    def problem(self, data: Samples, T: Floats, *, intercept: bool) -> LeastSquares:
        """The least-squares problem from these rows' H to the targets T."""
        return LeastSquares(
            lambda rows: self(data.X[rows]), len(self), T, data.weights, intercept=intercept
        )

    def times(self, X: Floats, B: Floats) -> Floats:
        """Computes H·B, without holding all of H."""
        return np.vstack([self(X[rows]) @ B for rows in row_blocks(len(X), len(self))])


def weight_limit(X: Floats, init: Init) -> float:
    """The r of U(−r, r). Its variance is r²/3, so `scaled` gives XW about unit variance."""
    return np.sqrt(3 * len(X) / (np.vdot(X, X) or 1.0)) if init == "scaled" else 1.0


def random_layer(
    X: Floats, nodes: int, activation: Activation, init: Init, seed: int, dtype: str = "float64"
) -> HiddenLayer:
    """Draws a hidden layer node by node, so that a narrow layer is a prefix of a wider one."""
    drawn = uniform_draws(np.random.default_rng(seed), nodes, X.shape[1] + 1)
    biases = np.multiply(drawn[:, -1], 1 / FULL_SCALE, dtype=dtype)
    biases = biases if init == "scaled" else np.abs(biases)
    weights = np.multiply(drawn[:, :-1], weight_limit(X, init) / FULL_SCALE, dtype=dtype)
    return HiddenLayer(weights, biases, activation)


@dataclass(kw_only=True, eq=False)
class RandomLayerClassifier(Classifier):
    """A model whose scores are HB + c."""

    hidden: Annotated[Count, "Hidden nodes."] = 500
    activation: Annotated[Activation, "The nodes' function, g."] = "sigmoid"
    init: Annotated[
        Init, "`scaled` keeps nodes out of saturation; `uniform` draws W from U(−1, 1)."
    ] = "scaled"

    fits_least_squares = True

    layer_: HiddenLayer = fitted()
    weights_: Annotated[Floats, "nodes × classes"] = fitted()
    intercept_: Annotated[Floats, "classes"] = fitted()

    @property
    def needs(self) -> Needs:
        return Needs(scale="standard" if self.init == "scaled" else "symmetric", weights=True)

    def _layer(self, X: Floats, held: int, dtype: str = "float64") -> HiddenLayer:
        """Draws the layer, if there is memory for a fit that holds `held` numbers a node."""
        check_memory(held * self.hidden, f"A layer of {self.hidden:,} nodes", "Lower `hidden`.")
        return random_layer(X, self.hidden, self.activation, self.init, self.seed, dtype)

    def _scores(self, X: Floats) -> Floats:
        return self.layer_.times(X, self.weights_) + self.intercept_

    def size(self) -> int:
        return len(self.layer_)
