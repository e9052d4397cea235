"""The swarm's search space: the inputs' coordinates, and a particle read as a hidden layer."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np

from medbench.core.activations import Activation, activate
from medbench.core.arrays import Floats
from medbench.core.linalg import RowSpan
from medbench.core.state import Saved
from medbench.models.elm.layer import HiddenLayer, Init, weight_limit


@dataclass(frozen=True, eq=False)
class SpanCoordinates(Saved, tag="span_coordinates"):
    """Rows in an orthonormal basis of the training rows' span.

    With `remainder`, one more column holds the length of what lies outside the span, so that
    distances to the training rows are exactly the original ones.
    """

    basis: Annotated[Floats, "rank × features"]
    remainder: bool

    @classmethod
    def of(cls, X: Floats, remainder: bool) -> tuple[Self, Floats]:
        """Fits the coordinates to X, and also returns X in them."""
        span = RowSpan(X)
        basis = span.lift(np.eye(span.coordinates.shape[1]))
        return cls(basis, remainder), np.pad(span.coordinates, ((0, 0), (0, int(remainder))))

    def __call__(self, X: Floats) -> Floats:
        inside = X @ self.basis.T
        if not self.remainder:
            return inside
        outside = np.maximum(np.vecdot(X, X) - np.vecdot(inside, inside), 0)
        return np.column_stack([inside, np.sqrt(outside)])


class LayerSpace:
    """Reads a particle as a hidden layer: each node's weights, then its bias.

    The weights are scaled for the training rows X, and `hidden` is of the `judged` rows.
    """

    def __init__(
        self, X: Floats, judged: Floats, nodes: int, activation: Activation, init: Init
    ) -> None:
        self.nodes, self.activation = nodes, activation
        self.dimensions, self.limit = nodes * (X.shape[1] + 1), weight_limit(X, init)
        self.inputs = np.vstack([judged.T * self.limit, np.ones(len(judged))])

    def hidden(self, positions: Floats) -> Floats:
        """The hidden outputs as particles × nodes × rows, from one matrix product."""
        Z = positions.astype(np.float64).reshape(-1, len(self.inputs)) @ self.inputs
        return activate(Z, self.activation).reshape(len(positions), self.nodes, -1)

    def layer(self, position: Floats) -> HiddenLayer:
        nodes = position.astype(np.float64).reshape(self.nodes, -1)
        return HiddenLayer(nodes[:, :-1] * self.limit, nodes[:, -1].copy(), self.activation)
