"""Rewrites, as plain numbers, the cells of the columns that the spec says how to read."""

import re
from collections.abc import Callable
from dataclasses import replace

from medbench.core.names import matching
from medbench.data.cells.text_values import half_width
from medbench.data.cells.units import quantity
from medbench.data.source import Names
from medbench.data.table import Table, objects

_FRACTION = re.compile(r"\s*([-+−]?\d*)[.,](\d+)([^\d.,eE].*)?")


def respelled(table: Table, detection_limits: Names, mixed_decimals: Names) -> Table:
    return _rewritten(_rewritten(table, detection_limits, at_limit), mixed_decimals, _without_mark)


def at_limit(text: str) -> str:
    """<0.5 as 0.5 and 85+ as 85, which keeps each at its column's end. Other text is unchanged."""
    if (found := quantity(text)) is None or found.bounded == found.number:
        return text
    return half_width(text).replace(found.bounded, found.number).strip()


def _without_mark(text: str) -> str:
    """2,5 and 2.5 as 25e-1, which is the same under the file's own mark."""
    match = _FRACTION.fullmatch(text)
    return f"{match[1]}{match[2]}e-{len(match[2])}{match[3] or ''}" if match else text


def _rewritten(table: Table, names: Names, rewrite: Callable[[str], str]) -> Table:
    cells = list(table.cells)
    for index in {index for name in names for index in matching(name, table.names)}:
        if isinstance(cells[index][0], str):
            cells[index] = objects([rewrite(text) for text in cells[index]])
    return replace(table, cells=cells) if names else table
