"""Tells that two datasets come from the same rows."""

import hashlib

import numpy as np

from medbench.data.columns.numbers import readings
from medbench.data.columns.text_values import MISSING, as_text, number_text
from medbench.data.table import Table

_ROWS, _COLUMNS = 500, 50


def source_checksum(table: Table, *, by_value: bool = False) -> str:
    """From the table's size and evenly spread cells, before any column has a role or a type.

    `by_value` gives the same checksum whichever columns were read as text.
    """
    digest = hashlib.sha256(repr((len(table), table.width)).encode())
    for column in table.cells[: table.width : table.width // _COLUMNS + 1]:
        cells = column[:: len(table) // _ROWS + 1]
        if isinstance(cells[0], np.ndarray):
            digest.update(b"".join(image.tobytes() for image in cells[:50]))
        elif by_value and cells.dtype.kind == "O":
            digest.update(ascii([_as_value(x, table.decimal) for x in cells.tolist()]).encode())
        else:
            digest.update(ascii(as_text(cells)).encode())
    return digest.hexdigest()


def _as_value(text: str, mark: str) -> str:
    """The cell as `as_text` spells it in a column of numbers."""
    by_mark = readings(text)
    if (number := by_mark.get(mark, by_mark.get("."))) is not None:
        return number_text(number)
    return "" if text.strip() in MISSING else text
