"""Finds a scikit-learn-style class by its dotted name, and builds it as a run needs it."""

import inspect
import math
import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from medbench.core.beside import beside
from medbench.core.errors import SpecError
from medbench.core.options import Options
from medbench.core.quiet import quiet

# Libraries' names for one setting. CatBoost refuses two of them at once.
_SEEDS = ("random_state", "random_seed")
_THREADS = ("n_jobs", "thread_count", "nthread", "num_threads")


class PluginRecord(NamedTuple):
    """A plug-in's entry in `run.json`."""

    options: Options
    version: str | None


def plugin_class(dotted: str, *methods: str, folder: str | None = None) -> Any:
    """Imports the class, and checks that it has `fit` and these methods. Nothing is called."""
    module, _, name = dotted.rpartition(".")
    parts = dotted.split(".")
    plain = all(part.isidentifier() and not part.startswith("__") for part in parts)
    refusal = SpecError(f"'{dotted}' is not a class with {' and '.join(('fit', *methods))}.")
    if not plain or parts[0] in sys.stdlib_module_names:
        raise refusal
    try:
        with beside(folder):
            cls = getattr(import_module(module), name, None)
    except ImportError as error:
        advice = "Is its package installed, or its file beside the spec?"
        raise SpecError(f"Cannot import '{module}': {error}. {advice}") from None
    except (Exception, SystemExit) as error:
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
def plugin_at_work(seed: int, folder: str | None) -> Iterator[None]:
    """A context where a plug-in finds its modules, prints nothing, and has seeded generators."""
    with beside(folder), quiet():
        before = random.getstate(), np.random.get_state()  # noqa: NPY002
        random.seed(seed)
        np.random.seed(seed)  # noqa: NPY002
        try:
            yield
        finally:
            random.setstate(before[0])
            np.random.set_state(before[1])  # noqa: NPY002


def build_plugin(dotted: str, options: Options, seed: int, folder: str | None = None) -> Any:
    """Builds an instance with the run's seed and one thread, unless the options say otherwise."""
    cls = plugin_class(dotted, folder=folder)
    with plugin_at_work(seed, folder):
        return cls(**_run_options(cls, options, seed), **options)


def _run_options(cls: Any, options: Options, seed: object) -> Options:
    accepted, added = _settings(cls, options), Options()
    # To scikit-learn itself no `n_jobs` means one thread, and some of its classes warn of any.
    threads = () if getattr(cls.__init__, "__module__", "").startswith("sklearn.") else _THREADS
    for names, value in ((_SEEDS, seed), (threads, 1), (("allow_writing_files",), False)):
        known = [name for name in names if name in accepted]
        if known and not options.keys() & set(names):
            added[known[0]] = value
    return added


def _settings(cls: Any, options: Options) -> Options:
    """The constructor's defaults, under what an instance says of itself and the options."""
    parameters = inspect.signature(cls).parameters.values()
    defaults = {x.name: x.default for x in parameters if x.default is not x.empty}
    estimator, stated = cls(**options), {}
    if hasattr(estimator, "get_params"):
        stated = {key: x for key, x in estimator.get_params().items() if "__" not in key}
    return defaults | stated | options


def plugin_record(dotted: str, options: Options, folder: str | None = None) -> PluginRecord:
    """Records all of a plug-in's options as JSON values, and its package's version if any."""
    cls, settings = plugin_class(dotted, folder=folder), options
    with plugin_at_work(0, folder):
        # A constructor that fails is reported by its cells.
        with suppress(Exception):
            settings = _settings(cls, options) | _run_options(cls, options, "from the spec's seed")
        version = getattr(import_module(dotted.partition(".")[0]), "__version__", None)
    plain = {key: _json_value(value) for key, value in sorted(settings.items())}
    return PluginRecord(plain, None if version is None else str(version))


def _json_value(value: Any) -> object:
    """A value as JSON. Other objects go by name, since a `repr` may hold a memory address."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list | tuple):
        return [_json_value(item) for item in value]
    if isinstance(value, dict):
        return {str(key): _json_value(item) for key, item in value.items()}
    named = value if hasattr(value, "__qualname__") else type(value)
    return f"{getattr(named, '__module__', '')}.{named.__qualname__}"
