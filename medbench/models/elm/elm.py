"""Extreme learning machine: random hidden nodes, and output weights by least squares."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, Self

import numpy as np
import scipy

from medbench.core.arrays import BLOCK_CELLS, Floats
from medbench.core.linalg import triangular_factor
from medbench.core.options import NonNegative, Options
from medbench.core.ridge import LeastSquares
from medbench.core.samples import Samples
from medbench.core.splitting import Fold
from medbench.models.elm.layer import HiddenLayer, RandomLayerClassifier

# Past this condition number a prefix needs the pseudo-inverse's truncation.
_WORST_CONDITION = 1e10


@dataclass(kw_only=True, eq=False)
class ELM(RandomLayerClassifier, tag="elm"):
    """Extreme learning machine: a random hidden layer and a ridge output layer.

    H = g(XW + b), and B minimises ‖HB − T‖² + ridge·‖B‖². The classic form is
    `init: uniform, ridge: 0`, for which B = H⁺T.
    """

    ridge: Annotated[
        NonNegative | Literal["auto"], "Penalty on B; `auto` picks it by leave-one-out error."
    ] = "auto"
    intercept: Annotated[
        bool | Literal["auto"], "An unpenalised output bias; `auto` has one unless `ridge` is 0."
    ] = "auto"
    dtype: Annotated[
        Literal["float64", "float32"], "Precision of H; `float32` is faster on tall data."
    ] = "float64"

    def _fit(self, data: Samples) -> None:
        self.layer_ = self._drawn(data.X)
        problem = self.layer_.problem(data, data.targets(), intercept=self._has_intercept)
        self.weights_, self.intercept_, self.ridge_ = problem.solve(self.ridge, data.groups)
        if problem.H is not None and data.X.shape[1] > len(data):
            self._training_scores = problem.H @ self.weights_ + self.intercept_

    def chosen(self) -> Options:
        return {"ridge": self.ridge_} if self.ridge == "auto" else {}

    @property
    def _has_intercept(self) -> bool:
        return self.ridge != 0 if self.intercept == "auto" else self.intercept

    def _drawn(self, X: Floats) -> HiddenLayer:
        return self._layer(X, 2 * X.shape[1] + 5 * min(len(X), self.hidden), self.dtype)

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
        layer, intercept = self._drawn(train.X), self._has_intercept
        H, H_test = layer(train.X), layer(test)
        outputs: dict[int, Floats] = {}
        if self.ridge != "auto" and len(widths) > 1:
            outputs = prefix_outputs(H, train, H_test, widths, self.ridge, intercept)
        for width in set(widths) - set(outputs):
            prefix, T = H[:, :width].__getitem__, train.targets()
            problem = LeastSquares(prefix, width, T, train.weights, intercept=intercept)
            B, c, _ = problem.solve(self.ridge, train.groups)
            outputs[width] = H_test[:, :width] @ B + c
        return [outputs[width] for width in widths]


def prefix_outputs(
    H: Floats, train: Samples, H_test: Floats, widths: Sequence[int], ridge: float, intercept: bool
) -> dict[int, Floats]:
    """Held-out outputs of each well-conditioned prefix of a layer, from one factorisation.

    With H = QR, the first k nodes have B = R_k⁻¹(QᵀT)_k, and R_k⁻¹ is the corner of R⁻¹. So
    their outputs are a running sum over the columns of H_test·R⁻¹.
    """
    T = train.targets()
    mean_T: Floats = np.zeros(T.shape[1])
    if intercept:
        mean_H, mean_T = (np.average(part, axis=0, weights=train.weights) for part in (H, T))
        H, H_test, T = H - mean_H, H_test - mean_H, T - mean_T
    stacked = np.vstack([H.T, T.T]).T
    if train.weights is not None:
        stacked *= np.sqrt(train.weights)[:, None]
    if ridge:
        stacked = np.vstack([stacked, np.sqrt(ridge) * np.eye(H.shape[1], stacked.shape[1])])
    factor = triangular_factor(stacked)
    pivots = np.abs(np.diag(factor))[: H.shape[1]]
    usable = int(np.cumprod(pivots > pivots.max() / _WORST_CONDITION).sum())
    if not usable:
        return {}
    R, rotated = factor[:usable, :usable], factor[:usable, H.shape[1] :]
    inverse = scipy.linalg.lapack.dtrtri(R)[0]
    with np.errstate(over="ignore"):
        squared = np.square(R).sum(axis=0).cumsum() * np.square(inverse).sum(axis=0).cumsum()
    usable = int((squared < _WORST_CONDITION**2).sum())
    basis = H_test[:, :usable] @ inverse[:usable, :usable]
    served = [width for width in widths if width <= usable]
    # One product serves every width, since a prefix's weights are 0 past its end.
    masked = (np.arange(usable)[:, None, None] < np.array(served)[:, None]) * rotated[:usable, None]
    outputs = basis @ masked.reshape(usable, -1) + np.tile(mean_T, len(served))
    by_width = outputs.reshape(len(basis), -1, len(mean_T)).swapaxes(0, 1)
    return dict(zip(served, by_width, strict=True))
