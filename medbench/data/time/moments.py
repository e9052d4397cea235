"""Columns of dates or numbers as points in time: for follow-up, and for a split by date."""

import numpy as np

from medbench.core.arrays import Bools, Floats
from medbench.core.errors import DataError
from medbench.core.findings import Finding
from medbench.core.glossary import Glossary
from medbench.data.cells.dates import day_numbers, month_text
from medbench.data.cells.numbers import any_number, as_numbers
from medbench.data.cells.text_values import MISSING, as_text
from medbench.data.table import Table

# Whole numbers in this range are dates such as 20190131.
_PACKED = (19000101, 21001231)


def moments(table: Table, *names: str) -> tuple[list[Floats], bool]:
    """The columns as numbers, and whether they are dates, which then count in days."""
    numbers = [_numbers(table, name) for name in names]
    known = [x for x in numbers if x is not None]
    if len(known) == len(names) and not all(map(is_packed, known)):
        return known, False
    texts = [text for name in names for text in as_text(table[name])]
    return np.split(day_numbers(texts, f"'{' and '.join(names)}'"), len(names)), True


def elapsed(table: Table, keys: dict[str, str]) -> tuple[Floats, bool]:
    """The time `from` the start to the `event` or, in rows without one, `to` the last contact."""
    columns, are_dates = moments(table, *(table.resolve(x, "time") for x in keys.values()))
    at = dict(zip(keys, columns, strict=True))
    if are_dates and "from" not in at:
        raise DataError(f"'{keys['to']}' holds more than numbers. For dates, `time` needs `from`.")
    event = at.get("event", at["to"])
    return np.where(np.isnan(event), at["to"], event) - at.get("from", 0), are_dates


def has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def _numbers(table: Table, name: str) -> Floats | None:
    """A column's numbers. A cell without a digit, such as `--`, is a gap."""
    gaps = {text.strip() for text in set(as_text(table[name])) if not has_digit(text)}
    return as_numbers(table[name], table.decimal, MISSING | gaps)


def is_packed(values: Floats) -> bool:
    return bool(np.fmin.reduce(values) >= _PACKED[0] and np.fmax.reduce(values) <= _PACKED[1])


def later_rows(table: Table, name: str, start: str, words: Glossary) -> tuple[Bools, Finding]:
    """The rows from `start` on, and a note of the two periods."""
    (values,), are_dates = moments(table, name)
    if len(odd := np.flatnonzero(np.isnan(values))):
        raise DataError(
            f"The `split` column '{name}' has no date or number in {table.where(odd)}. Fill those"
            " in, or `exclude` them."
        )
    first = day_numbers([start], "`from`")[0] if are_dates else any_number(start)
    if first is None or np.isnan(first):
        kind = "a date, such as 2019-01-31" if are_dates else "a number"
        raise DataError(f"`from` is '{start}', but must be {kind}, as '{name}' holds.")

    def period(rows: Floats) -> str:
        ends = rows.min(), rows.max()
        return " to ".join(month_text(x) if are_dates else f"{x:g}" for x in ends)

    if (later := values >= first).all() or not later.any():
        raise DataError(f"`from` is {start}, but '{name}' runs from {period(values)}.")
    note = (
        f"Patients with {words.name(name)} from {period(values[~later])} were used for development,"
        f" and those from {period(values[later])} for testing."
    )
    return later, Finding("periods", note)
