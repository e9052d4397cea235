"""Finds the table in rows of text: past titles and blank rows, under its header."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from medbench.core.errors import DataError, listing
from medbench.data.columns.numbers import UNDECIDED, decimal_mark
from medbench.data.readers.stray_rows import check_stray_rows
from medbench.data.source import File
from medbench.data.table import Table, column_name

SAMPLE_COLUMN = "sample"
_LINES_SEARCHED, _CELLS_SEARCHED = 100, 300

Line = tuple[int, list[str]]


class Request(NamedTuple):
    file: File
    hints: Sequence[str]
    transpose: bool


def grid_table(lines: list[Line], request: Request, line_word: str, *, dotted: bool) -> Table:
    """`dotted` says that 1.234 is a fraction unless the cells prove otherwise."""
    lines = [line for line in lines if any(map(str.strip, line[1]))]
    if not lines:
        raise DataError("It is empty.")
    start = _header_index([cells for _, cells in lines[:_LINES_SEARCHED]], request)
    header, body = [column_name(name) for name in lines[start][1]], lines[start + 1 :]
    if not body:
        raise DataError("It has a header but no rows.")
    if all(len(cells) == len(header) + 1 and cells[-1].strip() for _, cells in body):
        header.insert(0, "")  # R leaves out the header of its row names.
    grid = _rectangle(header, body, line_word)
    numbers = np.array([number for number, _ in body])
    used = [bool(name) or any(map(str.strip, grid[:, at])) for at, name in enumerate(header)]
    if not all(used):
        header, grid = [name for name, use in zip(header, used, strict=True) if use], grid[:, used]
    roles = {}
    if request.transpose:
        names = [request.file.id or SAMPLE_COLUMN, *map(column_name, grid[:, 0])]
        cells = [np.array(header[1:], dtype=object), *grid[:, 1:]]
        numbers, line_word, roles = np.arange(2, len(header) + 1), "column", {"id": names[0]}
    else:
        check_stray_rows(grid, [f"{line_word} {x}" for x in (numbers[0], *numbers[-5:])])
        names, cells = header, list(grid.T)
    names = [name or f"column {index + 1}" for index, name in enumerate(names)]
    table = Table(names, cells, numbers, line_word, roles=roles)
    if not len(table):
        raise DataError("It has no samples.")
    sampled = grid[:: grid.size // 50_000 + 1].ravel()
    mark = request.file.decimal or decimal_mark(sampled)
    if mark == UNDECIDED and request.file.usual_decimal:
        mark = request.file.usual_decimal
    if mark == UNDECIDED and dotted and not any("," in text for text in sampled if text[:1] < ":"):
        mark = "."
    return replace(table, decimal=mark)


def _header_index(rows: list[list[str]], request: Request) -> int:
    """The first row that holds a hint, preferring a full one; or else the first full row."""
    widths = [sum(bool(cell.strip()) for cell in row[:_CELLS_SEARCHED]) for row in rows]
    for index, row in enumerate(rows):
        # pandas and R leave the corner blank, which is half of a two-column header.
        if len(row) == 2 and row[1].strip():
            widths[index] = 2
    hints = set() if request.transpose else {column_name(hint).casefold() for hint in request.hints}
    full = [index for index, width in enumerate(widths) if width > 0.6 * max(widths)]
    for index in (*full, *(x for x, width in enumerate(widths) if width > 1 and x not in full)):
        whole = column_name("\0".join(rows[index])).casefold() if hints else ""
        if any(x in whole for x in hints) and not hints.isdisjoint(
            map(str.strip, whole.split("\0"))
        ):
            return index
    return (*full, 0)[0]


def _rectangle(header: list[str], body: list[Line], line_word: str) -> np.ndarray:
    width, ragged, repeats = len(header), [], []
    named = max(index for index, name in enumerate(header) if name) + 1
    for number, cells in body:
        if len(cells) != width:
            if len(cells) < named or any(map(str.strip, cells[width:])):
                ragged.append((number, len(cells)))
            cells[:] = cells[:width] + [""] * (width - len(cells))
        if cells[0].strip() == header[0] and [cell.strip() for cell in cells] == header:
            repeats.append(number)
    if ragged:
        raise DataError(
            f"The header has {width} cells, but {line_word} {ragged[0][0]} has {ragged[0][1]}"
            f" (ragged {line_word}s: {listing([number for number, _ in ragged], 5)}). Look for a"
            " separator inside a value, or a footnote; `comment` skips lines by their first mark."
        )
    if repeats:
        raise DataError(f"The header is repeated in {line_word} {listing(repeats, 5)}. Remove it.")
    return np.array([cells for _, cells in body], dtype=object)
