"""An experiment as plain JSON, with every default filled in."""

from dataclasses import is_dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from medbench.core.options import Options, options_of
from medbench.core.plugin_loading import Plugin
from medbench.data.source import Names
from medbench.spec.building import METHODS
from medbench.spec.experiment import Experiment, ModelEntry, ReducerEntry, Step

E = TypeVar("E", ModelEntry, ReducerEntry)


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        return {key: _plain(getattr(value, key)) for key in options_of(type(value))}
    return value.as_posix() if isinstance(value, Path) else value


def with_defaults(entry: E) -> E:
    """The entry with all its methods' options stated, so that it outlasts a change of default."""

    def filled(step: Step) -> Step:
        declared = options_of(METHODS[step.name]) if step.name in METHODS else {}
        defaults = {key: option.default for key, option in declared.items() if key not in step.tune}
        return replace(step, options=defaults | step.options)

    steps = tuple(map(filled, entry.steps))
    changes: Any = {"step": steps[0]} if isinstance(entry, ModelEntry) else {"steps": steps}
    return replace(entry, **changes)


def _step_record(step: Step) -> Options:
    record: Options = {"name": step.name, "params": step.options, "tune": step.tune}
    if step.draws is not None:
        record["draws"] = step.draws
    if step.is_plugin:
        plugin = Plugin(
            dotted=step.name, options=step.options, folder=step.folder, given=step.given
        )
        options, record["version"] = plugin.record()
        record["params"] = {key: x for key, x in options.items() if key not in step.tune}
    if step.given is not None:
        record["checksum"] = step.given.checksum
    return record


def entry_record(entry: E) -> Options:
    """A record of all that decides an entry's results, and so not its label."""
    entry = with_defaults(entry)
    steps = list(map(_step_record, entry.steps))
    return {**(steps[0] if isinstance(entry, ModelEntry) else {"steps": steps}), **_plain(entry)}


def redacted(exclude: dict[str, Names]) -> dict[str, str]:
    """Replaces excluded values by their count, since they may be patients' record numbers."""
    return {column: f"{len(values)} not shown" for column, values in exclude.items()}


def experiment_record(experiment: Experiment) -> Options:
    datasets = [
        {
            "as": dataset.title,
            **_plain(dataset.source),
            "exclude": redacted(dataset.source.exclude or {}),
            "cv": _plain(dataset.cv),
            "reducer": [{"as": entry.label, **entry_record(entry)} for entry in dataset.reducers],
            "model": [{"as": entry.label, **entry_record(entry)} for entry in dataset.models],
        }
        for dataset in experiment.datasets
    ]
    return {**_plain(experiment), "dataset": datasets}
