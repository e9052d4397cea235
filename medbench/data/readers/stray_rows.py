"""Rows that a spreadsheet has under its header or after its data, and that are not patients."""

import re

from medbench.core.errors import DataError
from medbench.data.columns.numbers import readings
from medbench.data.columns.text_values import missing_spellings
from medbench.data.table import Cells

_SUMMARY = re.compile(
    r"(grand )?(totals?|sum|summe|mean|average|median|sd|overall|合计|总计|平均值?|tổng( cộng)?):?",
    re.IGNORECASE,
)
_MISSING = missing_spellings()
_MIN_NUMBERS = 5


def check_stray_rows(grid: Cells, indices: list[str]) -> None:
    """`grid` is rows × columns, and `places` names its first row and its last few."""
    first, *last = indices
    if word := _text_over_numbers(grid[:40, :300]):
        raise DataError(
            f"{first.capitalize()} looks like a second header or a row of units ('{word}'). Join"
            " it with the header, or delete it."
        )
    for index, row in zip(last, grid[-len(last) :], strict=True):
        filled = [(at, text.strip()) for at, text in enumerate(row[:300]) if text.strip()]
        if not filled:
            continue
        column, text = filled[0]
        sentence = len(filled) == 1 and len(row) > 2 and re.search(r"[:：]|\s\S+\s", text)
        if (sentence or _SUMMARY.fullmatch(text)) and (grid[:, column] == row[column]).sum() == 1:
            raise DataError(
                f"{index.capitalize()} looks like a total or a footnote ('{text[:40]}'). Delete"
                f' it, or skip it with `comment: "{text.split()[0][:12]}"`.'
            )


def _text_over_numbers(top: Cells) -> str | None:
    """A word of the first row, if that has no number and stands over a column of numbers."""
    if any(map(readings, top[0])):
        return None
    for word, *below in top.T:
        if word.strip() not in _MISSING and not any(map(str.isdigit, word[:2])):
            values = [text for text in below if text.strip() not in _MISSING]
            if len(values) >= _MIN_NUMBERS and all(map(readings, values)):
                return str(word.strip())
    return None
