"""The contract of a reducer. A subclass writes `_fit` and `_transform`, or `_select`."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from medbench.core.arrays import Floats, Ints, Texts
from medbench.core.errors import FitError
from medbench.core.method import Method, Needs
from medbench.core.samples import Columns, Samples
from medbench.core.state import fitted


@dataclass(kw_only=True, eq=False)
class Reducer(Method, ABC):
    role: ClassVar[str] = "transformer"

    columns_: Columns = fitted()

    @abstractmethod
    def _fit(self, data: Samples) -> Columns:
        """Learn from the rows, and describe the columns that `_transform` will give."""

    @abstractmethod
    def _transform(self, X: Floats) -> Floats: ...

    @property
    def rowwise(self) -> bool:
        """It learns nothing from any row, so it may run once for the whole dataset."""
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
        if y is None and not self.needs.unlabelled:
            raise FitError(f"{type(self).__name__} needs the labels, y.")
        return self.fit_samples(self._samples(X, y, groups, None, columns)[0])

    def transform(self, X: ArrayLike) -> Floats:
        return self.apply(self._matrix(X))

    def fit_transform(self, X: ArrayLike, y: ArrayLike | None = None, **roles: Any) -> Floats:
        return self.fit(X, y, **roles).transform(X)

    def get_feature_names_out(self, input_features: object = None) -> Texts:
        return self.columns_.names


@dataclass(kw_only=True, eq=False)
class Selector(Reducer):
    """A reducer that keeps some of the user's own columns."""

    selected_: Annotated[Ints, "columns"] = fitted()

    @abstractmethod
    def _select(self, data: Samples) -> Ints:
        """The positions of at least one column."""

    @property
    def needs(self) -> Needs:
        return Needs(missing=True, categories=True)

    def _fit(self, data: Samples) -> Columns:
        self.selected_ = np.sort(self._select(data))
        return data.columns.take(self.selected_)

    def _transform(self, X: Floats) -> Floats:
        return X.take(self.selected_, axis=1)

    def selection(self) -> Texts | None:
        return self.columns_.names


def top(scores: Floats, k: int) -> Ints:
    """The positions of the k largest scores; the earlier column wins a tie."""
    return np.argsort(-scores, kind="stable")[:k]
