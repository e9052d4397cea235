"""scikit-learn's errors and output formats, for callers who use it. Nothing here imports it."""

import sys
from functools import cache
from importlib import import_module
from typing import Any, TypeVar

from medbench.core.arrays import Floats
from medbench.core.errors import FitError

E = TypeVar("E", bound=Exception)

CONTAINERS = ("default", "pandas", "polars")


class NotFittedError(FitError):
    """The error for a method that is used before `fit`."""


class DataConversionWarning(UserWarning):
    """The warning that input was taken in another shape than it came in."""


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
