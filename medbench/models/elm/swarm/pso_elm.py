"""The `pso_elm` model: a particle is the hidden layer's weights and biases."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from medbench.core.arrays import Floats
from medbench.core.options import NonNegative
from medbench.core.samples import Samples
from medbench.models.elm.kernel.solve import penalised_solve
from medbench.models.elm.layer import HiddenLayer
from medbench.models.elm.swarm.model import Landscape, Machine, SwarmClassifier
from medbench.models.elm.swarm.space import LayerSpace


@dataclass(kw_only=True, eq=False)
class PSOELM(SwarmClassifier, tag="pso_elm"):
    """Extreme learning machine whose hidden layer is found by a particle swarm.

    A particle's fitness is its squared error on held-out training rows. Between near-equal
    errors, the smaller ‖B‖ wins.
    """

    ridge: Annotated[NonNegative, "Penalty on B. With 0 there is no intercept either."] = 0.1
    near: Annotated[NonNegative, "Errors within this share of each other count as equal."] = 0.01

    def _landscape(self, data: Samples, rng: np.random.Generator) -> Landscape:
        return LayerLandscape(self, data, rng)

    def size(self) -> int:
        return self.hidden


@dataclass(frozen=True, eq=False)
class LayerMachine(Machine, tag="layer_machine"):
    layer: HiddenLayer
    weights: Annotated[Floats, "nodes × classes"]
    intercept: Annotated[Floats, "classes"]

    def __call__(self, X: Floats) -> Floats:
        return self.layer.times(X, self.weights) + self.intercept


class LayerLandscape(Landscape):
    def __init__(self, model: PSOELM, data: Samples, rng: np.random.Generator) -> None:
        super().__init__(data, data, model.validation, rng)
        self.model, self.near = model, model.near
        self.space = LayerSpace(data.X, self.X, model.hidden, model.activation, model.init)
        self.dimensions, self.cells = self.space.dimensions, model.hidden * len(data)
        weights = np.ones(self.cut) if self.weights is None else self.weights
        self.root, self.averaging = np.sqrt(weights), weights / weights.sum()
        self.mean_T = self.averaging @ self.T * bool(model.ridge)
        self.centred_T = (self.T - self.mean_T) * self.root[:, None]

    def held_out(self, positions: Floats) -> tuple[Floats, Floats]:
        ridge, solver, T = self.model.ridge, self.model.solver, self.centred_T
        every = self.space.hidden(positions)
        Ht, held = every[..., : self.cut], every[..., self.cut :]
        if ridge:
            every -= (Ht @ self.averaging)[..., None]
        if self.weights is not None:
            Ht *= self.root
        if self.space.nodes <= self.cut:
            B = penalised_solve(Ht @ Ht.mT, ridge, Ht @ T, solver)
        else:
            B = Ht @ penalised_solve(Ht.mT @ Ht, ridge, T, solver)
        return held.mT @ B + self.mean_T, B

    def machine(self, position: Floats) -> LayerMachine:
        layer, data, ridge = self.space.layer(position), self.data, self.model.ridge
        problem = layer.problem(data, data.targets(), intercept=bool(ridge))
        return LayerMachine(layer, *problem.solve(ridge)[:2])
