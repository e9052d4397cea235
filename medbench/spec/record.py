"""An experiment as plain JSON, with every default filled in."""

from pathlib import Path
from typing import Any

from medbench.core.options import options_of
from medbench.spec.experiment import Experiment, ModelEntry, ReducerEntry, Step
from medbench.spec.methods import METHODS


def _plain(value: Any) -> Any:
    if hasattr(value, "__dataclass_fields__"):
        return {key: _plain(getattr(value, key)) for key in options_of(type(value))}
    return value.as_posix() if isinstance(value, Path) else value


def step_record(step: Step) -> dict[str, Any]:
    declared = options_of(METHODS[step.name]) if step.name in METHODS else {}
    defaults = {key: option.default for key, option in declared.items() if key not in step.tune}
    return {"name": step.name, "params": defaults | step.options, "tune": step.tune}


def entry_record(entry: ModelEntry | ReducerEntry) -> dict[str, Any]:
    """All that decides its results, and so not its label."""
    if isinstance(entry, ModelEntry):
        return {**step_record(entry.step), **_plain(entry)}
    return {"steps": [step_record(step) for step in entry.steps], **_plain(entry)}


def experiment_record(experiment: Experiment) -> dict[str, Any]:
    datasets = [
        {
            "as": study.title,
            **_plain(study.source),
            "cv": _plain(study.cv),
            "reducer": [{"as": entry.label, **entry_record(entry)} for entry in study.reducers],
            "model": [{"as": entry.label, **entry_record(entry)} for entry in study.models],
        }
        for study in experiment.studies
    ]
    return {**_plain(experiment), "dataset": datasets}
