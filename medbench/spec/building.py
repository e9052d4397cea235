"""Turns a method's name and options into an object."""

from typing import Any, cast

from medbench.core.classifier import Classifier
from medbench.core.options import Options
from medbench.core.protocols import ReadsColumn
from medbench.core.reducer import Reducer
from medbench.models import MODELS
from medbench.models.baselines.score import Score
from medbench.models.plugin import PluginClassifier
from medbench.reducers import REDUCERS
from medbench.reducers.plugin import PluginReducer
from medbench.spec.experiment import ModelEntry, Step

# `score` reads a column of the user's file, so it has a meaning only in a spec.
SPEC_MODELS: dict[str, type[Classifier]] = {**MODELS, "score": Score}
METHODS: dict[str, Any] = {**SPEC_MODELS, **REDUCERS}


def build_model(step: Step, seed: int, choice: Options | None = None) -> Classifier:
    options = step.options | (choice or {})
    if step.name in SPEC_MODELS:
        return cast(Classifier, METHODS[step.name](seed=seed, **options))
    return PluginClassifier(dotted=step.name, options=options, folder=step.folder, seed=seed)


def build_reducer(step: Step, seed: int, choice: Options | None = None) -> Reducer:
    options = step.options | (choice or {})
    if step.name in REDUCERS:
        return cast(Reducer, METHODS[step.name](seed=seed, **options))
    return PluginReducer(dotted=step.name, options=options, folder=step.folder, seed=seed)


def column_read_by(entry: ModelEntry) -> str | None:
    """The column of the user's file that the model takes in place of the features, if any."""
    if not issubclass(SPEC_MODELS.get(entry.step.name, PluginClassifier), ReadsColumn):
        return None
    return cast(ReadsColumn, build_model(entry.step, 0)).input_column()
