"""Columns in which both the point and the comma are decimal marks."""

import re
from dataclasses import replace

from medbench.core.names import matching
from medbench.data.source import Names
from medbench.data.table import Table, objects

_FRACTION = re.compile(r"\s*([-+−]?\d*)[.,](\d+)\s*")


def with_either_mark(table: Table, names: Names) -> Table:
    """Their fractions are written as 25e-1, which is the same under the file's own mark."""
    cells = list(table.cells)
    for index in {index for name in names for index in matching(name, table.names)}:
        if isinstance(cells[index][0], str):
            cells[index] = objects([_without_mark(text) for text in cells[index]])
    return replace(table, cells=cells) if names else table


def _without_mark(text: str) -> str:
    match = _FRACTION.fullmatch(text)
    return f"{match[1]}{match[2]}e-{len(match[2])}" if match else text
