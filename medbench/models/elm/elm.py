"""Extreme learning machine: random hidden nodes, and output weights by least squares."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, Self

import numpy as np

from medbench.core.activations import Activation
from medbench.core.arrays import BLOCK_CELLS, Floats
from medbench.core.classifier import Classifier
from medbench.core.memory import check_memory
from medbench.core.method import Needs
from medbench.core.options import Count, NonNegative, Options
from medbench.core.ridge import LeastSquares, RowIndex
from medbench.core.samples import Samples
from medbench.core.splitting import Fold
from medbench.core.state import fitted
from medbench.models.elm.layer import HiddenLayer, InitOption, random_layer
from medbench.models.elm.widths import prefix_outputs


@dataclass(kw_only=True, eq=False)
class ELM(Classifier, tag="elm"):
    """Extreme learning machine: a random hidden layer and a ridge output layer.

    H = g(XW + b), and B minimises ‖HB − T‖² + ridge·‖B‖². The classic form is
    `init: uniform, ridge: 0`, for which B = H⁺T.
    """

    hidden: Annotated[Count, "Hidden nodes."] = 500
    activation: Annotated[Activation, "The nodes' function, g."] = "sigmoid"
    init: InitOption = "scaled"
    ridge: Annotated[
        NonNegative | Literal["auto"], "Penalty on B; `auto` picks it by leave-one-out error."
    ] = "auto"
    intercept: Annotated[
        bool | Literal["auto"], "An unpenalised output bias; `auto` has one unless `ridge` is 0."
    ] = "auto"
    dtype: Annotated[
        Literal["float64", "float32"], "Precision of H; `float32` is faster on tall data."
    ] = "float64"

    fits_least_squares = True

    layer_: HiddenLayer = fitted()
    weights_: Annotated[Floats, "nodes × classes"] = fitted()
    intercept_: Annotated[Floats, "classes"] = fitted()

    @property
    def needs(self) -> Needs:
        return Needs(scale="standard" if self.init == "scaled" else "symmetric", weights=True)

    def _fit(self, data: Samples) -> None:
        layer = self.layer_ = self._layer(data.X)
        problem = self._problem(lambda rows: layer(data.X[rows]), data)
        self.weights_, self.intercept_, self.ridge_ = problem.solve(self.ridge, data.groups)
        if problem.H is not None and data.X.shape[1] > len(data):
            self._training_scores = problem.H @ self.weights_ + self.intercept_

    def _scores(self, X: Floats) -> Floats:
        return self.layer_.times(X, self.weights_) + self.intercept_

    def size(self) -> int:
        return self.hidden

    def chosen(self) -> Options:
        return {"ridge": self.ridge_} if self.ridge == "auto" else {}

    @property
    def _has_intercept(self) -> bool:
        return self.ridge != 0 if self.intercept == "auto" else self.intercept

    def _layer(self, X: Floats) -> HiddenLayer:
        held = self.hidden * (2 * X.shape[1] + 5 * min(len(X), self.hidden))
        check_memory(held, f"A layer of {self.hidden:,} nodes", "Lower `hidden`.")
        return random_layer(X, self.hidden, self.activation, self.init, self.seed, self.dtype)

    def _problem(self, features: Callable[[RowIndex], Floats], data: Samples) -> LeastSquares:
        return LeastSquares(
            features, self.hidden, data.targets(), data.weights, intercept=self._has_intercept
        )

    @classmethod
    def score_grid(
        cls, candidates: Sequence[Self], data: Samples, folds: Sequence[Fold]
    ) -> list[Floats]:
        """Scores a grid. Candidates that differ only in width share the widest layer."""
        families: dict[tuple[Any, ...], list[int]] = defaultdict(list)
        for index, model in enumerate(candidates):
            families[tuple({**vars(model), "hidden": 0}.values())].append(index)
        scored = [np.empty((len(candidates), len(fold.test), data.n_classes)) for fold in folds]
        for scores, fold in zip(scored, folds, strict=True):
            train, test = data.take(fold.train), data.X[fold.test]
            for indices in families.values():
                widths = [candidates[index].hidden for index in indices]
                widest = replace(candidates[indices[0]], hidden=max(widths))
                scores[indices] = widest._score_widths(widths, train, test)
        return list(scored)

    def _score_widths(self, widths: list[int], train: Samples, test: Floats) -> list[Floats]:
        if len(train) * self.hidden > 25 * BLOCK_CELLS:
            return [
                replace(self, hidden=width).fit_samples(train).outputs(test) for width in widths
            ]
        layer = self._layer(train.X)
        H, H_test = layer(train.X), layer(test)
        outputs: dict[int, Floats] = {}
        if self.ridge != "auto" and len(widths) > 1:
            outputs = prefix_outputs(H, train, H_test, widths, self.ridge, self._has_intercept)
        for width in set(widths) - set(outputs):
            problem = replace(self, hidden=width)._problem(H[:, :width].__getitem__, train)
            B, intercept, _ = problem.solve(self.ridge, train.groups)
            outputs[width] = H_test[:, :width] @ B + intercept
        return [outputs[width] for width in widths]
