"""Rows that a spreadsheet has under its header or after its data, and that are not patients."""

import re
from collections import Counter
from functools import cached_property
from math import isclose

import numpy as np

from medbench.core.errors import DataError
from medbench.core.findings import Finding
from medbench.data.cells.numbers import any_number, as_numbers, numbers_among, readings
from medbench.data.cells.text_values import MISSING, as_text
from medbench.data.table import Cells, Table

_SUMMARY = re.compile(
    r"(grand )?(totals?|sum|summe|mean|average|median|sd|overall|合计|总计|平均值?|tổng( cộng)?):?",
    re.IGNORECASE,
)
# A column shows what it holds only with this many values.
_MIN_VALUES = 5
_MAX_FOOTERS, _ROWS_COMPARED, _COLUMNS_COMPARED = 10, 100, 100
# A footer is odd in this many cells, and odd or out of range in this share of those that it fills.
_MIN_ODD, _MIN_UNUSUAL_SHARE = 2, 1 / 3
_MAX_SUBHEADERS = 3
# Under its header, Qualtrics writes the questions, and then this in every cell.
_QUALTRICS = '{"ImportId"'


def without_questions(table: Table) -> Table:
    """The table less the further header rows of a Qualtrics export."""
    for end, text in enumerate(as_text(table.cells[0][:2]), 1):
        if text.startswith(_QUALTRICS) and end < len(table):
            where = table.where(np.arange(end))
            note = f"In {table.origin}, the rest of Qualtrics' header ({where}) is skipped."
            return table.take(slice(end, None)).noting(Finding("title_rows", note))
    return table


def without_footers(table: Table) -> Table:
    """The table less the rows at its foot that are unlike the others in many columns."""
    # The label of a wide table is at one end or the other.
    half = _COLUMNS_COMPARED // 2
    compared = table.cells[:half] + table.cells[half:][-half:]
    _check_first_rows(table, compared)
    n_above = len(table) - min(_MAX_FOOTERS, len(table) // 2)
    step = n_above // _ROWS_COMPARED + 1
    columns = [_Column(cells, cells[:n_above:step], table.decimal) for cells in compared]
    end = len(table)
    while end > n_above >= _MIN_VALUES and _is_footer(columns, end - 1):
        end -= 1
    for row in range(max(end - 5, 0), end):
        _check_caption(table, compared, row)
    if end == len(table):
        return table
    note = (
        f"In {table.origin}, what is at the foot ({table.where(np.arange(end, len(table)))}) is"
        " unlike the other rows in many columns, and is left out as totals or remarks."
    )
    return table.take(slice(end)).noting(Finding("footer_rows", note))


class _Column:
    """A column's usual values, from a sample of the rows above any footer."""

    def __init__(self, cells: Cells, sample: Cells, mark: str) -> None:
        self.cells, self.mark = cells, mark
        self.counts = Counter(x for x in map(str.strip, as_text(sample)) if x not in MISSING)
        self.is_category = 0 < 2 * len(self.counts) < self.counts.total()

    @cached_property
    def numbers(self) -> list[float]:
        return numbers_among(self.counts)

    def is_odd(self, text: str, row: int) -> bool:
        """Whether it is a number among words, a word among numbers, a mean count, or a sum."""
        if self.counts.total() < _MIN_VALUES or text[0] in "<>≤≥":
            return False
        if (value := any_number(text)) is None:
            return len(self.numbers) == len(self.counts)
        if not self.numbers or (value % 1 and not any(x % 1 for x in self.numbers)):
            return True
        if value <= max(self.numbers):
            return False
        above = as_numbers(self.cells[:row], self.mark, MISSING)
        return above is not None and isclose(value, np.nansum(above), rel_tol=1e-3)

    def is_outside(self, text: str) -> bool:
        value = any_number(text)
        return bool(self.numbers) and not (
            value is None or min(self.numbers) <= value <= max(self.numbers)
        )


def _is_footer(columns: list[_Column], row: int) -> bool:
    texts = [(x, as_text(x.cells[row : row + 1])[0].strip()) for x in columns]
    filled = [(column, text) for column, text in texts if text not in MISSING]
    # A patient has a level such as "female", or a usual value in every category.
    usual = [text for column, text in texts if column.is_category and text in column.counts]
    if not all(map(readings, usual)) or 0 < len(usual) == sum(x.is_category for x in columns):
        return False
    odd = {column: text for column, text in filled if column.is_odd(text, row)}
    # One word in several columns, such as "unknown", is a code for a missing value.
    n_odd = len({x if readings(text) else text for x, text in odd.items()})
    n_outside = sum(x not in odd and x.is_outside(text) for x, text in filled)
    return n_odd >= _MIN_ODD and n_odd + n_outside >= _MIN_UNUSUAL_SHARE * len(filled)


def _check_caption(table: Table, columns: list[Cells], row: int) -> None:
    """Stops at a row that only its caption gives away, since "SD" may be a patient's initials."""
    texts = [(cells, as_text(cells[row : row + 1])[0]) for cells in columns]
    if not (filled := [(cells, text) for cells, text in texts if text.strip()]):
        return
    cells, text = filled[0]
    sentence = len(filled) == 1 and len(texts) > 2 and re.search(r"[:：]|\S\s+\S+\s+\S", text)
    if (sentence or _SUMMARY.fullmatch(text.strip())) and (cells == text).sum() == 1:
        raise DataError(
            f"{table.where(np.array([row])).capitalize()} looks like a total or a footnote"
            f" ('{text.strip()[:40]}'). Delete it, or skip it with"
            f' `comment: "{text.split()[0][:12]}"`.'
        )


def _check_first_rows(table: Table, columns: list[Cells]) -> None:
    """Stops at first rows that have no number, and have words over a column of numbers."""
    tops = [[text.strip() for text in as_text(cells[:40])] for cells in columns]
    rows = list(zip(*tops, strict=True))[: _MAX_SUBHEADERS + 1]
    count = next((index for index, row in enumerate(rows) if any(map(readings, row))), 0)
    for texts in tops:
        words, values = ([x for x in y if x not in MISSING] for y in (texts[:count], texts[count:]))
        # A word that recurs, such as "unknown", is a value, and so is <5.
        is_named = 0 < len(set(words)) == len(words) and not any(map(str.isdigit, words[0][:2]))
        if is_named and len(values) >= _MIN_VALUES and all(map(readings, values)):
            verb, them = ("looks", "it") if count == 1 else ("look", "them")
            raise DataError(
                f"{table.where(np.arange(count)).capitalize()} {verb} like a second header or a row"
                f" of units ('{words[0]}'). Join {them} with the header, or delete {them}."
            )
