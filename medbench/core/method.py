"""What models and reducers have in common: options, needs, and scikit-learn's conventions."""

from dataclasses import dataclass, fields
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from medbench.core.arrays import Floats
from medbench.core.errors import FitError, suggestion
from medbench.core.inputs import as_matrix, class_codes, columns_of, one_for_each_row
from medbench.core.samples import Columns, Samples
from medbench.core.state import Saved, fitted

Scaling = Literal["none", "unit", "symmetric", "standard", "decimal"]


@dataclass(frozen=True, kw_only=True)
class Needs:
    """How the engine prepares a method's input. A flag means "give them to me as they are"."""

    scale: Scaling = "none"
    missing: bool = False
    categories: bool = False
    unlabelled: bool = False
    weights: bool = False
    # Wild values are never clipped, so that the method's equation holds for every row.
    extremes: bool = False


@dataclass(kw_only=True, eq=False)
class Method(Saved):
    """Fields are options, and what a fit learns: those are `fitted()`, and end in `_`."""

    seed: int = 0

    role: ClassVar[str]

    n_features_in_: int = fitted()

    @property
    def needs(self) -> Needs:
        return Needs()

    def note(self, text: str) -> None:
        """Tell the user something about this fit, such as a solver that stopped short."""
        self.notes_.append(text)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self) if field.init}

    def set_params(self, **options: Any) -> Self:
        valid = self.get_params()
        for name, value in options.items():
            if name not in valid:
                raise FitError(f"Unknown option '{name}'. {suggestion(name, valid)}")
            setattr(self, name, value)
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn import utils

        classifies = self.role == "classifier"
        return utils.Tags(
            estimator_type=self.role,
            target_tags=utils.TargetTags(required=classifies),
            classifier_tags=utils.ClassifierTags() if classifies else None,
            transformer_tags=None if classifies else utils.TransformerTags(),
            input_tags=utils.InputTags(allow_nan=self.needs.missing),
        )

    def _begin(self, data: Samples) -> Samples:
        self.notes_: list[str] = []
        self.n_features_in_ = data.X.shape[1]
        return data if self.needs.unlabelled else data.labelled()

    def _samples(
        self,
        X: ArrayLike,
        y: ArrayLike | None,
        groups: ArrayLike | None,
        weights: ArrayLike | None,
        columns: Columns | None,
    ) -> tuple[Samples, NDArray[Any]]:
        """A caller's arrays as `Samples`, with the classes that the codes stand for."""
        matrix = as_matrix(X, missing=self.needs.missing)
        n_rows, width = matrix.shape
        labels = np.full(n_rows, np.nan) if y is None else one_for_each_row(y, n_rows, "y")
        classes, codes = class_codes(labels, unlabelled=self.needs.unlabelled)
        group_codes = row_weights = None
        if groups is not None:
            named = one_for_each_row(groups, n_rows, "groups")
            group_codes = np.unique(named, return_inverse=True)[1]
        if weights is not None:
            if not self.needs.weights:
                raise FitError(f"{type(self).__name__} has no loss that rows can weigh on.")
            row_weights = one_for_each_row(weights, n_rows, "sample_weight").astype(float)
            if not (row_weights > 0).all():
                raise FitError("Every sample_weight must be above 0.")
        columns = columns or columns_of(X, width)
        return Samples(matrix, codes, len(classes), columns, group_codes, row_weights), classes

    def _matrix(self, X: ArrayLike) -> Floats:
        if not hasattr(self, "n_features_in_"):
            raise FitError(f"Call fit on this {type(self).__name__} first.")
        return as_matrix(X, missing=self.needs.missing, width=self.n_features_in_)
