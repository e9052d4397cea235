"""Tells that two datasets come from the same rows."""

import hashlib

import numpy as np

from medbench.data.columns.text_values import as_text
from medbench.data.table import Table

_ROWS, _COLUMNS = 500, 50


def source_checksum(table: Table) -> str:
    """From the table's size and evenly spread cells, before any column has a role or a type."""
    digest = hashlib.sha256(repr((len(table), table.width)).encode())
    for column in table.cells[: table.width : table.width // _COLUMNS + 1]:
        cells = column[:: len(table) // _ROWS + 1]
        if isinstance(cells[0], np.ndarray):
            digest.update(b"".join(image.tobytes() for image in cells[:50]))
        else:
            digest.update(ascii(as_text(cells)).encode())
    return digest.hexdigest()
