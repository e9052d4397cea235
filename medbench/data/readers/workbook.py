"""Excel workbooks."""

import io
import re
import warnings
import zipfile
from contextlib import closing
from dataclasses import replace
from typing import Any

from medbench.core.errors import DataError, listing, suggestion
from medbench.data.columns.numbers import decimal_mark
from medbench.data.limits import check_cells
from medbench.data.readers.grid import Request, grid_table
from medbench.data.table import Table, column_name

# Cell values, by row number.
Rows = dict[int, list[Any]]

_MERGED = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')


def read_workbook(content: bytes, request: Request) -> Table:
    from openpyxl import load_workbook

    with warnings.catch_warnings(action="ignore"):  # About styles, which are not read.
        book = load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    with closing(book), zipfile.ZipFile(io.BytesIO(content)) as archive:
        sheets, wanted = {sheet.title: sheet for sheet in book.worksheets}, request.file.sheet
        if wanted is not None and wanted not in sheets:
            raise DataError(f"It has no sheet '{wanted}'. {suggestion(wanted, sheets)}")
        by_sheet = {name: _rows(sheets[name], request) for name in ([wanted] if wanted else sheets)}
        name = _sheet_with_table(by_sheet, request)
        # In its streaming mode, openpyxl does not say which cells are merged.
        _fill_down(by_sheet[name], archive.read(sheets[name]._worksheet_path))
    rows = by_sheet[name]
    # Only numbers that were typed as text have a decimal mark. The true ones are given the same.
    texts = (value for row in rows.values() for value in row if isinstance(value, str))
    if comma := (request.file.decimal or decimal_mark(texts)) == ",":
        request = request._replace(file=replace(request.file, decimal=","))
    width = max(map(len, rows.values()))
    lines = [
        (number, [_text(value, comma) for value in row] + [""] * (width - len(row)))
        for number, row in rows.items()
    ]
    return grid_table(lines, request, "row", dotted=True)


def _text(value: Any, comma: bool) -> str:
    if comma and isinstance(value, float):
        return str(value).replace(".", ",")
    return "" if value is None else str(value)


def _rows(sheet: Any, request: Request) -> Rows:
    # The stated size of a sheet is often wrong.
    sheet.reset_dimensions()
    rows, width, comment = {}, 0, request.file.comment
    for number, row in enumerate(sheet.iter_rows(values_only=True), start=1):
        filled = [index for index, value in enumerate(row) if value not in (None, "")]
        if filled and not (comment and str(row[filled[0]]).startswith(comment)):
            rows[number], width = list(row[: filled[-1] + 1]), max(width, filled[-1] + 1)
            check_cells(len(rows) * width)
    return rows


def _sheet_with_table(by_sheet: dict[str, Rows], request: Request) -> str:
    hints = {hint.casefold() for hint in request.hints}

    def hinted(rows: Rows) -> bool:
        top = (value for row in list(rows.values())[:100] for value in row)
        return any(column_name(value).casefold() in hints for value in top)

    filled = [name for name, rows in by_sheet.items() if rows]
    choices = [name for name in filled if hinted(by_sheet[name])] or filled
    if len(choices) != 1:
        raise DataError(f"Add `sheet`: one of {listing(choices)}." if choices else "It is empty.")
    return choices[0]


def _fill_down(rows: Rows, sheet_xml: bytes) -> None:
    """A patient or a diagnosis that is merged over several rows belongs to each of them."""
    from openpyxl.utils import range_boundaries

    for reference in _MERGED.findall(sheet_xml):
        column, first, _, last = range_boundaries(reference.decode())
        if len(top := rows.get(first, [])) >= column:
            for number in range(first + 1, min(last, next(reversed(rows))) + 1):
                if (row := rows.get(number)) is not None:
                    row += [None] * (column - len(row))
                    row[column - 1] = top[column - 1]
