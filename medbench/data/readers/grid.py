"""Lines of text as a grid, which is the rectangle under their header, and that as a table."""

from dataclasses import replace

import numpy as np

from medbench.core.errors import DataError, listing
from medbench.core.findings import Finding
from medbench.data.cells.numbers import UNDECIDED, decimal_mark, readings
from medbench.data.cells.text_values import MISSING, as_text
from medbench.data.limits import Limits, check_columns
from medbench.data.readers.header import header_index
from medbench.data.readers.request import Request
from medbench.data.readers.stray_rows import without_footers, without_questions
from medbench.data.readers.text_blocks import Line
from medbench.data.table import Cells, Table, column_name, objects

SAMPLE_COLUMN = "sample"
# A column without a header is a jotting beside the table, if it fills at most this share of it.
_JOTTED = 0.2


def find_grid(lines: list[Line], request: Request, line_word: str) -> Table:
    """The header and the cells under it. The decimal mark is the spec's, or one that they prove."""
    if not lines:
        raise DataError("It is empty.")
    check_columns(max(len(cells) for _, cells in lines))
    findings: tuple[Finding, ...] = ()
    if request.file.header is False:
        width = max(_filled_width(cells) for _, cells in lines)
        header, body = [f"c{index + 1}" for index in range(width)], lines
    else:
        start = header_index(lines, request)
        header, body = [column_name(name) for name in lines[start][1]], lines[start + 1 :]
        if start and not request.file.header:
            note = f"The header is {line_word} {lines[start][0]}; what is above it is skipped."
            findings = (Finding("title_rows", note),)
    if not body:
        raise DataError("It has a header but no rows.")
    if _has_row_names(header, body):
        header.insert(0, "")
    cells = rectangle(header, body, line_word, request.limits)
    mark = request.file.decimal or decimal_mark(cells[:: cells.size // 50_000 + 1].ravel())
    numbers = np.array([number for number, _ in body])
    return Table(header, list(cells.T), numbers, line_word, decimal=mark, findings=findings)


def _has_row_names(header: list[str], body: list[Line]) -> bool:
    """Whether each row has one cell more than the header, as when R writes its row names."""
    longer = all(len(cells) == len(header) + 1 for _, cells in body)
    return longer and 2 * sum(bool(cells[-1].strip()) for _, cells in body) > len(body)


def _filled_width(cells: list[str]) -> int:
    return next(x for x in range(len(cells), 0, -1) if cells[x - 1].strip())


def rectangle(header: list[str], body: list[Line], line_word: str, limits: Limits) -> Cells:
    """The body's cells as rows × columns. Stops at a ragged line or a repeated header."""
    limits.check_cells(len(body) * len(header))
    width, named, ragged, repeats = len(header), _filled_width(header), [], []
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
    return np.array([cells for _, cells in body], dtype=object).reshape(len(body), width)


def grid_table(grid: Table, request: Request, *, dotted: bool = True) -> Table:
    """The grid's rows of data. If it is `dotted`, 1.234 is a fraction unless a cell says not."""
    grid = grid.keeping(x for x, name in enumerate(grid.names) if name or _n_filled(grid.cells[x]))
    table = replace(grid, findings=())
    if request.transpose:
        table = _transposed(grid, request.file.id or SAMPLE_COLUMN)
    names = [name or f"column {index + 1}" for index, name in enumerate(table.names)]
    mark = _decimal(grid, request, dotted)
    table = replace(table, names=names, decimal=mark, origin=request.origin)
    if not request.transpose:
        table = without_footers(without_questions(_without_jottings(table, grid.names)))
    return table.noting(*grid.findings)


def _without_jottings(table: Table, header: list[str]) -> Table:
    """The table with its nearly empty columns that have no header barred from being features."""
    unnamed = [name for name, typed in zip(table.names, header, strict=True) if not typed]
    if not (names := [x for x in unnamed if _n_filled(table[x]) <= _JOTTED * len(table)]):
        return table
    note = f"Nearly empty columns without a header are left out: {listing(names)}."
    return replace(table, extras=frozenset(names)).noting(Finding("jottings", note))


def _n_filled(cells: Cells) -> int:
    if cells.dtype.hasobject:
        return sum(bool(text.strip()) for text in cells)
    return int(np.count_nonzero(~np.isnan(cells)))


def _decimal(grid: Table, request: Request, dotted: bool) -> str:
    if grid.decimal != UNDECIDED:
        return grid.decimal
    step = len(grid) * len(grid.cells) // 50_000 + 1
    sampled = [text for cells in grid.cells for text in as_text(cells[::step])]
    if (mark := decimal_mark(sampled)) != UNDECIDED:
        return mark
    plain = dotted and not any("," in text for text in sampled if text[:1] < ":")
    return request.file.usual_decimal or ("." if plain else UNDECIDED)


def _transposed(grid: Table, id_name: str) -> Table:
    """A gene matrix with its samples as rows, less the text columns that describe its genes."""
    worded = [x for x in range(1, len(grid.names)) if _mostly_words(grid.cells[x])]
    if 2 * len(worded) >= len(grid.names) - 1:
        worded = []
    samples = sorted(set(range(1, len(grid.names))) - set(worded))
    if not samples:
        raise DataError("It has no samples.")
    columns = [grid.cells[x] for x in samples]
    if any(cells.dtype.hasobject for cells in columns):
        columns = [_spelled(cells, grid.decimal) for cells in columns]
    annotations = tuple(grid.names[x] for x in worded)
    table = Table(
        [id_name, *map(column_name, as_text(grid.cells[0]))],
        [objects([grid.names[x] for x in samples]), *np.array(columns).T],
        np.array(samples) + 1,
        "column",
        roles={"id": id_name},
        annotations=annotations,
    )
    note = f"These columns hold text, so they are not samples: {listing(annotations)}."
    return table.noting(Finding("annotations", note)) if annotations else table


def _mostly_words(cells: Cells) -> bool:
    if not cells.dtype.hasobject:
        return False
    texts = [x for x in cells[:: len(cells) // 30 + 1] if x.strip() not in MISSING]
    return sum(not readings(text) for text in texts) > 0.8 * len(texts)


def _spelled(cells: Cells, mark: str) -> Cells:
    if cells.dtype.hasobject:
        return cells
    return objects([x.replace(".", ",") if mark == "," else x for x in as_text(cells)])
