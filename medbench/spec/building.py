"""Turns a method's name and options into an object."""

from typing import cast

from medbench.core.classifier import Classifier
from medbench.core.options import Options
from medbench.core.protocols import ReadsColumns
from medbench.core.reducer import Reducer
from medbench.models import EXISTING, MODELS
from medbench.models.plugin import PluginClassifier
from medbench.reducers import REDUCERS
from medbench.reducers.plugin import PluginReducer
from medbench.spec.experiment import ModelEntry, Step

SPEC_MODELS = MODELS | EXISTING
METHODS = SPEC_MODELS | REDUCERS


def build_model(step: Step, seed: int, choice: Options | None = None) -> Classifier:
    options = step.options | (choice or {})
    if step.name in SPEC_MODELS:
        return cast(Classifier, METHODS[step.name](seed=seed, **options))
    return PluginClassifier(
        dotted=step.name, options=options, folder=step.folder, given=step.given, seed=seed
    )


def build_reducer(step: Step, seed: int, choice: Options | None = None) -> Reducer:
    options = step.options | (choice or {})
    if step.name in REDUCERS:
        return cast(Reducer, METHODS[step.name](seed=seed, **options))
    return PluginReducer(
        dotted=step.name, options=options, folder=step.folder, given=step.given, seed=seed
    )


def existing_model(entry: ModelEntry) -> ReadsColumns | None:
    """The entry's model, if it is one that reads the columns that it names."""
    if entry.step.name not in EXISTING:
        return None
    return cast(ReadsColumns, build_model(entry.step, 0))


def columns_read_by(entry: ModelEntry) -> tuple[str, ...] | None:
    """The columns of the user's file that the model takes in place of the features, if any."""
    return None if (model := existing_model(entry)) is None else model.input_columns()
