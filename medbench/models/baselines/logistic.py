"""Multinomial logistic regression with an L2 penalty or none, by Newton's method."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Literal

import numpy as np
from annotated_types import Ge, Le

from medbench.core.arrays import Bools, Floats
from medbench.core.equation import Equation, LinearForm, Pooling, term_columns, term_names
from medbench.core.errors import FitError
from medbench.core.linalg import RowSpan
from medbench.core.method import Needs
from medbench.core.options import OnlyIf, Options, Positive, Unless
from medbench.core.samples import Columns, Samples, numbered_columns
from medbench.core.splines import Spline, harrell_knots, spline_columns
from medbench.core.state import fitted
from medbench.models.baselines.evidence import likeliest_cost
from medbench.models.baselines.imputation import pooled_fit
from medbench.models.baselines.likelihood import Estimate, check_determined, maximum_likelihood
from medbench.models.baselines.log_loss import LogLoss, affords_hessian
from medbench.models.baselines.sparse_rows import SparseRows, usual_values
from medbench.models.linear import LinearClassifier

# Past this size an eigendecomposition costs more than the iterations that it saves.
_MAX_AXES = 1_500


@dataclass(kw_only=True, eq=False)
class Logistic(LinearClassifier, tag="logistic"):
    """Logistic regression: multinomial for many classes, with an L2 penalty by default.

    It minimises ½‖W‖² + C·Σ −log P(class | row). The intercept and `always` are not penalised,
    and two classes share one weight vector.
    """

    C: Annotated[
        Positive | Literal["auto"],
        OnlyIf("penalty", "l2"),
        "Weight of the loss against the penalty; smaller is smoother. `auto` picks it by the"
        " training rows' marginal likelihood.",
    ] = 1.0
    penalty: Annotated[
        Literal["l2", "none"] | None, "`none` is maximum likelihood, with Wald intervals."
    ] = "l2"
    splines: Annotated[
        tuple[str, ...], "Numeric columns that get a restricted cubic spline; `*` is any text."
    ] = ()
    knots: Annotated[
        int, Ge(3), Le(7), OnlyIf("splines"), "Knots of each spline, at Harrell's quantiles."
    ] = 4
    impute: Annotated[
        Literal["multiple", "median"],
        Unless("penalty", "l2"),
        "With `penalty: none`: missing values are imputed many times and the fits pooled, or take"
        " the median and an indicator.",
    ] = "multiple"
    imputations: Annotated[
        int,
        Ge(2),
        Le(1_000),
        Unless("penalty", "l2"),
        OnlyIf("impute", "multiple"),
        "The number of imputations.",
    ] = 20

    splines_: tuple[Spline, ...] = fitted(default=())
    spline_weights_: Annotated[Floats | None, "classes × spline terms"] = fitted(default=None)
    # Without a penalty: of the log odds against the first class, in the order of `equation`.
    covariance_: Annotated[Floats | None, "coefficients × coefficients"] = fitted(default=None)
    # The covariance is the sandwich estimate, for weighted rows or repeated patients.
    is_robust_: bool = fitted(default=False)
    pooling_: Pooling | None = fitted(default=None)

    @property
    def needs(self) -> Needs:
        is_plain = self.penalty != "l2"
        gaps = is_plain and self.impute == "multiple"
        return Needs(scale="standard", weights=True, extremes=True, reference=is_plain, gaps=gaps)

    def check_columns(self, columns: Columns) -> None:
        if len(self.splines):
            spline_columns(self.splines, columns, strict=True)

    def added_terms(self, columns: Columns) -> int:
        return (self.knots - 2) * len(spline_columns(self.splines, columns, strict=False))

    @property
    def picks_its_penalty(self) -> bool:
        return self.C == "auto" and self.penalty == "l2"

    def chosen(self) -> Options:
        return {"C": self.C_} if self.picks_its_penalty else {}

    def equation(self, columns: Columns | None = None) -> Equation:
        """The equation, given the names and the scaling of the columns that it was fitted on."""
        if self.is_constant:
            raise FitError("Training held one class only, so there is no equation.")
        if columns is None:
            names = getattr(self, "feature_names_in_", numbered_columns(self.n_features_in_).names)
            columns = Columns(names.astype(str))
        return self.linear_form().in_user_units(columns)

    def linear_form(self) -> LinearForm:
        W = self.weights_
        if self.spline_weights_ is not None:
            W = np.hstack([W, self.spline_weights_])
        return LinearForm(
            W, self.offsets_, self.splines_, self.covariance_, self.is_robust_, self.pooling_
        )

    def _fit(self, data: Samples) -> None:
        self.splines_, self.covariance_, self.is_robust_ = self._place_splines(data), None, False
        self.pooling_ = None
        X = np.hstack([data.X, self._spline_terms(data.X)]) if self.splines_ else data.X
        W, self.offsets_ = (self._penalised if self.penalty == "l2" else self._plain)(X, data)
        self.weights_ = np.ascontiguousarray(W[:, : self.n_features_in_])
        self.spline_weights_ = W[:, self.n_features_in_ :].copy() if self.splines_ else None

    def _free_terms(self, data: Samples) -> Bools:
        return data.columns.is_always[term_columns(data.columns, self.splines_)]

    def _penalised(self, X: Floats, data: Samples) -> tuple[Floats, Floats]:
        free = self._free_terms(data)
        lift: Callable[[Floats], Floats]
        sparse, is_plain = None, data.weights is None and not free.any()
        is_tall = X.shape[1] <= min(len(X), _MAX_AXES)
        is_tall &= not affords_hessian(len(X), X.shape[1] + 1, data.n_classes)
        if is_plain and is_tall and (usual := usual_values(X)) is not None:
            sparse = SparseRows(X, usual)
            coordinates, lift = X, partial(np.dot, b=sparse.axes.T)
        else:
            coordinates, lift = cheap_axes(X, data.n_classes, free)
        self.C_, start = 1.0 if self.C == "auto" else self.C, None
        loss = LogLoss(coordinates, data, self.C_, n_free=int(free.sum()), sparse=sparse)
        if self.C == "auto":
            self.C_, start = likeliest_cost(loss, coordinates, data)
        W, intercept, converged = loss.minimise(start)
        if not converged:
            self.note("logistic regression stopped short of its optimum; lower C")
        return lift(W), intercept

    def _plain(self, X: Floats, data: Samples) -> tuple[Floats, Floats]:
        names, gaps = term_names(data.columns, self.splines_), data.gaps
        if gaps is None or not gaps.absent.any():
            estimate = self._maximised(X, names, data)
        else:
            check_determined(X, data.n_classes)
            gaps = replace(gaps, owners=gaps.owners[term_columns(data.columns, self.splines_)])
            fit = partial(self._maximised, names=names, data=data)
            estimate, self.pooling_ = pooled_fit(
                X,
                gaps,
                data,
                fit,
                of_hazard=self.models_hazard,
                count=self.imputations,
                seed=self.seed,
            )
        self.covariance_, self.is_robust_ = estimate.covariance, estimate.is_robust
        self.notes_ += estimate.notes
        by_class = np.vstack([np.zeros(X.shape[1] + 1), estimate.coefficients])
        return by_class[:, :-1], by_class[:, -1].copy()

    def _maximised(self, X: Floats, names: list[str], data: Samples) -> Estimate:
        return maximum_likelihood(X, names, data)

    def _place_splines(self, data: Samples) -> tuple[Spline, ...]:
        if not len(self.splines):
            return ()
        splines = []
        # A reducer may have left a named column out, as when sets of predictors are compared.
        for column in spline_columns(self.splines, data.columns, strict=False):
            values, name = data.X[:, column], data.columns.names[column]
            if data.gaps is not None and (observed := data.gaps.observed(column)).any():
                values = values[observed]
            knots = harrell_knots(values, self.knots)
            if len(knots) < 3 or len(np.unique(values)) < len(knots):
                self.note(f"{name} has too few distinct values for a spline, so it stays straight")
                continue
            if len(knots) < self.knots:
                self.note(f"{name} has many equal values, so its spline has {len(knots)} knots")
            splines.append(Spline(column, knots))
        return tuple(splines)

    def _spline_terms(self, X: Floats) -> Floats:
        return np.hstack([spline.terms(X) for spline in self.splines_])

    def _sums(self, X: Floats) -> Floats:
        logits = super()._sums(X)
        if self.spline_weights_ is not None:
            logits += self._spline_terms(X) @ self.spline_weights_.T
        return logits


def cheap_axes(
    X: Floats, n_classes: int, free: Bools, max_rows: int = _MAX_AXES
) -> tuple[Floats, Callable[[Floats], Floats]]:
    """The rows on axes that make the problem cheap, and the way back for rows of weights.

    The `free` columns, which have no penalty, come first and as they are.
    """
    if not free.any():
        return _rotated(X, n_classes, max_rows)
    coordinates, lift = _rotated(X[:, ~free], n_classes, max_rows)

    def lift_all(W: Floats) -> Floats:
        weights = np.empty((len(W), len(free)))
        weights[:, free], weights[:, ~free] = W[:, : free.sum()], lift(W[:, free.sum() :])
        return weights

    return np.hstack([X[:, free], coordinates]), lift_all


def _rotated(X: Floats, n_classes: int, max_rows: int) -> tuple[Floats, Callable[[Floats], Floats]]:
    """A rotation, which leaves the penalty as it is.

    Wide data needs only the span of its rows, and on principal axes conjugate gradients need few
    steps.
    """
    n_rows, width = X.shape
    if n_rows < width and n_rows <= max_rows:
        span = RowSpan(X)
        return span.coordinates, span.lift
    if width > _MAX_AXES or affords_hessian(n_rows, width + 1, n_classes):
        return X, lambda W: W
    mean = X.mean(axis=0)
    V = np.linalg.eigh(X.T @ X / n_rows - np.outer(mean, mean))[1]
    return X @ V, lambda W: W @ V.T
