"""Finds the line that is the header, if any is."""

from itertools import pairwise
from typing import NamedTuple

from medbench.core.errors import DataError
from medbench.data.cells.numbers import any_number, numbers_among
from medbench.data.cells.text_values import MISSING
from medbench.data.readers.request import Request, reading_stop
from medbench.data.readers.text_blocks import Line
from medbench.data.table import column_name

_LINES_SEARCHED, _CELLS_SEARCHED = 100, 300


class _Evidence(NamedTuple):
    """The comparison of a row's cells with the columns under them."""

    # Words over numbers, and values that a column of categories never holds.
    names: int
    # Words that recur in their column.
    levels: int
    # The numbers over numbers, and how many of them are whole and over fractions.
    numbers: list[float]
    whole_over_fractions: int


def header_index(lines: list[Line], request: Request) -> int:
    """The first row that holds a hint, preferring a full one; or else the first full row."""
    if stated := request.file.header:
        numbers = [number for number, _ in lines]
        if stated not in numbers:
            raise DataError(f"`header` is {stated}, but that line is empty or not near the top.")
        return numbers.index(stated)
    rows = [cells for _, cells in lines[: 2 * _LINES_SEARCHED]]
    widths = [_filled(row) for row in rows[:_LINES_SEARCHED]]
    full = [index for index, width in enumerate(widths) if width > 0.6 * max(widths)]
    first = (*full, 0)[0]
    hints = set() if request.transpose else {column_name(x).casefold() for x in request.hints}
    for index in (*full, *(x for x, width in enumerate(widths) if width > 1 and x not in full)):
        if hints and _holds(rows[index], hints):
            evidence = _evidence(rows[index], rows[index + 1 :])
            # Under a row that could be the header, a cell that matches proves nothing.
            proven = index <= first or (
                evidence.names > len(evidence.numbers) and len(rows) - index > index - first
            )
            if proven and not _is_data(evidence, request):
                return index
            if index >= first:
                break
    if _is_data(_evidence(rows[first], rows[first + 1 :]), request):
        number = lines[first][0]
        raise reading_stop(
            request.origin,
            "no_header",
            f"It seems to have no header: line {number} looks like the rows under it.",
            "Add `header: false`, which names the columns c1, c2 and so on (`init --no-header`)."
            f" If that line is the header, add `header: {number}`.",
            header=False,
        )
    return first


def _filled(row: list[str]) -> int:
    # pandas and R leave the corner blank, which is half of a two-column header.
    if len(row) == 2 and row[1].strip():
        return 2
    return sum(bool(cell.strip()) for cell in row[:_CELLS_SEARCHED])


def _holds(row: list[str], hints: set[str]) -> bool:
    # A wide row is folded and searched in one piece.
    line = column_name("\0".join(row)).casefold()
    return any(x in line for x in hints) and not hints.isdisjoint(map(str.strip, line.split("\0")))


def _evidence(top: list[str], below: list[list[str]]) -> _Evidence:
    below = [row for row in below if len(row) >= len(top) and row != top]
    names, levels, numbers, whole = 0, 0, [], 0
    # The label of a wide table is at one end or the other.
    for index in sorted({*range(len(top))[:50], *range(len(top))[-50:]}):
        cell = top[index].strip()
        column = [text for row in below if (text := row[index].strip()) not in MISSING]
        if cell in MISSING or not column:
            continue
        values = numbers_among(column[:20])
        numeric = 2 * len(values) > len(column[:20])
        if (number := any_number(cell)) is not None:
            if numeric:
                numbers.append(number)
                fractions = sum(not x.is_integer() for x in values)
                whole += number.is_integer() and 2 * fractions > len(values)
        elif cell in column:
            levels += 1
        elif numeric:
            names += cell[0] not in "<>≤≥"
        else:
            names += 2 * len(set(column)) <= len(column)
    return _Evidence(names, levels, numbers, whole)


def _is_data(evidence: _Evidence, request: Request) -> bool:
    names, levels, numbers, whole = evidence
    if names > levels or not (levels or numbers):
        return False
    if levels or len(set(numbers)) < len(numbers):
        return True
    # Numbers can be names too: positions, wavelengths, or the ids of genes or samples.
    positions = len(numbers) > 2 and numbers == list(range(len(numbers)))
    ordered = len(numbers) >= 8 and len({x < y for x, y in pairwise(numbers)}) == 1
    ids = all(x.is_integer() for x in numbers) and (
        request.transpose or whole > max(2, len(numbers) / 2)
    )
    return not (positions or ordered or ids)
