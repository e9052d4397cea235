"""Checks a node against the annotation of the field that it fills."""

import sys
from collections.abc import Collection, Iterator
from dataclasses import is_dataclass
from pathlib import Path
from types import NoneType
from typing import Any, Literal, get_args, get_origin

from medbench.core.errors import suggestion
from medbench.core.options import allows, alternatives, options_of
from medbench.spec.nodes import Node, plain_scalar

_SWITCHES = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_BOUNDS = {"ge": "≥", "gt": ">", "le": "≤", "lt": "<"}


def describe(annotation: Any) -> str:
    """Describes in words the values that a field takes."""
    words = []
    for kind, bounds in alternatives(annotation):
        limits = " and ".join(
            f"{sign} {getattr(bound, name):,}"
            for bound in bounds
            for name, sign in _BOUNDS.items()
            if hasattr(bound, name)
        )
        if get_origin(kind) is Literal:
            words += [str(choice) for choice in get_args(kind)]
        elif get_origin(kind) in (tuple, list):
            words.append(f"a list, each {describe(get_args(kind)[0])}")
        elif kind is not NoneType:
            names = {int: "a whole number", float: "a number", bool: "true or false", str: "text"}
            words.append(f"{names.get(kind, 'a path' if kind is Path else 'a mapping')} {limits}")
    return " | ".join(word.strip() for word in words)


def typed(node: Node, annotation: Any) -> Any:
    """A node's checked value. Text keeps its spelling, so `positive: yes` and `2.10` stay."""
    kinds = [kind for kind, _ in alternatives(annotation)]
    if node.value is None and NoneType in kinds and not (str in kinds and node.text.isalpha()):
        return None
    is_mapping = isinstance(node.value, dict)
    takes_mapping = any(get_origin(kind) is dict for kind in kinds)
    is_switch = bool in kinds and node.text.strip().lower() in _SWITCHES
    for kind in kinds:
        if get_origin(kind) is tuple and not (is_mapping and takes_mapping) and not is_switch:
            return tuple(typed(item, get_args(kind)[0]) for item in node.entries())
        if get_origin(kind) is dict:
            return {key: typed(item, get_args(kind)[1]) for key, item in node.mapping().items()}
        if is_dataclass(kind) and is_mapping:
            return kind(**fields_from(node, kind))  # type: ignore[operator]
        if kind in (str, Path) and node.is_scalar:
            if "\0" in node.text or (node.value is None and not node.text):
                break
            return kind(node.text)
    for reading in _readings(node.value):
        for kind, bounds in alternatives(annotation):
            # Types must match exactly, since to Python true is 1.
            has_type = type(reading) in (kind, *map(type, get_args(kind)))
            if has_type and allows(kind, bounds, reading):
                return reading
    choices = [str(x) for kind in kinds if get_origin(kind) is Literal for x in get_args(kind)]
    near = suggestion(node.text, choices) if node.is_scalar else ""
    given = f"'{node.text}'" if node.is_scalar else "a list or a mapping"
    advice = f" {near}" if near.startswith("Did") else ""
    if isinstance(node.value, list):
        advice = " To try several values, use `tune` or `sweep`; if it is text, put it in quotes."
    raise node.error(f"`{node.key}` is {given}, but must be: {describe(annotation)}.{advice}")


def _readings(value: Any) -> Iterator[Any]:
    """What a scalar may mean, most literally first: " 2e2" is text, then 200.0, then 200."""
    if isinstance(value, str):
        yield from (value, word := value.strip().lower())
        value = _SWITCHES.get(word, plain_scalar(word))
    if isinstance(value, bool):
        yield value
    elif isinstance(value, int | float) and abs(value) <= sys.float_info.max:
        yield from (value, float(value))
        if value % 1 == 0 and abs(value) < 2**53:
            yield int(value)


def from_folder(folder: Path, path: Path) -> Path:
    """A path as the spec means it: from the spec's own folder, or from home after `~`."""
    return folder / (path.expanduser() if path.parts[:1] == ("~",) else path)


def fields_from(node: Node, declaration: Any, others: Collection[str] = ()) -> dict[str, Any]:
    """The node's values for the declared options. `others` are keys that the caller reads."""
    options = options_of(declaration)
    return {
        key: typed(item, options[key].annotation)
        for key, item in node.mapping([*options, *others]).items()
        if key not in others
    }
