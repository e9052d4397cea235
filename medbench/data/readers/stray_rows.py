"""Rows that a spreadsheet has under its header or after its data, and that are not patients."""

import re

from medbench.core.arrays import Ints
from medbench.core.errors import DataError
from medbench.data.cells.numbers import readings
from medbench.data.cells.text_values import MISSING, as_text
from medbench.data.table import Cells

_SUMMARY = re.compile(
    r"(grand )?(totals?|sum|summe|mean|average|median|sd|overall|合计|总计|平均值?|tổng( cộng)?):?",
    re.IGNORECASE,
)
_MIN_NUMBERS = 5


def check_stray_rows(columns: list[Cells], lines: Ints, line_word: str) -> None:
    columns, line_word = columns[:300], line_word.capitalize()
    if word := _text_over_numbers([as_text(cells[:40]) for cells in columns]):
        raise DataError(
            f"{line_word} {lines[0]} looks like a second header or a row of units ('{word}'). Join"
            " it with the header, or delete it."
        )
    last_rows = zip(*(as_text(cells[-5:]) for cells in columns), strict=True)
    for number, row in zip(lines[-5:], last_rows, strict=True):
        filled = [(at, text.strip()) for at, text in enumerate(row) if text.strip()]
        if not filled:
            continue
        at, text = filled[0]
        sentence = len(filled) == 1 and len(row) > 2 and re.search(r"[:：]|\s\S+\s", text)
        if (sentence or _SUMMARY.fullmatch(text)) and (columns[at] == row[at]).sum() == 1:
            raise DataError(
                f"{line_word} {number} looks like a total or a footnote ('{text[:40]}'). Delete"
                f' it, or skip it with `comment: "{text.split()[0][:12]}"`.'
            )


def _text_over_numbers(top: list[list[str]]) -> str | None:
    """A word of the first row, if that has no number and stands over a column of numbers."""
    if any(readings(column[0]) for column in top):
        return None
    for word, *below in top:
        if word.strip() not in MISSING and not any(map(str.isdigit, word[:2])):
            values = [text for text in below if text.strip() not in MISSING]
            if len(values) >= _MIN_NUMBERS and all(map(readings, values)):
                return word.strip()
    return None
