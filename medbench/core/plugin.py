"""Finds an installed scikit-learn-style class by its dotted name."""

import inspect
import random
import sys
from importlib import import_module
from typing import Any

import numpy as np

from medbench.core.errors import SpecError


def plugin_class(dotted: str, *methods: str) -> Any:
    """The class, once it is known to have `fit` and these methods. Nothing is called."""
    module, _, name = dotted.rpartition(".")
    parts = dotted.split(".")
    plain = all(part.isidentifier() and not part.startswith("__") for part in parts)
    refusal = SpecError(f"'{dotted}' is not a class with {' and '.join(('fit', *methods))}.")
    if not plain or parts[0] in sys.stdlib_module_names:
        raise refusal
    try:
        found = getattr(import_module(module), name, None)
    except ImportError as error:
        raise SpecError(f"Cannot import '{module}': {error}. Is its package installed?") from None
    except Exception as error:
        raise SpecError(f"Importing '{module}' failed: {type(error).__name__}: {error}") from None
    if not inspect.isclass(found) or not all(hasattr(found, need) for need in ("fit", *methods)):
        raise refusal
    return found


def accepted_options(found: Any) -> list[str] | None:
    """The constructor's argument names, or None if it takes any."""
    parameters = inspect.signature(found).parameters.values()
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
        return None
    return [parameter.name for parameter in parameters]


def build_plugin(dotted: str, options: dict[str, Any], seed: int) -> Any:
    """An instance, seeded by the run unless the options hold a seed."""
    found = plugin_class(dotted)
    # For classes that take no seed, and draw from the global generators.
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    accepted = accepted_options(found)
    estimator = found(**options)
    if accepted is None and hasattr(estimator, "get_params"):
        accepted = list(estimator.get_params())
    if "random_state" in (accepted or ()):
        return found(**{"random_state": seed, **options})
    return estimator
