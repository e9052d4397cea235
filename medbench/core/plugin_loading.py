"""Finds a scikit-learn-style class by its dotted name, and builds it as a run needs it."""

import inspect
import random
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from medbench.core.beside import beside
from medbench.core.errors import SpecError
from medbench.core.estimator_objects import GivenEstimator, json_value, parameters_of
from medbench.core.options import Options
from medbench.core.quiet import quiet
from medbench.core.samples import Samples

# The one option of a plug-in that is medbench's own.
UNLABELLED_KEY = "unlabelled"

# Libraries' names for one setting. CatBoost refuses two of them at once.
_SEEDS = ("random_state", "random_seed")
_THREADS = ("n_jobs", "thread_count", "nthread", "num_threads")
_COMPLAINT = re.compile(r"warn|unknown|unrecogni[sz]ed|unused|not used|ignor", re.IGNORECASE)
# A logger's time, level and line of source, which would make each fit's warning a new one.
_LOG_PREFIX = re.compile(r"^\s*(?:\[[\d:., -]+\]\s*|WARNING:\s*|\S+:\d+:\s*)+")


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


def accepted_options(recipe: Any) -> list[str] | None:
    """The names of a class's or an object's options, or None if it takes any."""
    parameters = inspect.signature(_class_of(recipe)).parameters.values()
    if not inspect.isclass(recipe) and not hasattr(recipe, "set_params"):
        return []
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
        return None
    return list(
        {parameter.name: None for parameter in parameters} | parameters_of(recipe, deep=True)
    )


@contextmanager
def plugin_at_work(seed: int, folder: str | None, options: Options | None = None) -> Iterator[None]:
    """A context where a plug-in finds its modules, prints nothing, and has seeded generators.

    Any complaint that it prints about one of `options` becomes a warning.
    """
    printed: list[str] = []
    with (
        beside(folder),
        warnings.catch_warnings(record=True) as caught,
        quiet(printed if options else None),
    ):
        before = random.getstate(), np.random.get_state()  # noqa: NPY002
        random.seed(seed)
        np.random.seed(seed)  # noqa: NPY002
        try:
            yield
        finally:
            random.setstate(before[0])
            np.random.set_state(before[1])  # noqa: NPY002
    for warning in caught:
        warnings.warn(_LOG_PREFIX.sub("", str(warning.message)), warning.category, stacklevel=1)
    names = {key.rpartition("__")[2] for key in options or ()}
    for line in dict.fromkeys(printed):
        if _COMPLAINT.search(line) and not names.isdisjoint(re.findall(r"\w+", line)):
            warnings.warn(_LOG_PREFIX.sub("", line), stacklevel=1)


def _class_of(recipe: Any) -> Any:
    return recipe if inspect.isclass(recipe) else type(recipe)


def _instance(recipe: Any, options: Options) -> Any:
    if inspect.isclass(recipe):
        return recipe(**options)
    estimator = deepcopy(recipe)
    if options:
        estimator.set_params(**options)
    return estimator


@dataclass(kw_only=True, eq=False)
class Plugin:
    """What a plug-in model and a plug-in reducer share: how their estimator is made."""

    dotted: str
    options: Options
    # Where its module lies, if that is beside the spec.
    folder: str | None = None
    # From Python: the object or class that stood in place of its name.
    given: GivenEstimator | None = None
    seed: int = 0

    @property
    def _recipe(self) -> Any:
        """Its class, or an object to copy."""
        return self.given.original if self.given else plugin_class(self.dotted, folder=self.folder)

    @property
    def _own_options(self) -> Options:
        return {key: value for key, value in self.options.items() if key != UNLABELLED_KEY}

    def build(self) -> Any:
        """An estimator with the run's seed and one thread, unless its options say otherwise."""
        recipe = self._recipe
        with plugin_at_work(self.seed, self.folder):
            return _instance(recipe, self._run_options(recipe, self.seed) | self._own_options)

    @cached_property
    def takes_unlabelled(self) -> bool:
        """Whether it gets the unlabelled rows, as scikit-learn's semi-supervised models must."""
        parts = [recipe := self._recipe, *parameters_of(recipe, deep=True).values()]
        homes = (base.__module__ for part in parts for base in _class_of(part).__mro__)
        usual = any(home.startswith("sklearn.semi_supervised") for home in homes)
        return bool(self.options.get(UNLABELLED_KEY, usual))

    def fit_estimator(self, data: Samples, **weights: Any) -> Any:
        estimator = self.build()
        stated = self._own_options | (self.given.stated if self.given else {})
        # Other models share these rows, and an estimator may write to its input.
        with plugin_at_work(self.seed, self.folder, stated):
            estimator.fit(data.X.copy(), data.y.copy(), **weights)
        return estimator

    def record(self) -> PluginRecord:
        """All of its options as JSON values, and its package's version if any."""
        recipe, settings = self._recipe, self.options
        with plugin_at_work(0, self.folder):
            # A constructor that fails is reported by its cells.
            with suppress(Exception):
                of_run = self._run_options(recipe, "from the spec's seed")
                settings = self._settings(recipe) | of_run
            package = sys.modules.get(self.dotted.partition(".")[0])
        version = getattr(package, "__version__", None)
        plain = {key: json_value(value) for key, value in sorted(settings.items())}
        return PluginRecord(plain, None if version is None else str(version))

    def _run_options(self, recipe: Any, seed: object) -> Options:
        if accepted_options(recipe) == []:
            return {}
        accepted, added = self._settings(recipe), Options()
        stated = {*self.options, *(self.given.stated if self.given else ())}
        # To scikit-learn itself no `n_jobs` means one thread, and some of its classes warn of any.
        home = getattr(_class_of(recipe).__init__, "__module__", "")
        threads = () if home.startswith("sklearn.") else _THREADS
        for names, value in ((_SEEDS, seed), (threads, 1), (("allow_writing_files",), False)):
            known = [name for name in names if name in accepted]
            if known and stated.isdisjoint(names):
                added[known[0]] = value
        return added

    def _settings(self, recipe: Any) -> Options:
        """The constructor's defaults, under what an instance says of itself and the options."""
        parameters = inspect.signature(_class_of(recipe)).parameters.values()
        defaults = {x.name: x.default for x in parameters if x.default is not x.empty}
        estimator = _instance(recipe, self._own_options)
        return defaults | parameters_of(estimator, deep=self.given is not None) | self.options
