"""Options are dataclass fields: `name: Annotated[type, bounds, "help text"] = default`."""

from dataclasses import MISSING, dataclass, fields
from functools import cache
from typing import Annotated, Any, get_args, get_origin, get_type_hints

from annotated_types import Ge, Gt, Le, Lt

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
