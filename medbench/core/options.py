"""Options, declared as fields: `name: Annotated[type, bounds, "help text"] = default`."""

import operator
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import MISSING, dataclass, fields
from functools import cache
from numbers import Integral, Real
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np
from annotated_types import Ge, Gt, Le, Lt

from medbench.core.errors import FitError, listing

Count = Annotated[int, Ge(1)]
Positive = Annotated[float, Gt(0)]
NonNegative = Annotated[float, Ge(0)]
Share = Annotated[float, Ge(0), Le(1)]
BelowOne = Annotated[float, Ge(0), Lt(1)]
InnerShare = Annotated[float, Gt(0), Lt(1)]

# Options by name. A plug-in's values may be lists or mappings.
Options = dict[str, object]


@dataclass(frozen=True)
class Option:
    annotation: Any
    default: Any
    help: str


@dataclass(frozen=True)
class OnlyIf:
    """Marks an option as in use only if another has this value or, by default, is switched on."""

    switch: str
    value: object = True

    def holds(self, setting: object) -> bool:
        return bool(setting) if self.value is True else setting == self.value


class Unless(OnlyIf):
    """Marks an option as in use unless another has this value."""

    def holds(self, setting: object) -> bool:
        return setting != self.value


def options_of(declaration: Any) -> dict[str, Option]:
    """The fields that carry help text; only those can be set from a spec."""
    return _options_of(declaration)


@cache
def _options_of(declaration: Any) -> dict[str, Option]:
    hints = get_type_hints(declaration, include_extras=True)
    options = {}
    for field in fields(declaration):
        hint = hints[field.name]
        text = get_args(hint)[-1] if get_origin(hint) is Annotated else None
        if field.init and isinstance(text, str):
            default = None if field.default is MISSING else field.default
            options[field.name] = Option(hint, default, text)
    return options


def idle_options(declaration: Any, settings: Mapping[str, Sequence[object]]) -> set[str]:
    """The options that another one switches off, at each of the values that it is given."""
    return {
        name
        for name, option in options_of(declaration).items()
        for mark in get_args(option.annotation)
        if isinstance(mark, OnlyIf) and mark.switch in settings
        if not any(map(mark.holds, settings[mark.switch]))
    }


def alternatives(annotation: Any, bounds: tuple[Any, ...] = ()) -> Iterator[tuple[Any, Any]]:
    """The members of a union, each with the bounds that apply to it."""
    if get_origin(annotation) is Annotated:
        inner, *marks = get_args(annotation)
        yield from alternatives(inner, (*bounds, *(x for x in marks if not isinstance(x, str))))
    elif get_origin(annotation) in (Union, UnionType):
        for member in get_args(annotation):
            yield from alternatives(member, bounds)
    else:
        yield annotation, bounds


def check_options(method: object) -> None:
    """Checks options that were set from Python. A spec's are checked as it is read."""
    for name, option in options_of(type(method)).items():
        value = getattr(method, name)
        if value is option.default and value is not None:
            continue
        kinds = list(alternatives(option.annotation))
        if not any(allows(kind, bounds, value) for kind, bounds in kinds):
            words = [x for kind, _ in kinds if get_origin(kind) is Literal for x in get_args(kind)]
            choices = f" It takes the words: {listing(words)}." if words else ""
            raise FitError(f"`{name}` cannot be {value!r}. {option.help}{choices}")


def allows(kind: Any, bounds: tuple[Any, ...], value: Any) -> bool:
    """Whether a value suits one of an annotation's `alternatives`. spec/values.py uses it too."""
    if get_origin(kind) is Literal:
        return np.isscalar(value) and value in get_args(kind)
    if get_origin(kind) is tuple:
        return isinstance(value, tuple | list | np.ndarray | str)
    wider: dict[type, Any] = {int: Integral, float: Real, bool: (bool, np.bool_)}
    return isinstance(value, wider.get(kind, get_origin(kind) or kind)) and all(
        getattr(operator, sign)(value, getattr(bound, sign))
        for bound in bounds
        for sign in ("ge", "gt", "le", "lt")
        if hasattr(bound, sign)
    )
