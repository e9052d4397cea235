"""Matches a term's columns and levels to the data's own."""

import unicodedata

import numpy as np

from medbench.core.errors import FitError, listing, suggestion
from medbench.core.formulas import Formula
from medbench.core.samples import Samples
from medbench.models.published.parsing import tidied

_YES_AND_NO = dict.fromkeys(("yes", "y", "true"), 1.0) | dict.fromkeys(("no", "n", "false"), 0.0)


def bound(tree: Formula, data: Samples) -> Formula:
    """A parsed tree, with positions and codes in place of names."""
    kind, *parts = tree
    if kind == "number":
        return tree
    if kind not in ("column", "level"):
        return (kind, *(bound(x, data) for x in parts))
    column = data.columns.names.tolist().index(parts[0])
    levels = data.columns.levels.get(column)
    if kind == "column":
        return ("column", column) if levels is None else _as_number(parts[0], column, levels)
    if _folded(parts[1]) == "missing" and "missing" not in map(_folded, levels or ()):
        return ("missing", column)
    value = value_of(parts[1], column, data)
    if levels is None:
        return ("=", ("column", column), ("number", value))
    return ("level", column, int(value))


def value_of(text: str, column: int, data: Samples) -> float:
    """A number, or the code of a category's level, in any letter case."""
    name, levels = data.columns.names[column], data.columns.levels.get(column)
    if levels is None:
        if (number := _number(text)) is None:
            raise FitError(f"'{name}' holds numbers, and '{text}' is not one.")
        return number
    for form in (tidied, _folded, _number):
        codes = [code for code, x in enumerate(levels) if form(x) == form(text) is not None]
        if len(codes) == 1:
            return codes[0]
    raise FitError(f"'{name}' has no level '{text}'. {suggestion(text, levels)}")


def check_values_occur(tree: Formula, data: Samples) -> None:
    """Refuses `grade=7` where no row has it, as a level that does not occur is refused."""
    match tree:
        case ("=", ("column", column), ("number", value)) if value not in data.X[:, column]:
            values = [f"{x:g}" for x in np.unique(data.X[:, column]) if x == x]
            has = f" It has {listing(values)}." if len(values) <= 8 else ""
            raise FitError(f"'{data.columns.names[column]}' is never {value:g}.{has}")
    for part in tree[1:]:
        if isinstance(part, tuple):
            check_values_occur(part, data)


def _as_number(name: str, column: int, levels: tuple[str, ...]) -> Formula:
    """A category whose levels are all numbers, or yes and no, as their value."""
    values = [_YES_AND_NO.get(_folded(x)) for x in levels]
    if None in values and None in (values := list(map(_number, levels))):
        raise FitError(f"'{name}' is a category, so name a level, as in {name}={levels[-1]}.")
    parts: list[Formula] = [
        ("*", ("level", column, code), ("number", x)) for code, x in enumerate(values) if x
    ]
    # Added in pairs, so that the tree stays shallow.
    while len(parts) > 1:
        parts = [*parts[2:], ("+", *parts[:2])]
    return parts[0] if parts else ("*", ("level", column, 0), ("number", 0.0))


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", tidied(text)).casefold()


def _number(text: str) -> float | None:
    try:
        number = float(text.replace("−", "-"))
    except ValueError:
        return None
    return number if np.isfinite(number) else None
