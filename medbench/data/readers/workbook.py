"""Excel workbooks."""

import io
import warnings
from contextlib import closing
from typing import Any

from medbench.core.errors import DataError, listing, suggestion
from medbench.data.limits import check_cells
from medbench.data.readers.grid import Line, Request, grid_table
from medbench.data.table import Table


def read_workbook(content: bytes, request: Request) -> Table:
    from openpyxl import load_workbook

    with warnings.catch_warnings(action="ignore"):  # About styles, which are not read.
        book = load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    with closing(book):
        sheets, wanted = {sheet.title: sheet for sheet in book.worksheets}, request.file.sheet
        if wanted is not None and wanted not in sheets:
            raise DataError(f"It has no sheet '{wanted}'. {suggestion(wanted, sheets)}")
        found = {name: _lines(sheets[name], request) for name in ([wanted] if wanted else sheets)}
    filled = [name for name, lines in found.items() if lines]
    hints = {hint.casefold() for hint in request.hints}
    hinted = [
        name
        for name in filled
        if any(cell.strip().casefold() in hints for _, row in found[name][:100] for cell in row)
    ]
    if len(choices := hinted or filled) > 1:
        raise DataError(f"Add `sheet`: one of {listing(choices)}.")
    return grid_table(found[choices[0]] if choices else [], request, "row", dotted=True)


def _lines(sheet: Any, request: Request) -> list[Line]:
    # The stated size of a sheet is often wrong.
    sheet.reset_dimensions()
    lines, width, comment = [], 0, request.file.comment
    for number, row in enumerate(sheet.iter_rows(values_only=True), start=1):
        cells = ["" if value is None else str(value) for value in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells and not (comment and cells[0].startswith(comment)):
            lines.append((number, cells))
            width = max(width, len(cells))
            check_cells(len(lines) * width)
    return [(number, cells + [""] * (width - len(cells))) for number, cells in lines]
