"""scikit-learn's errors, output formats and metadata routing. Nothing here imports it unasked."""

import inspect
import sys
from copy import deepcopy
from functools import cache
from importlib import import_module
from typing import Any, Self, TypeVar

from medbench.core.arrays import Floats
from medbench.core.errors import FitError, suggestion
from medbench.core.estimator_objects import stated_parameters

E = TypeVar("E", bound=Exception)

CONTAINERS = ("default", "pandas", "polars")


class NotFittedError(FitError):
    """The error for a method that is used before `fit`."""


class DataConversionWarning(UserWarning):
    """The warning that input was taken in another shape than it came in."""


class SklearnHabits:
    """Metadata routing, and a `repr` that shows only the options that were changed."""

    def __init_subclass__(cls, **keys: Any) -> None:
        super().__init_subclass__(**keys)
        # `dataclass` writes its own for any class that has none of its own.
        cls.__repr__ = vars(cls).get("__repr__", SklearnHabits.__repr__)  # type: ignore[method-assign]

    def __repr__(self) -> str:
        names = [name for name in stated_parameters(self) if "__" not in name]
        return f"{type(self).__name__}({', '.join(f'{x}={getattr(self, x)!r}' for x in names)})"

    def get_metadata_routing(self) -> Any:
        """What `fit` and `score` take besides X and y, and which of that was asked for."""
        if hasattr(self, "_metadata_request"):
            return deepcopy(self._metadata_request)
        routing = import_module("sklearn.utils.metadata_routing")
        request = routing.MetadataRequest(owner=type(self).__name__)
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
        if not import_module("sklearn").get_config()["enable_metadata_routing"]:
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


def shared_with_sklearn(ours: type[E]) -> type[E]:
    """Makes a class also scikit-learn's of that name, if the caller could be catching that."""
    exceptions = sys.modules.get("sklearn.exceptions")
    base: type = ours
    return ours if exceptions is None else _both(base, getattr(exceptions, ours.__name__))


@cache
def _both(ours: type, theirs: type) -> Any:
    # A class that is made here cannot be pickled by name, as a worker's error must be.
    return type(ours.__name__, (ours, theirs), {"__reduce__": lambda self: (theirs, self.args)})


def global_container() -> str:
    """The output format that `sklearn.set_config(transform_output=…)` asks for."""
    sklearn = sys.modules.get("sklearn")
    return "default" if sklearn is None else str(sklearn.get_config()["transform_output"])


def data_frame(library: str, values: Floats, names: list[str], like: Any) -> Any:
    """Builds a pandas or polars frame. A pandas one keeps the index of `like`."""
    frame = import_module(library).DataFrame
    if library == "polars":
        return frame(values, schema=names, orient="row")
    return frame(values, columns=names, index=like.index if isinstance(like, frame) else None)
