"""Reads one method's name, options, `tune`, `sweep` and `per_dataset`."""

import inspect
import json
from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import product
from math import prod
from pathlib import Path
from pickle import PickleError
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from annotated_types import Ge

from medbench.core.beside import folder_with
from medbench.core.errors import SpecError, suggestion
from medbench.core.estimator_objects import GivenEstimator, dotted_name, stated_parameters
from medbench.core.options import Count, Options, alternatives, options_of
from medbench.core.plugin_loading import UNLABELLED_KEY, accepted_options, plugin_class
from medbench.reducers import REDUCERS
from medbench.spec.building import SPEC_MODELS
from medbench.spec.experiment import Step
from medbench.spec.nodes import Node, python_nodes
from medbench.spec.values import from_folder, typed

MAX_COMBINATIONS = 10_000
STEP_KEYS = ("name", "tune", "draws", "sweep", "per_dataset", "params")
_HOLDERS = ("params", "tune", "sweep")

Kind = Literal["model", "reducer"]
# A step, and the values that it has from its sweep.
Variant = tuple[Step, Options]
# A method's options and their types, or None if it takes any option.
_Types = Mapping[str, Any] | None
_REGISTRIES: dict[Kind, Mapping[str, Any]] = {"model": SPEC_MODELS, "reducer": REDUCERS}


class Scope(NamedTuple):
    """The dataset that an entry is read for, all the spec's datasets, and the spec's folder."""

    dataset: str
    datasets: Collection[str]
    folder: Path


def entry_keys(node: Node, scope: Scope) -> dict[str, Node]:
    """An entry's keys, with this dataset's `per_dataset` laid over them."""
    keys = node.under("name").mapping()
    overrides = keys.pop("per_dataset").mapping(scope.datasets) if "per_dataset" in keys else {}
    if scope.dataset not in overrides:
        return keys
    override = overrides[scope.dataset].mapping()
    # An option set for one dataset replaces whatever the entry said about it, in any form.
    replaced = {*override, *(option for key in _HOLDERS for option in _held(override, key))}
    merged = {key: item for key, item in keys.items() if key not in replaced} | override
    for key in (x for x in _HOLDERS if x in keys):
        kept = {name: x for name, x in _held(keys, key).items() if name not in replaced}
        merged[key] = Node(kept | _held(override, key), keys[key].where, key)
    if "tune" in merged and not _held(merged, "tune"):
        merged.pop("draws", None)
    return merged


def _held(keys: dict[str, Node], holder: str) -> dict[str, Node]:
    """The options under `params`, `tune` or `sweep`."""
    return keys[holder].mapping() if holder in keys else {}


def read_step(
    node: Node, keys: dict[str, Node], kind: Kind, others: Collection[str], scope: Scope
) -> list[Variant]:
    """A step for each combination of its sweep. `others` are keys that the caller reads."""
    if "name" not in keys:
        raise node.error(f"This {kind} needs a `name`.")
    keys = _built_in_by_name(keys, kind)
    step, annotations = _method(keys["name"], kind, scope.folder)
    draws = typed(keys["draws"], Count) if "draws" in keys else None

    def value(option: str, item: Node) -> Any:
        if option == UNLABELLED_KEY and step.is_plugin:
            return typed(item, bool)
        if annotations is not None and option not in annotations:
            hint = suggestion(option, [*annotations, *STEP_KEYS, *others])
            raise SpecError(f"{item.key_where}: {step.name} has no option '{option}'. {hint}")
        if annotations is not None and annotations[option] is not Any:
            checked = typed(item, annotations[option])
            return str(from_folder(scope.folder, checked)) if isinstance(checked, Path) else checked
        try:
            return json.loads(json.dumps(item.plain()))
        except TypeError:
            raise item.error(
                f"`{option}` must be made of numbers, text and lists. To give it an object, build"
                " the whole estimator, and put that under `name`."
            ) from None

    def grid(key: str) -> dict[str, list[Any]]:
        values = {}
        for option, item in _held(keys, key).items():
            each = (value(option, x) for x in _values(item, (annotations or {}).get(option, Any)))
            values[option] = list({repr(x): x for x in each}.values())
        count = prod(map(len, values.values()))
        if (min(count, draws or count) if key == "tune" else count) > MAX_COMBINATIONS:
            advice = " Try fewer with `draws`." if key == "tune" else ""
            raise keys[key].error(f"`{key}` has over {MAX_COMBINATIONS:,} combinations.{advice}")
        return values

    given = {key: item for key, item in keys.items() if key not in (*STEP_KEYS, *others)}
    params = _held(keys, "params")
    options = {key: value(key, item) for key, item in sorted((given | params).items())}
    # Sorted, so that the order in which values are typed cannot decide a tie.
    tune = {key: sorted(values, key=_order) for key, values in sorted(grid("tune").items())}
    if draws is not None and not tune:
        raise keys["draws"].error("`draws` picks from the grid of `tune`, and there is none.")
    sweep = grid("sweep")
    named = [*given, *params, *tune, *sweep]
    if twice := [option for option in named if named.count(option) > 1]:
        raise node.error(f"`{twice[0]}` is set twice. Keep one of its value, `tune` and `sweep`.")
    combinations = [dict(zip(sweep, values, strict=True)) for values in product(*sweep.values())]
    return [(replace(step, options=options | x, tune=tune, draws=draws), x) for x in combinations]


def _order(value: Any) -> tuple[float, str]:
    return (value, "") if isinstance(value, int | float) else (float("inf"), str(value))


def _built_in_by_name(keys: dict[str, Node], kind: Kind) -> dict[str, Node]:
    """The entry, with any object of a built-in method as its name and options."""
    if isinstance((node := keys["name"]).value, str):
        # Going through the registry would import every method.
        return keys
    for name, method in _REGISTRIES[kind].items():
        if method in (type(node.value), node.value if inspect.isclass(node.value) else None):
            stated = {key: getattr(node.value, key) for key in stated_parameters(node.value)}
            taken = {option for key in _HOLDERS for option in _held(keys, key)}
            own = python_nodes({key: x for key, x in stated.items() if key not in taken})
            return own.mapping() | keys | {"name": replace(node, value=name, text=name)}
    return keys


def _method(node: Node, kind: Kind, beside: Path) -> tuple[Step, _Types]:
    """The method that a node names or is, as a step that has no options yet."""
    needed, registry = "predict" if kind == "model" else "transform", _REGISTRIES[kind]
    if hasattr(node.value, "fit"):
        name = dotted_name(node.value)
        if not hasattr(node.value, needed):
            raise node.error(f"{name} has no `{needed}`.")
        try:
            given = GivenEstimator.of(node.value)
        except (TypeError, ValueError, RuntimeError, PickleError) as error:
            raise node.error(f"{name} cannot be copied, as each fit needs: {error}") from None
        return Step(name, given=given), _untyped(given.original)
    if node.is_scalar and node.value is not None and not node.text:
        raise node.error(f"A {kind} is a name, or an estimator with `fit` and `{needed}`.")
    name = typed(node, str).strip()
    if (folded := name.lower()) in registry:
        return Step(folded), {key: x.annotation for key, x in options_of(registry[folded]).items()}
    if kind == "reducer" and folded == "none":
        return Step(folded), {}
    if "." not in name:
        raise node.error(f"Unknown {kind} '{name}'. {suggestion(name, registry)}")
    folder = folder_with(name, beside)
    try:
        return Step(name, folder=folder), _untyped(plugin_class(name, needed, folder=folder))
    except SpecError as error:
        raise node.error(str(error)) from None


def _untyped(recipe: Any) -> _Types:
    accepted = accepted_options(recipe)
    return None if accepted is None else dict.fromkeys(accepted, Any)


def _values(node: Node, annotation: Any) -> list[Node]:
    """Expands a list, or a range `{from, to, step}` or `{from, to, num, log}` with its ends."""
    if not isinstance(node.value, dict):
        if not node.entries():
            raise node.error(f"`{node.key}` needs at least one value.")
        return node.entries()
    keys = node.mapping(("from", "to", "step", "num", "log"))
    if not {"from", "to"} <= set(keys):
        raise node.error(f"A range for `{node.key}` needs `from` and `to`.")
    start, stop = (typed(keys[key], int | float) for key in ("from", "to"))
    log = "log" in keys and typed(keys["log"], bool)
    if "step" in keys and (log or "num" in keys):
        raise node.error("A range takes `step`, or `num` with or without `log`, but not both.")
    if log and ("num" not in keys or start <= 0):
        raise node.error("A range with `log` needs `from` above 0, and `num`: how many values.")
    step = typed(keys["step"], int | float) if "step" in keys else 1
    count = typed(keys["num"], Annotated[int, Ge(2)]) if "num" in keys else None
    if step <= 0 or stop < start or (count or (stop - start) / step) > MAX_COMBINATIONS:
        raise node.error(
            f"A range needs `from` ≤ `to`, `step` above 0, and up to {MAX_COMBINATIONS:,} values."
        )
    if count is None:
        values = [start + step * index for index in range(int((stop - start) / step + 1e-9) + 1)]
    else:
        values = (np.geomspace if log else np.linspace)(float(start), float(stop), count).tolist()
    exact = [x if isinstance(x, int) else float(f"{x:.12g}") for x in values]
    is_whole = float not in (kind for kind, _ in alternatives(annotation))
    if annotation is Any:
        # For a plug-in the ends tell: 10 is a whole number, but not 10.0.
        is_whole = isinstance(start, int) and isinstance(stop, int) and start >= 1
    if count is not None and is_whole:
        exact = [round(x) for x in exact]
    return [replace(node, value=x, text=str(x)) for x in exact]
