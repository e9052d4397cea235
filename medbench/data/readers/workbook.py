"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, time, timedelta
from functools import lru_cache
from typing import IO, Any

from medbench.core.errors import DataError, listing, suggestion
from medbench.core.findings import Finding
from medbench.data.cells.numbers import decimal_mark
from medbench.data.cells.text_values import number_text
from medbench.data.readers.grid import find_grid, grid_table
from medbench.data.readers.request import Request
from medbench.data.readers.sheet_layout import Sheet, ods_layouts, xls_layout, xlsx_layout
from medbench.data.readers.text import read_delimited
from medbench.data.readers.times import DAY, duration_note, iso_text
from medbench.data.table import Table, column_name

_DURATION = re.compile(r"PT(\d+)H(\d+)M([\d.]+)S")
_XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"
_ROWS_SEARCHED = 100
# Clinical values repeat, and spelling a number is the costly part.
_number_text = lru_cache(2**16)(number_text)


def read_workbook(stream: IO[bytes], request: Request) -> Table:
    content = stream.read()
    if not content.startswith((b"PK", _XLS_SIGNATURE)):
        if content.lstrip().startswith(b"<"):
            raise DataError(
                "It is a web page or XML. Open it in a spreadsheet, and save it as .xlsx."
            )
        # Instruments often give their text files the ending .xls.
        return read_delimited(io.BytesIO(content), request)
    sheet = _sheet_with_table(dict(_sheets(content, request)), request)
    if sheet.uncomputed:
        raise DataError(
            f"Its formulas have no stored values ({listing(sheet.uncomputed, 3)}), because a"
            " program wrote them. Open it in a spreadsheet, and save it again."
        )
    _fill_down(sheet)
    # Only numbers that were typed as text have a decimal mark. The true ones are given the same.
    texts = (value for row in sheet.rows.values() for value in row if isinstance(value, str))
    if comma := (request.file.decimal or decimal_mark(texts)) == ",":
        request = request._replace(file=replace(request.file, decimal=","))
    lines = [(index + 1, [_text(x, comma) for x in row]) for index, row in sheet.rows.items()]
    grid = find_grid(lines, request, "row")
    return grid_table(grid, request).noting(*_notes(grid, sheet))


def _sheets(content: bytes, request: Request) -> Iterator[tuple[str, Sheet]]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum

    archive = zipfile.ZipFile(io.BytesIO(content)) if content.startswith(b"PK") else None
    layouts = {}
    if archive is not None:
        request.limits.check_archive(archive)
        if "content.xml" in archive.namelist():
            layouts = ods_layouts(archive, request.limits)
    with CalamineWorkbook.from_filelike(io.BytesIO(content)) as book:
        names = [x.name for x in book.sheets_metadata if x.typ == SheetTypeEnum.WorkSheet]
        if (wanted := request.file.sheet) is not None and wanted not in names:
            raise DataError(f"It has no sheet '{wanted}'. {suggestion(wanted, names)}")
        cells = 0
        for name in [wanted] if wanted else names:
            if name in layouts:
                layout = layouts[name]
            elif archive is None:
                layout = xls_layout(content, name)
            else:
                layout = xlsx_layout(archive, name, request.limits)
            sheet = book.get_sheet_by_name(name, load_merged_cells=not layouts)
            if sheet.end is not None:
                cells += (sheet.end[0] + 1) * (sheet.end[1] + 1)
                request.limits.check_cells(cells)
            for (first, column), (last, _) in () if layouts else sheet.merged_cell_ranges:
                layout.merged.append((column, range(first, last + 1)))
            values = sheet.to_python(skip_empty_area=False, preserve_errors=True)
            if layouts:
                _restore_durations(values)
            yield name, replace(layout, rows=_filled_rows(values, request.file.comment))


def _restore_durations(values: list[list[Any]]) -> None:
    """Mends an .ods file's durations, which calamine gives as times of day, or else as text."""
    for index, column in enumerate(zip(*values, strict=True)):
        if any(isinstance(value, str) and _DURATION.fullmatch(value) for value in column):
            for row, value in zip(values, column, strict=True):
                text = value.strftime("PT%HH%MM%SS") if isinstance(value, time) else str(value)
                if match := _DURATION.fullmatch(text):
                    hours, minutes, seconds = map(float, match.groups())
                    row[index] = timedelta(hours=hours, minutes=minutes, seconds=seconds)


def _filled_rows(values: list[list[Any]], comment: str | None) -> dict[int, list[Any]]:
    rows = {}
    for index, row in enumerate(values):
        first = next((text for value in row if (text := str(value).strip())), None)
        if first is not None and not (comment and first.startswith(comment)):
            rows[index] = row
    return rows


def _sheet_with_table(sheets: dict[str, Sheet], request: Request) -> Sheet:
    hints = {hint.casefold() for hint in request.hints}
    filled = [name for name, sheet in sheets.items() if sheet.rows or sheet.uncomputed]
    headers = {name: _header_over_rows(sheets[name], hints) for name in filled}
    with_rows = [name for name in filled if headers[name]]
    choices = [name for name in with_rows if headers[name] & hints] or with_rows or filled
    if len(choices) == 1:
        return sheets[choices[0]]
    if not choices:
        raise DataError("It is empty.")
    counts = Counter(headers[name] for name in with_rows)
    if alike := [name for name in choices if counts[headers[name]] > 1]:
        raise DataError(
            f"The sheets {listing(alike)} have the same header. If they are parts of one table,"
            " such as cases and controls, stack them into one sheet, with a column for the class."
            f" If not, add `sheet`: one of {listing(choices)}."
        )
    raise DataError(f"Add `sheet`: one of {listing(choices)}.")


def _header_over_rows(sheet: Sheet, hints: set[str]) -> frozenset[str]:
    """The names in a sheet's likely header, or none if no row is under it."""
    rows = [
        frozenset(column_name(value).casefold() for value in row) - {""}
        for row in list(sheet.rows.values())[:_ROWS_SEARCHED]
    ]
    widest = max(map(len, rows), default=0)
    hinted = [index for index, row in enumerate(rows) if row & hints]
    full = [index for index, row in enumerate(rows) if 2 * len(row) > widest]
    start = (*hinted, *full, 0)[0]
    return rows[start] if start + 1 < len(sheet.rows) else frozenset()


def _within(indices: list[int], span: range) -> list[int]:
    return indices[bisect_left(indices, span.start) : bisect_left(indices, span.stop)]


def _fill_down(sheet: Sheet) -> None:
    """Copies a patient or a diagnosis that is merged over several rows into each of them."""
    rows, indices = sheet.rows, list(sheet.rows)
    for column, span in sheet.merged:
        if column < len(top := rows.get(span.start, [])):
            for index in _within(indices, span):
                rows[index][column] = top[column]


def _text(value: Any, comma: bool) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, timedelta):
        value = value / DAY
    if isinstance(value, float):
        return _number_text(value).replace(".", ",") if comma else _number_text(value)
    if isinstance(value, date | time):
        return iso_text(value)
    # An error, such as #DIV/0!, stays as the sheet shows it.
    return str(getattr(value, "value", value))


def _notes(grid: Table, sheet: Sheet) -> Iterator[Finding]:
    body = (grid.lines - 1).tolist()
    named = [index for index, name in enumerate(grid.names) if name]
    hidden = [index + 1 for span in sheet.hidden_rows for index in _within(body, span)]
    if hidden:
        note = f"Hidden or filtered rows are read like the others: {listing(hidden, 5)}."
        yield Finding("hidden_rows", note)
    names = [f"'{grid.names[x]}'" for span in sheet.hidden_columns for x in _within(named, span)]
    if names:
        note = f"Hidden columns are read like the others: {listing(names)}. `drop` leaves them out."
        yield Finding("hidden_columns", note)
    for index in named:
        if any(isinstance(sheet.rows[row][index], timedelta) for row in body[:1000]):
            yield duration_note(grid.names[index], "days")
