"""Finds an installed scikit-learn-style class by its dotted name."""

import inspect
import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import numpy as np

from medbench.core.errors import SpecError
from medbench.core.options import Options


def plugin_class(dotted: str, *methods: str) -> Any:
    """The class, once it is known to have `fit` and these methods. Nothing is called."""
    module, _, name = dotted.rpartition(".")
    parts = dotted.split(".")
    plain = all(part.isidentifier() and not part.startswith("__") for part in parts)
    refusal = SpecError(f"'{dotted}' is not a class with {' and '.join(('fit', *methods))}.")
    if not plain or parts[0] in sys.stdlib_module_names:
        raise refusal
    try:
        cls = getattr(import_module(module), name, None)
    except ImportError as error:
        raise SpecError(f"Cannot import '{module}': {error}. Is its package installed?") from None
    except Exception as error:
        raise SpecError(f"Importing '{module}' failed: {type(error).__name__}: {error}") from None
    if not inspect.isclass(cls) or not all(hasattr(cls, need) for need in ("fit", *methods)):
        raise refusal
    return cls


def accepted_options(cls: Any) -> list[str] | None:
    """The constructor's argument names, or None if it takes any."""
    parameters = inspect.signature(cls).parameters.values()
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
        return None
    return [parameter.name for parameter in parameters]


@contextmanager
def seeded_globals(seed: int) -> Iterator[None]:
    """For classes that draw from the global generators, whose state is then put back."""
    before = random.getstate(), np.random.get_state()  # noqa: NPY002
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    try:
        yield
    finally:
        random.setstate(before[0])
        np.random.set_state(before[1])  # noqa: NPY002


def build_plugin(dotted: str, options: Options, seed: int) -> Any:
    """An instance, seeded by the run unless the options hold a seed."""
    cls = plugin_class(dotted)
    accepted = accepted_options(cls)
    estimator = cls(**options)
    if accepted is None and hasattr(estimator, "get_params"):
        accepted = list(estimator.get_params())
    if "random_state" in (accepted or ()):
        return cls(**{"random_state": seed, **options})
    return estimator
