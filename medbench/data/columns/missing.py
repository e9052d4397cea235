"""Cells that the spec says how to read: `missing`, `detection_limits` and `mixed_decimals`."""

import re
from dataclasses import replace

import numpy as np

from medbench.core.arrays import Bools
from medbench.core.names import matching
from medbench.data.cells.numbers import number, numbers_among
from medbench.data.cells.text_values import missing_spellings
from medbench.data.cells.units import at_limit
from medbench.data.source import ALL_FEATURES, Missing, Names, by_column
from medbench.data.table import Cells, Table, objects

_FRACTION = re.compile(r"\s*([-+−]?\d*)[.,](\d+)([^\d.,eE].*)?")


def general_codes(missing: Missing) -> Names:
    return by_column(missing).get(ALL_FEATURES, ())


def own_codes(missing: Missing) -> dict[str, Names]:
    return {name: codes for name, codes in by_column(missing).items() if name != ALL_FEATURES}


def holds_code(cells: Cells, codes: Names, decimal: str) -> Bools:
    """Marks the cells with a code: a number however it is written, or a word in any usual case."""
    if cells.dtype.kind != "O":
        return np.isin(cells, numbers_among(codes))
    spellings = missing_spellings(codes, usual=())
    texts: list[str] = cells.tolist()
    # 2,345 has two readings, so it matches only cells that are typed the same.
    values = numbers_among(x for x in codes if "," not in x)
    matches = {
        text
        for text in set(texts)
        if text.strip() in spellings or (values and number(text, decimal) in values)
    }
    return np.fromiter(map(matches.__contains__, texts), dtype=bool, count=len(texts))


def respelled(table: Table, missing: Missing, limits: Names, mixed_decimals: Names) -> Table:
    """The table with each column's own codes emptied, and its limits and marks as plain numbers.

    A column that this table lacks is passed over.
    """
    if not ((own := own_codes(missing)) or limits or mixed_decimals):
        return table
    cells = list(table.cells)
    for name, codes in own.items():
        exact = table.index(name)
        for index in matching(name, table.names) if exact is None else [exact]:
            column = cells[index]
            if len(column) and not isinstance(column[0], np.ndarray):
                gaps = holds_code(column, codes, table.decimal)
                cells[index] = np.where(gaps, "" if column.dtype.kind == "O" else np.nan, column)
    for names, rewrite in ((limits, at_limit), (mixed_decimals, _without_mark)):
        for index in {index for name in names for index in matching(name, table.names)}:
            if isinstance(cells[index][0], str):
                cells[index] = objects([rewrite(text) for text in cells[index]])
    return replace(table, cells=cells)


def _without_mark(text: str) -> str:
    """2,5 and 2.5 as 25e-1, which is the same under the file's own mark."""
    match = _FRACTION.fullmatch(text)
    return f"{match[1]}{match[2]}e-{len(match[2])}{match[3] or ''}" if match else text
