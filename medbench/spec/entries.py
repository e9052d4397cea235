"""Reads the `model` and `reducer` lists for one dataset, and gives each cell a unique label."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from math import prod
from typing import Any, TypeVar

from medbench.core.options import Options, options_of
from medbench.spec.building import build_model
from medbench.spec.experiment import ModelEntry, ReducerEntry, Rule, Step, Threshold
from medbench.spec.nodes import Node
from medbench.spec.steps import MAX_COMBINATIONS, Scope, entry_keys, read_step
from medbench.spec.values import typed

E = TypeVar("E", ModelEntry, ReducerEntry)


def value_text(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.6g}"
    if isinstance(value, tuple | list):
        return " ".join(map(value_text, value))
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {value_text(x)}" for key, x in value.items()) + "}"
    return str(value).lower() if isinstance(value, bool) else str(value)


def options_text(options: Mapping[str, object]) -> str:
    return ", ".join(f"{key}={value_text(value)}" for key, value in options.items())


def settings_of(entry: ModelEntry | ReducerEntry) -> Options:
    """The entry's settings, as one flat mapping."""
    settings: Options = {}
    for step in entry.steps:
        prefix = "" if isinstance(entry, ModelEntry) else f"{step.name}."
        stated = step.stated | dict.fromkeys(step.tune, "tuned")
        if step.draws is not None:
            stated["draws"] = step.draws
        settings |= {prefix + key: value for key, value in stated.items()}
    for key, option in options_of(type(entry)).items():
        if isinstance(value := getattr(entry, key), Threshold):
            value = " ".join(f"{name} {floor}" for name, floor in vars(value).items() if floor)
        if value != option.default:
            settings[key] = value
    return settings


def read_models(node: Node, scope: Scope, threshold: Rule) -> tuple[ModelEntry, ...]:
    parsed = []
    for item in node.entries():
        keys = entry_keys(item, scope)
        settings = _settings(keys, ModelEntry)
        rule = settings.setdefault("threshold", threshold)
        if isinstance(rule, Threshold) and (rule.sensitivity is None) == (rule.specificity is None):
            raise item.error("`threshold` takes one of `sensitivity` and `specificity`, not both.")
        for step, swept in read_step(item, keys, "model", ["as", *options_of(ModelEntry)], scope):
            entry = ModelEntry(step=step, **_naming(keys, [step], swept), **settings)
            if entry.class_weight and not build_model(step, 0).needs.weights:
                raise item.error(
                    f"{step.name} has no loss to weigh, so it takes no `class_weight`."
                )
            parsed.append((item, entry, "as" in keys))
    return _uniquely_labelled(parsed, node)


def read_reducers(node: Node, scope: Scope) -> tuple[ReducerEntry, ...]:
    parsed, entry_only = [], ["as", "steps", *options_of(ReducerEntry)]
    for item in node.entries():
        if "steps" in (keys := entry_keys(item, scope)):
            chain = Node(keys, item.where).mapping(entry_only)["steps"].entries()
            parts = [read_step(x, entry_keys(x, scope), "reducer", (), scope) for x in chain]
        else:
            parts = [read_step(item, keys, "reducer", entry_only, scope)]
        tuned = prod(len(step.choices()) for (step, _), *_ in parts)
        if max(prod(map(len, parts)), tuned) > MAX_COMBINATIONS:
            raise item.error(f"These steps have over {MAX_COMBINATIONS:,} combinations.")
        for variants in product(*parts):
            steps = tuple(step for step, _ in variants if step.name != "none")
            several = sum(bool(values) for _, values in variants) > 1
            swept = {
                (f"{step.name}.{key}" if several else key): value
                for step, values in variants
                for key, value in values.items()
            }
            naming = _naming(keys, steps, swept)
            entry = ReducerEntry(steps=steps, **naming, **_settings(keys, ReducerEntry))
            if entry.fit_on == "all" and (not steps or any(step.tune for step in steps)):
                raise item.error("`fit_on: all` needs a reducer, and one without `tune`.")
            parsed.append((item, entry, "as" in keys))
    return _uniquely_labelled(parsed, node)


def _settings(keys: dict[str, Node], declaration: Any) -> dict[str, Any]:
    options = options_of(declaration)
    return {key: typed(keys[key], options[key].annotation) for key in options if key in keys}


def _naming(keys: dict[str, Node], steps: Sequence[Step], swept: Options) -> dict[str, Any]:
    name = " + ".join(step.name.rpartition(".")[2] for step in steps) or "none"
    series = typed(keys["as"], str) if "as" in keys else name
    return {"label": _label(series, swept), "series": series, "swept": swept}


def _label(name: str, options: Options) -> str:
    return f"{name} ({options_text(options)})" if options else name


def _uniquely_labelled(parsed: list[tuple[Node, E, bool]], node: Node) -> tuple[E, ...]:
    """Labels entries uniquely. Those with one name and no `as` are told apart by what they set."""
    if not parsed:
        raise node.error(f"`{node.key}` needs at least one entry.")
    uses = Counter(entry.label for _, entry, _ in parsed)
    stated = [settings_of(entry) for _, entry, _ in parsed]
    sharers = Counter(
        (entry.label, key, repr(value))
        for (_, entry, _), settings in zip(parsed, stated, strict=True)
        for key, value in settings.items()
    )
    entries: dict[str, E] = {}
    for (item, entry, named), own in zip(parsed, stated, strict=True):
        # A mapping, such as an equation's terms, is too long to show where it tells nothing apart.
        settings = {
            key: x
            for key, x in own.items()
            if not isinstance(x, dict) or sharers[entry.label, key, repr(x)] < uses[entry.label]
        }
        if uses[entry.label] > 1 and not named and settings:
            fixed = {k: x for k, x in settings.items() if k.rpartition(".")[2] not in entry.swept}
            name = entry.series
            entry = replace(entry, label=_label(name, settings), series=_label(name, fixed))
        if entries.setdefault(entry.label, entry) is not entry:
            raise item.error(f"Two entries are called '{entry.label}'. Tell them apart with `as`.")
    return tuple(entries.values())
