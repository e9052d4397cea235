"""The contract of a model. A subclass writes `_fit` and `_scores`."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from medbench.core.arrays import Floats, Ints
from medbench.core.caller_inputs import one_for_each_row, row_weights
from medbench.core.draws import resampled_rows
from medbench.core.errors import FitError
from medbench.core.method import Method, Needs
from medbench.core.options import Options
from medbench.core.protocols import IsLinear
from medbench.core.samples import Columns, Samples
from medbench.core.state import fitted

ScoreScale = Literal["probability", "least squares", "other"]

# A probability of 0, as a vote can give, has no finite log odds.
_LEAST_PROBABILITY = 1e-15


@dataclass(kw_only=True, eq=False)
class Classifier(Method):
    role: ClassVar[str] = "classifier"
    # Each class's score is a least-squares fit to targets of +1 and −1.
    fits_least_squares: ClassVar[bool] = False
    # What a saved model holds of the training rows, if enough to work some of them out.
    rows_kept: ClassVar[str] = ""
    # It has nothing to fit without follow-up times.
    requires_times: ClassVar[bool] = False
    # How its partial likelihood departs from the usual one, for the methods paragraph.
    adaptation: ClassVar[str] = ""

    n_classes_: int = fitted()
    present_: Annotated[Ints, "classes"] = fitted()

    @abstractmethod
    def _fit(self, data: Samples) -> None:
        """Learn from rows in which each of at least two classes occurs."""

    @abstractmethod
    def _scores(self, X: Floats) -> Floats:
        """Class scores, a column each. The largest wins, and each column alone ranks the rows."""

    @property
    def needs(self) -> Needs:
        return Needs(scale="standard")

    @property
    def gives_probabilities(self) -> bool:
        return False

    @property
    def gives_scores(self) -> bool:
        """Whether the outputs can rank the rows, and do not merely mark the predicted class."""
        return True

    @property
    def models_hazard(self) -> bool:
        """Whether the fit's sum s is a log cumulative hazard, so that risk = 1 − exp(−exp(s))."""
        return False

    @property
    def picks_its_penalty(self) -> bool:
        """Whether an option leaves the penalty to the training rows' marginal likelihood."""
        return False

    @property
    def score_scale(self) -> ScoreScale:
        """The meaning of a score. With "least squares", (score + 1)/2 estimates a risk."""
        if self.gives_probabilities:
            return "probability"
        return "least squares" if self.fits_least_squares else "other"

    def added_terms(self, columns: Columns) -> int:
        """The number of terms that it fits besides one for each column, as splines add."""
        return 0

    def size(self) -> int | None:
        """The number of hidden nodes, hyperboxes, leaves or support vectors."""
        return None

    def chosen(self) -> Options:
        """The values that the fit picked for options left to it."""
        return {}

    def fit_samples(self, data: Samples) -> Self:
        """Fit on prepared rows, from which some classes may be absent."""
        self.n_classes_ = data.n_classes
        # A fit that has its training rows' scores at hand may leave them here.
        self._training_scores: Floats | None = None
        data, self.present_ = self._begin(data).compacted()
        if data.n_classes == 0:
            raise FitError("No training row has a label.")
        if self.is_constant:
            self.note("a training set held one class only")
        else:
            self._fit(data)
        return self

    @property
    def is_constant(self) -> bool:
        """Whether training held only one class, so that `_fit` never ran."""
        return len(self.present_) == 1

    def outputs(self, X: Floats) -> Floats:
        """Scores of prepared rows, with a column for every class, seen in training or not."""
        scores = np.ones((len(X), 1)) if self.is_constant else self._scores(X)
        return self.for_all_classes(scores, self.present_, self.n_classes_)

    def training_outputs(self) -> Floats | None:
        """The `outputs` of the rows that were just learned, if they cost nothing."""
        if self._training_scores is None:
            return None
        return self.for_all_classes(self._training_scores, self.present_, self.n_classes_)

    def for_all_classes(self, scores: Floats, present: Ints, n_classes: int) -> Floats:
        if not np.isfinite(scores).all():
            raise FitError("The model's scores are not finite; its options are too extreme.")
        if len(present) == n_classes:
            return scores
        never = 0.0 if self.gives_probabilities else -np.inf
        full = np.full((*scores.shape[:-1], n_classes), never)
        full[..., present] = scores
        return full

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
        columns: Columns | None = None,
    ) -> Self:
        """Fit on X as it is: outside a spec, scaling is the caller's job (see `needs`).

        A model with no loss for `sample_weight` to weigh on gets rows repeated in proportion.
        """
        data, self.classes_ = self._samples(X, y, groups, columns)
        if sample_weight is not None:
            weights = row_weights(sample_weight, len(data))
            if self.needs.weights:
                data = replace(data, weights=weights)
                data = data if weights.all() else data.take(weights > 0)
            else:
                rows = resampled_rows(weights, np.random.default_rng(self._callers_seed))
                # Copies of a row must stay on one side of any validation split.
                units = np.arange(len(data)) if data.groups is None else data.groups
                data = replace(data, groups=units).take(rows)
        return self._fit_for_caller(data)

    def class_scores(self, X: ArrayLike) -> Floats:
        """Scores, with a column for each of `classes_`."""
        return self.outputs(self._matrix(X))

    def decision_function(self, X: ArrayLike) -> Floats:
        """Class scores as scikit-learn expects them: two classes have a single column.

        A model of probabilities gives log odds.
        """
        margins = self._margins_of(self._matrix(X))
        return margins[:, 1] - margins[:, 0] if margins.shape[1] == 2 else margins

    def _margins_of(self, X: Floats) -> Floats:
        return self.outputs(X)

    @property
    def coef_(self) -> Floats:
        """A linear model's weights in `decision_function`: a row a class, or one for two."""
        if not isinstance(self, IsLinear) or self.is_constant or self.linear_form().splines:
            raise AttributeError(f"{self!r} has no `coef_`, since it is not linear in its columns.")
        weights = self.linear_form().weights
        return weights[1:] - weights[0] if len(weights) == 2 else weights

    def set_score_request(self, **requests: bool | str | None) -> Self:
        """Asks for `sample_weight` to be routed to `score`: True, False or an alias."""
        return self._requesting("score", requests)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        winners: Ints = self.class_scores(X).argmax(axis=1)
        return np.asarray(self.classes_[winners])

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The accuracy of the predictions for X."""
        y_pred = self.predict(X)
        weights = None if sample_weight is None else row_weights(sample_weight, len(y_pred))
        return float(np.average(y_pred == one_for_each_row(y, len(y_pred), "y"), weights=weights))


@dataclass(kw_only=True, eq=False)
class ProbabilisticClassifier(Classifier):
    """A model whose scores estimate class probabilities."""

    gives_probabilities = True

    def _log_scores(self, X: Floats) -> Floats:
        """Each class's log probability, give or take a constant for each row."""
        return _logarithms(self._scores(X))

    def _margins_of(self, X: Floats) -> Floats:
        has_all = not self.is_constant and len(self.present_) == self.n_classes_
        return self._log_scores(X) if has_all else _logarithms(self.outputs(X))

    def predict_proba(self, X: ArrayLike) -> Floats:
        return self.class_scores(X)


def _logarithms(probabilities: Floats) -> Floats:
    logarithms: Floats = np.log(np.maximum(probabilities, _LEAST_PROBABILITY))
    return logarithms
