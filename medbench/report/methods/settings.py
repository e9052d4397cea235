"""Every setting of every method that ran, for a table beside the prose."""

from collections.abc import Iterable, Sequence

from medbench.core.options import idle_options, options_of
from medbench.spec.building import METHODS
from medbench.spec.entries import value_text
from medbench.spec.experiment import ModelEntry, ReducerEntry


def settings_rows(entries: Iterable[ModelEntry | ReducerEntry]) -> list[list[str]]:
    """Each step's label, method and settings. The cells of a sweep share a row."""
    alike: dict[tuple[str, ...], list[ModelEntry | ReducerEntry]] = {}
    for entry in entries:
        alike.setdefault((entry.series, *(step.name for step in entry.steps)), []).append(entry)
    return [
        [series, name, _settings(forms, index) or "None"]
        for (series, *names), forms in alike.items()
        for index, name in enumerate(names)
    ]


def _grid(values: Sequence[object], between: str = ", ") -> str:
    if len(values) > 5:
        return f"{len(values)} values from {values[0]} to {values[-1]}"
    return between.join(map(str, values))


def _settings(entries: list[ModelEntry | ReducerEntry], index: int) -> str:
    values: dict[str, dict[str, None]] = {}
    for entry in entries:
        step = entry.steps[index]
        method = METHODS.get(step.name)
        settings = {key: [value] for key, value in step.options.items()} | step.tune
        # A plug-in's options are the user's own, so all of them are told.
        idle = set[str]()
        if method:
            idle = {*idle_options(method, settings), *settings.keys() - options_of(method)}
        stated = step.stated | {"scale": entry.scale if isinstance(entry, ModelEntry) else None}
        stated |= {key: f"tuned over {_grid(grid)}" for key, grid in step.tune.items()}
        for key, value in stated.items():
            if value is not None and value_text(value) and key not in idle:
                text = value_text(value)
                if isinstance(value, dict):
                    text = ", ".join(f"{x}: {value_text(y)}" for x, y in value.items())
                elif isinstance(value, tuple | list):
                    text = f"[{', '.join(map(value_text, value))}]"
                values.setdefault(key, {})[text] = None
    if step.draws:
        values["combinations tried"] = {f"{step.draws} at random": None}
    options = "; ".join(f"{key} = {_grid(list(x), ' or ')}" for key, x in values.items())
    return options.replace("= tuned", "tuned")
