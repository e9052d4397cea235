"""The contract of a reducer. A subclass writes `_fit` and `_transform`, or `_select`."""

import sys
from abc import abstractmethod
from dataclasses import dataclass
from importlib import import_module
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from medbench.core.arrays import Bools, Floats, Ints, Texts
from medbench.core.caller_inputs import Names
from medbench.core.errors import FitError, suggestion
from medbench.core.method import Method, Needs
from medbench.core.samples import Columns, Samples
from medbench.core.state import fitted

_OUTPUTS = ("default", "pandas", "polars")


@dataclass(kw_only=True, eq=False)
class Reducer(Method):
    role: ClassVar[str] = "transformer"

    columns_: Columns = fitted()

    @abstractmethod
    def _fit(self, data: Samples) -> Columns:
        """Learn from the rows, and describe the columns that `_transform` will give."""

    @abstractmethod
    def _transform(self, X: Floats) -> Floats: ...

    @property
    def rowwise(self) -> bool:
        """Whether it learns nothing from any row, and so may run once for the whole dataset."""
        return False

    def selection(self) -> Texts | None:
        """The names of the columns that the fit chose, if it chooses among them."""
        return None

    def fit_samples(self, data: Samples) -> Self:
        self.columns_ = self._fit(self._begin(data).compacted()[0])
        return self

    def apply(self, X: Floats) -> Floats:
        return self._transform(X)

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
        columns: Columns | None = None,
    ) -> Self:
        data = self._samples(X, y, groups, columns)[0]
        self._names_in = data.columns.names
        return self._fit_for_caller(data)

    def transform(self, X: ArrayLike) -> Any:
        """Transforms X to an array, or to a data frame if `set_output` asked for one."""
        output, sklearn = self.apply(self._matrix(X)), sys.modules.get("sklearn")
        usual = "default" if sklearn is None else sklearn.get_config()["transform_output"]
        library = getattr(self, "_sklearn_output_config", {}).get("transform", usual)
        if library == "default":
            return output
        frame, names = import_module(library).DataFrame, self.get_feature_names_out().tolist()
        if library == "polars":
            return frame(output, schema=names, orient="row")
        return frame(output, columns=names, index=X.index if isinstance(X, frame) else None)

    def fit_transform(self, X: ArrayLike, y: ArrayLike | None = None, **roles: Any) -> Any:
        return self.fit(X, y, **roles).transform(X)

    def set_output(self, *, transform: str | None = None) -> Self:
        if transform is not None:
            if transform not in _OUTPUTS:
                raise FitError(f"Unknown output '{transform}'. {suggestion(transform, _OUTPUTS)}")
            # scikit-learn's `clone` carries over an attribute of this name.
            self._sklearn_output_config = {"transform": transform}
        return self

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> Names:
        """The output's column names. `input_features` names those of a fit to a bare array."""
        self._check_fitted()
        if input_features is None:
            return self.columns_.names.astype(object)
        given = np.asarray(input_features, dtype=object)
        if not np.array_equal(given, getattr(self, "feature_names_in_", given)):
            raise FitError("input_features is not equal to feature_names_in_.")
        if len(given) != self.n_features_in_:
            raise FitError(f"input_features should have length equal to {self.n_features_in_}.")
        renamed = dict(zip(getattr(self, "_names_in", given), given, strict=True))
        return np.array([renamed.get(x, x) for x in self.columns_.names.tolist()], dtype=object)

    @property
    def _needs_labels(self) -> bool:
        return not self.needs.unlabelled


@dataclass(kw_only=True, eq=False)
class Selector(Reducer):
    """A reducer that keeps some of the user's own columns."""

    needs = Needs(missing=True, categories=True)

    selected_: Annotated[Ints, "columns"] = fitted()

    @abstractmethod
    def _select(self, data: Samples) -> Ints:
        """Chooses at least one column, and returns the positions."""

    def _fit(self, data: Samples) -> Columns:
        self.selected_ = np.sort(self._select(data))
        return data.columns.take(self.selected_)

    def _transform(self, X: Floats) -> Floats:
        return X.take(self.selected_, axis=1)

    def selection(self) -> Texts | None:
        return self.columns_.names

    def get_support(self, indices: bool = False) -> Bools | Ints:
        """A mask of the kept columns, or their positions."""
        self._check_fitted()
        kept = self.selected_
        return kept if indices else np.isin(np.arange(self.n_features_in_), kept)


def top(scores: Floats, k: int) -> Ints:
    """The positions of the k largest scores; the earlier column wins a tie."""
    if k >= len(scores):
        return np.argsort(-scores, kind="stable")
    # Only those that reach the k-th score need sorting.
    leaders = np.flatnonzero(~(-scores > np.partition(-scores, k - 1)[k - 1]))
    return leaders[np.argsort(-scores[leaders], kind="stable")[:k]]
