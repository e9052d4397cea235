"""The base of models and reducers: options, needs, and scikit-learn's conventions."""

import inspect
from abc import ABC, abstractmethod
from contextlib import nullcontext, suppress
from copy import deepcopy
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from medbench.core.arrays import Floats, Ints
from medbench.core.caller_inputs import (
    NotFittedError,
    as_matrix,
    check_feature_names,
    class_codes,
    feature_names,
    one_for_each_row,
    shared_with_sklearn,
)
from medbench.core.errors import FitError, suggestion
from medbench.core.estimator_objects import stated_parameters
from medbench.core.options import check_options
from medbench.core.samples import UNLABELLED, Columns, Samples, numbered_columns
from medbench.core.state import Saved, fitted

Scaling = Literal["none", "unit", "symmetric", "standard", "decimal"]


@dataclass(frozen=True, kw_only=True)
class Needs:
    """The preparation that a method asks for. A flag means "give them to me as they are"."""

    scale: Scaling = "none"
    missing: bool = False
    categories: bool = False
    unlabelled: bool = False
    weights: bool = False
    # Wild values are never clipped, so that the method's equation holds for every row.
    extremes: bool = False
    # A category's first level gets no column, so that each other level is compared with it.
    reference: bool = False
    # Its options are shares of each column's own range, which must then not be rounded.
    exact_range: bool = False
    # Given follow-up, it fits the times themselves, and so takes the censored patients too.
    times: bool = False
    # Missing values are filled but get no indicator, and the training rows say where they were.
    gaps: bool = False


@dataclass(kw_only=True, eq=False)
class Method(Saved, ABC):
    """A model or reducer. Its fields are options, or are `fitted()` and end in `_`."""

    seed: int = 0
    # scikit-learn's ensembles give each member one. In `fit` it stands in for `seed`.
    random_state: int | None = None

    role: ClassVar[str]

    n_features_in_: int = fitted()

    def __init_subclass__(cls, **keys: Any) -> None:
        super().__init_subclass__(**keys)
        # `dataclass` writes its own for any class that has none of its own.
        cls.__repr__ = vars(cls).get("__repr__", Method.__repr__)  # type: ignore[method-assign]

    def __repr__(self) -> str:
        """Shows only the options that were changed."""
        names = [name for name in stated_parameters(self) if "__" not in name]
        return f"{type(self).__name__}({', '.join(f'{x}={getattr(self, x)!r}' for x in names)})"

    @property
    def needs(self) -> Needs:
        return Needs()

    def check_columns(self, columns: Columns) -> None:
        """Refuse options that name a column that the user's data lack."""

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

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "n_features_in_")

    def __sklearn_tags__(self) -> Any:
        from sklearn import utils

        classifies = self.role == "classifier"
        return utils.Tags(
            estimator_type=self.role,
            target_tags=utils.TargetTags(required=self._needs_labels),
            classifier_tags=utils.ClassifierTags() if classifies else None,
            transformer_tags=None if classifies else utils.TransformerTags(),
            input_tags=utils.InputTags(allow_nan=self.needs.missing),
        )

    def get_metadata_routing(self) -> Any:
        """What `fit` and `score` take besides X and y, and which of that was asked for."""
        from sklearn.utils.metadata_routing import MetadataRequest

        if hasattr(self, "_metadata_request"):
            return deepcopy(self._metadata_request)
        request = MetadataRequest(owner=type(self).__name__)
        for method in ("fit", "score"):
            taken = inspect.signature(getattr(self, method, lambda: None)).parameters
            # Like scikit-learn's group splitters, a method takes `groups` without being asked.
            for name, alias in (("sample_weight", None), ("groups", True)):
                if name in taken:
                    getattr(request, method).add_request(param=name, alias=alias)
        return request

    def set_fit_request(self, **requests: bool | str | None) -> Self:
        """Asks for `sample_weight` or `groups` to be routed to `fit`: True, False or an alias."""
        return self._requesting("fit", requests)

    def _requesting(self, method: str, requests: dict[str, bool | str | None]) -> Self:
        from sklearn import get_config

        if not get_config()["enable_metadata_routing"]:
            raise RuntimeError("First call sklearn.set_config(enable_metadata_routing=True).")
        request = self.get_metadata_routing()
        of_method = getattr(request, method)
        for name, alias in requests.items():
            if name not in of_method.requests:
                hint = suggestion(name, sorted(of_method.requests))
                raise TypeError(f"`{method}` takes no '{name}'. {hint}")
            of_method.add_request(param=name, alias=alias)
        # scikit-learn's `clone` carries over an attribute of this name.
        self._metadata_request: Any = request
        return self

    @property
    def _needs_labels(self) -> bool:
        return True

    @abstractmethod
    def fit_samples(self, data: Samples) -> Self: ...

    def _begin(self, data: Samples) -> Samples:
        self.notes_: list[str] = []
        self.n_features_in_ = data.X.shape[1]
        return data if self.needs.unlabelled else data.labelled()

    def _samples(
        self, X: ArrayLike, y: ArrayLike | None, groups: ArrayLike | None, columns: Columns | None
    ) -> tuple[Samples, NDArray[Any]]:
        """A caller's arrays as `Samples`, with the classes that the codes stand for."""
        check_options(self)
        matrix = as_matrix(X, missing=self.needs.missing)
        n_rows, width = matrix.shape
        classes, codes = self._classes_and_codes(y, n_rows)
        group_codes = None
        if groups is not None:
            named = one_for_each_row(groups, n_rows, "groups")
            group_codes = np.unique(named, return_inverse=True)[1]
        vars(self).pop("feature_names_in_", None)
        if (names := feature_names(X)) is not None:
            self.feature_names_in_ = names
        if columns is None:
            columns = numbered_columns(width) if names is None else Columns(names.astype(str))
        self.check_columns(columns)
        return Samples(matrix, codes, len(classes), columns, group_codes), classes

    def _classes_and_codes(self, y: ArrayLike | None, n_rows: int) -> tuple[NDArray[Any], Ints]:
        if y is not None:
            labels = one_for_each_row(y, n_rows, "y")
            # A reducer that can do without labels may also stand before a regressor.
            with nullcontext() if self._needs_labels else suppress(FitError):
                return class_codes(labels, unlabelled=self.needs.unlabelled)
        if self._needs_labels:
            name = type(self).__name__
            raise FitError(
                f"{name} requires y to be passed, but the target y is None: it needs labels."
            )
        return np.empty(0), np.full(n_rows, UNLABELLED)

    def _fit_for_caller(self, data: Samples) -> Self:
        seed, self.seed = self.seed, self._callers_seed
        try:
            return self.fit_samples(data)
        except BaseException:
            # Half a fit must not pass for a whole one.
            vars(self).pop("n_features_in_", None)
            raise
        finally:
            self.seed = seed

    @property
    def _callers_seed(self) -> int:
        return self.seed if self.random_state is None else self.random_state

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            error = shared_with_sklearn(NotFittedError)
            raise error(f"Call fit on this {type(self).__name__} first.")

    def _matrix(self, X: ArrayLike) -> Floats:
        self._check_fitted()
        check_feature_names(feature_names(X), getattr(self, "feature_names_in_", None))
        matrix = as_matrix(X, missing=self.needs.missing)
        if matrix.shape[1] != self.n_features_in_:
            raise FitError(
                f"X has {matrix.shape[1]} features, but {type(self).__name__} is expecting"
                f" {self.n_features_in_} features as input: the columns that the fit had."
            )
        return matrix
