"""The base of `pso_elm` and `pso_kelm`: the swarm's options, its flight, and its history."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Annotated, Literal

import numpy as np

from medbench.core.activations import Activation
from medbench.core.arrays import Floats, Ints, row_blocks
from medbench.core.classifier import Classifier
from medbench.core.memory import check_memory
from medbench.core.method import Needs
from medbench.core.options import Count, InnerShare, NonNegative, OnlyIf, Positive
from medbench.core.samples import Samples
from medbench.core.splitting import holdout
from medbench.core.state import Saved, fitted
from medbench.models.elm.kernel.solve import Solver
from medbench.models.elm.layer import Init
from medbench.models.elm.swarm.flight import Leader, Motion, fly, redraw
from medbench.models.elm.swarm.space import SpanCoordinates

# Particles are judged in batches whose working arrays stay in the processor's cache.
_BATCH_CELLS = 250_000
# `pso_elm` has no `search`, and always has the layer.
_WITH_LAYER = OnlyIf("search", "input_weights")


class Machine(Saved, ABC):
    """A fitted network."""

    @abstractmethod
    def __call__(self, X: Floats) -> Floats:
        """Each row's class scores."""


class Landscape(ABC):
    """The fitness and the network of any particle, for one training set."""

    dimensions: int
    # The values in one particle's largest working array.
    cells: int
    # Errors within this share of each other count as equal.
    near = 0.0

    def __init__(
        self, data: Samples, judged: Samples, validation: float, rng: np.random.Generator
    ) -> None:
        """Splits `judged` into rows that fit and judge particles. Networks are built on `data`."""
        fold = holdout(judged.y, judged.groups, validation, rng)
        ordered = judged.take(np.concatenate(fold))
        self.data, self.X, self.cut = data, ordered.X, len(fold.train)
        self.T, self.held_T = np.split(ordered.targets(), [self.cut])
        self.weights = None if ordered.weights is None else ordered.weights[: self.cut]
        held = np.ones(len(fold.test)) if ordered.weights is None else ordered.weights[self.cut :]
        self.shares = held / (held.sum() * data.n_classes)

    @abstractmethod
    def held_out(self, positions: Floats) -> tuple[Floats, Floats]:
        """Each particle's outputs on the held-out rows, and its output weights."""

    @abstractmethod
    def machine(self, position: Floats) -> Machine:
        """One particle's network, with output weights from all the training rows."""

    def fitness(self, positions: Floats) -> tuple[Floats, Floats]:
        errors, sizes = np.empty((2, len(positions)))
        for batch in row_blocks(len(positions), self.cells, _BATCH_CELLS):
            outputs, B = self.held_out(positions[batch])
            errors[batch] = np.square(outputs - self.held_T).sum(axis=2) @ self.shares
            sizes[batch] = np.square(B).sum(axis=(1, 2))
        return errors, sizes


@dataclass(kw_only=True, eq=False)
class SwarmClassifier(Classifier):
    hidden: Annotated[Count, _WITH_LAYER, "Nodes of the layer whose weights a particle holds."] = 20
    activation: Annotated[Activation, _WITH_LAYER, "The nodes' function."] = "sigmoid"
    init: Annotated[
        Init,
        _WITH_LAYER,
        "`scaled` keeps nodes out of saturation; with `uniform` a particle is W itself.",
    ] = "scaled"
    particles: Annotated[Count, "The size of the swarm."] = 20
    iterations: Annotated[Count, "Moves of the swarm."] = 50
    tolerance: Annotated[NonNegative, "Stop once the held-out squared error is below this."] = 0.0
    validation: Annotated[InnerShare, "Share of the training rows that judges particles."] = 0.3
    first_inertia: Annotated[NonNegative, "ω at the first move."] = 0.9
    last_inertia: Annotated[NonNegative, "ω at the last move."] = 0.4
    own_pull: Annotated[NonNegative, "c₁, towards a particle's own best position."] = 2.0
    swarm_pull: Annotated[NonNegative, "c₂, towards the swarm's best position."] = 2.0
    top_speed: Annotated[Positive, "The longest step along one axis, which spans 2."] = 0.4
    move: Annotated[
        Literal["swarm", "redraw"],
        "`redraw` is the control: one new random particle an iteration, and the last is kept.",
    ] = "swarm"
    solver: Annotated[Solver, "How each particle's output weights are solved."] = "cholesky"
    row_span: Annotated[
        bool, "On wide data, search in the span of the training rows, at a cost free of width."
    ] = True
    stages: Annotated[
        bool, "Keep each iteration's best network, to draw test accuracy by iteration."
    ] = False

    fits_least_squares = True

    span_: SpanCoordinates | None = fitted()
    machines_: list[Machine] = fitted()

    @abstractmethod
    def _landscape(self, data: Samples, rng: np.random.Generator) -> Landscape: ...

    @property
    def _has_layer(self) -> bool:
        return True

    @property
    def needs(self) -> Needs:
        literal = self._has_layer and self.init == "uniform"
        return Needs(scale="symmetric" if literal else "standard", weights=True)

    def _fit(self, data: Samples) -> None:
        self.span_ = None
        if self.row_span and data.X.shape[1] > len(data):
            self.span_, coordinates = SpanCoordinates.of(data.X, remainder=not self._has_layer)
            data = replace(data, X=coordinates)
        rng = np.random.default_rng(self.seed)
        landscape = self._landscape(data, rng)
        errors, stages = [], []
        kept: list[Floats] = []
        for position, error in self._flight(landscape, rng):
            if not self.stages:
                kept.clear()
            if not (kept and np.array_equal(position, kept[-1])):
                kept.append(position)
            errors.append(error)
            stages.append(len(kept) - 1)
            if error < self.tolerance:
                break
        self.errors_, self.stages_ = np.array(errors), np.array(stages)
        self.machines_ = [landscape.machine(position) for position in kept]

    def _flight(self, landscape: Landscape, rng: np.random.Generator) -> Iterator[Leader]:
        held = max(self.particles, self.iterations * self.stages) * landscape.dimensions
        remedy = "Lower `hidden` or `particles`, or put a reducer first."
        check_memory(5 * max(held, landscape.cells), "This swarm", remedy)
        if self.move == "redraw":
            return redraw(landscape.fitness, landscape.dimensions, self.iterations, rng)
        inertias = np.linspace(self.first_inertia, self.last_inertia, self.iterations)
        motion = Motion(inertias, self.own_pull, self.swarm_pull, self.top_speed)
        shape = (self.particles, landscape.dimensions)
        return fly(landscape.fitness, shape, motion, landscape.near, rng)

    def _inputs(self, X: Floats) -> Floats:
        return X if self.span_ is None else self.span_(X)

    def _scores(self, X: Floats) -> Floats:
        return self.machines_[-1](self._inputs(X))

    def curve(self) -> Floats:
        return self.errors_

    def staged_predictions(self, X: Floats) -> Ints | None:
        if not self.stages:
            return None
        inputs = self._inputs(X)
        predicted = np.stack([machine(inputs).argmax(axis=1) for machine in self.machines_])
        staged: Ints = predicted[self.stages_]
        return staged
