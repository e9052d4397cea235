"""Multinomial logistic regression with an L2 penalty, by Newton's method."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from medbench.core.arrays import Floats
from medbench.core.classifier import ProbabilisticClassifier
from medbench.core.linalg import RowSpan
from medbench.core.method import Needs
from medbench.core.options import Positive
from medbench.core.samples import Samples
from medbench.core.state import fitted
from medbench.models.baselines.log_loss import LogLoss, affords_hessian
from medbench.models.baselines.posterior import posterior

# Past this size an eigendecomposition costs more than the iterations that it saves.
_MAX_AXES = 1_500


@dataclass(kw_only=True, eq=False)
class Logistic(ProbabilisticClassifier, tag="logistic"):
    """Logistic regression, multinomial for many classes, with an L2 penalty.

    It minimises ½‖W‖² + C·Σ −log P(class | row). The intercept is not penalised, and two
    classes share one weight vector.
    """

    C: Annotated[Positive, "Weight of the loss against the penalty; smaller is smoother."] = 1.0

    weights_: Annotated[Floats, "classes × features"] = fitted()
    intercept_: Annotated[Floats, "classes"] = fitted()

    @property
    def needs(self) -> Needs:
        return Needs(scale="standard", weights=True, extremes=True)

    def _fit(self, data: Samples) -> None:
        coordinates, lift = _axes(data.X, data.n_classes)
        W, self.intercept_, converged = LogLoss(coordinates, data, self.C).minimise()
        self.weights_ = lift(W)
        if not converged:
            self.note("logistic regression stopped short of its optimum; lower C")

    def _scores(self, X: Floats) -> Floats:
        return posterior(X @ self.weights_.T + self.intercept_)


def _axes(X: Floats, n_classes: int) -> tuple[Floats, Callable[[Floats], Floats]]:
    """The rows on axes that make the problem cheap, and the way back for rows of weights.

    A rotation leaves the penalty as it is. Wide data needs only the span of its rows, and on
    principal axes conjugate gradients need few steps.
    """
    n_rows, width = X.shape
    if n_rows < width and n_rows <= _MAX_AXES:
        span = RowSpan(X)
        return span.coordinates, span.lift
    if width > _MAX_AXES or affords_hessian(n_rows, width + 1, n_classes):
        return X, lambda W: W
    mean = X.mean(axis=0)
    V = np.linalg.eigh(X.T @ X / n_rows - np.outer(mean, mean))[1]
    return X @ V, lambda W: W @ V.T
