"""An estimator object or class that stands in a Python spec, in place of a dotted name."""

import inspect
import math
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from medbench.core.content import object_checksum
from medbench.core.options import Options
from medbench.core.state import Saved


@dataclass
class GivenEstimator(Saved, tag="given_estimator"):
    """The estimator's record. The estimator itself goes to workers, and is never stored."""

    # The parameters that are not at their defaults, its parts' included.
    stated: Options
    checksum: str

    def __post_init__(self) -> None:
        self.original: Any = None

    @classmethod
    def of(cls, estimator: Any) -> Self:
        """Takes an unfitted copy, so that neither an earlier fit nor a later change gets in."""
        if hasattr(estimator, "__sklearn_clone__") and not inspect.isclass(estimator):
            estimator = estimator.__sklearn_clone__()
        elif parameters := parameters_of(estimator, deep=False):
            estimator = type(estimator)(**parameters)
        given = cls(stated_parameters(estimator), object_checksum(estimator))
        given.original = deepcopy(estimator)
        return given


def dotted_name(estimator: Any) -> str:
    """Its class's name, without the private modules that a package imports it from."""
    cls = estimator if inspect.isclass(estimator) else type(estimator)
    top, *inner = cls.__module__.split(".")
    return ".".join([top, *(x for x in inner if not x.startswith("_")), cls.__name__])


def parameters_of(estimator: Any, *, deep: bool) -> dict[str, Any]:
    if inspect.isclass(estimator) or not hasattr(estimator, "get_params"):
        return {}
    takes_deep = inspect.signature(estimator.get_params).parameters
    return dict(estimator.get_params(deep=deep) if takes_deep else estimator.get_params())


def stated_parameters(estimator: Any) -> Options:
    """The parameters that are not at their defaults, as a pipeline's `set_params` names them."""
    parameters, stated = parameters_of(estimator, deep=True), Options()
    for key, value in parameters.items():
        path, _, name = key.rpartition("__")
        declared = inspect.signature(type(parameters.get(path, estimator))).parameters.get(name)
        default = None if declared is None else declared.default
        # A pipeline's steps are each a parameter too.
        has_parts = isinstance(value, list) and any(isinstance(x, tuple) for x in value)
        if not has_parts and json_value(value) != json_value(default):
            is_array = isinstance(value, np.ndarray)
            stated[key] = f"an array of {value.size:,}" if is_array else json_value(value)
    return stated


def json_value(value: Any) -> object:
    """A value as JSON. Other objects go by name, since a `repr` may hold a memory address."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list | tuple):
        return [json_value(item) for item in value]
    if isinstance(value, dict):
        return {str(key): json_value(item) for key, item in value.items()}
    if hasattr(value, "__qualname__"):
        return f"{getattr(value, '__module__', '')}.{value.__qualname__}"
    return dotted_name(value)
