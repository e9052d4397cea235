"""Extreme learning machine with sparse output weights, which drops most nodes (Liang et al.)."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np

from medbench.core.activations import Activation
from medbench.core.arrays import Floats
from medbench.core.options import Count, InnerShare, NonNegative, Options
from medbench.core.samples import Samples
from medbench.core.splitting import count_units, kfold
from medbench.models.elm.layer import HiddenLayer, RandomLayerClassifier
from medbench.models.elm.sparse.system import Parts, System

# Tried by `l1: auto`, as shares of the l1 that makes every weight 0.
PATH = np.geomspace(0.5, 0.01, 10)
_INNER_FOLDS = 3
# Correlations below this share of the rows' weight are the rounding error of constant nodes.
_NOISE = 1e-9


@dataclass(kw_only=True, eq=False)
class L1L2ELM(RandomLayerClassifier, tag="l1l2_elm"):
    """ELM with an elastic-net output layer: it draws many nodes and keeps a few.

    H = g(XW + b), and B minimises ‖HB + c − T‖² + l1·‖B‖₁ + l2·‖B‖². Nodes whose weights are
    all 0 are dropped, which makes prediction fast. `l1: 0` is the ridge ELM.
    """

    hidden: Annotated[Count, "Hidden nodes to choose from."] = 1000
    activation: Annotated[Activation, "The nodes' function, g."] = "tanh"
    l1: Annotated[
        NonNegative | Literal["auto"],
        "Penalty on ‖B‖₁; `auto` picks it by squared error on three inner folds.",
    ] = "auto"
    l2: Annotated[
        NonNegative | Literal["auto"],
        "Penalty on ‖B‖²; `auto` equals `l1`, or is picked by leave-one-out error if `l1` is 0.",
    ] = "auto"
    tolerance: Annotated[InnerShare, "The duality gap to reach, over the objective."] = 1e-4
    max_steps: Annotated[Count, "The most Newton steps for one class and one penalty."] = 1000

    def _fit(self, data: Samples) -> None:
        rows = min(len(data), _INNER_FOLDS * self.hidden)
        layer = self._layer(data.X, 3 * max(rows, data.X.shape[1]))
        # Two classes have opposite targets, and so opposite weights: one solve serves both.
        T = data.targets()[:, int(data.n_classes == 2) :]
        B, intercept = (self._ridge if self.l1 == 0 else self._sparse)(layer, data, T)
        if data.n_classes == 2:
            B, intercept = np.hstack([-B, B]), np.hstack([-intercept, intercept])
        alive = np.flatnonzero(B.any(axis=1))
        if not len(alive):
            self.note("no hidden node kept a weight, so every row gets the same class")
        self.layer_, self.weights_, self.intercept_ = layer.take(alive), B[alive], intercept

    def chosen(self) -> Options:
        penalties = {"l1": self.l1_, "l2": self.l2_}
        return {name: value for name, value in penalties.items() if getattr(self, name) == "auto"}

    def _l2_with(self, l1: float) -> float:
        return l1 if self.l2 == "auto" else self.l2

    def _ridge(self, layer: HiddenLayer, data: Samples, T: Floats) -> tuple[Floats, Floats]:
        self.l1_ = 0.0
        B, intercept, self.l2_ = layer.problem(data, T, intercept=True).solve(self.l2, data.groups)
        return B, intercept

    def _sparse(self, layer: HiddenLayer, data: Samples, T: Floats) -> tuple[Floats, Floats]:
        if self.l1 == "auto":
            groups = data.groups if count_units(data.y, data.groups) > 1 else None
            folds = kfold(data.y, groups, _INNER_FOLDS, np.random.default_rng(self.seed))
            parts = Parts(layer, data, T, [fold.test for fold in folds])
            whole = parts.system()
            path = PATH * max(_NOISE * whole.weight, *(net.ceiling for net in whole.nets))
            errors = [self._errors(parts, x, path, whole.weight) for x in range(len(folds))]
            self.l1_ = float(path[np.sum(errors, axis=0).argmin()])
        else:
            whole, self.l1_ = Parts(layer, data, T, [np.arange(len(data))]).system(), self.l1
        self.l2_ = self._l2_with(self.l1_)
        return self._solve(whole, self.l1_, self.l2_)

    def _errors(self, parts: Parts, held: int, path: Floats, weight: float) -> list[float]:
        """One part's squared error along the path, after training on the others."""
        system = parts.system(without=held)
        # The loss is a sum over rows, so fewer rows take smaller penalties.
        share = system.weight / weight
        fits = (self._solve(system, share * l1, share * self._l2_with(l1)) for l1 in path)
        return [parts.squared_error(held, B, intercept) for B, intercept in fits]

    def _solve(self, system: System, l1: float, l2: float) -> tuple[Floats, Floats]:
        reached = [net.solve(l1, l2, self.tolerance, self.max_steps) for net in system.nets]
        short = "the solver stopped short of its tolerance; raise `max_steps` or the penalties"
        if not all(reached) and short not in self.notes_:
            self.note(short)
        B = np.stack([net.b for net in system.nets], axis=1)
        return B, system.mean_T - system.mean_H @ B
