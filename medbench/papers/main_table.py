"""Lays values out as a paper does: a grid, with ours and the printed one in each cell."""

from collections.abc import Iterable

from medbench.papers.paper import MainTable
from medbench.papers.reproduced_values import Value, headings, number

KEY = (
    "In the tables below, a cell has our value, then the printed one: ≠ differs, whether it is"
    " counted or not; ? inconclusive; † what the paper measured is inferred."
)

_MARKS = {"inconclusive": " ?", "inferred measure": " †"}


def having(values: Iterable[Value], **keys: str) -> list[Value]:
    return [value for value in values if keys.items() <= value.keys.items()]


def main_table(
    caption: str, values: Iterable[Value], rows: tuple[str, ...], columns: tuple[str, ...]
) -> MainTable:
    cells: dict[tuple[str, ...], dict[str, str]] = {}
    for value in values:
        row, column = (tuple(value.keys[key] for key in keys) for keys in (rows, columns))
        cells.setdefault(row, {})[", ".join(column)] = _cell(value)
    names = list({name: None for row in cells.values() for name in row})
    body = [[*keys, *(row.get(name, "") for name in names)] for keys, row in cells.items()]
    return MainTable(caption, headings([*rows, *names]), body)


def _cell(value: Value) -> str:
    assert not isinstance(value.ours, str)
    decimals = 0 if float(value.ours).is_integer() else 1 if abs(value.ours) >= 1 else 4
    ours = f"{value.ours:.{decimals}f}"
    if not isinstance(value.printed, int | float):
        return ours
    mark = " ≠" if value.differs else _MARKS.get(value.verdict, "")
    return f"{ours} ({number(value.printed)}){mark}"
