"""Tells a real category from numbers or dates that could not be read."""

import re
from collections.abc import Sequence
from typing import Literal

import numpy as np

from medbench.core.errors import listing
from medbench.core.findings import Finding
from medbench.data.columns.numbers import number, readings
from medbench.data.columns.text_values import as_text
from medbench.data.table import Table

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    rf"""(?: \d{{4}}[-/.年]\s?\d\d?[-/.月]\s?\d\d?日? | \d\d?[-/.]\s?\d\d?[-/.]\s?(?:\d{{4}}|\d\d)
        | (?:19|20)\d\d[-/]\d\d | \d\d?(?:st|nd|rd|th)?[-/ .]*{_MONTH}[-/ ,]*\d{{2,4}}
        | {_MONTH}[-/ ]*(?:\d\d?(?:st|nd|rd|th)?[-/ ,]+)?\d{{2,4}} )
        (?:[T ,]+\d\d?:\d\d.*)? | \d\d?:\d\d(?::\d\d)?(?:\s?[ap]m)?""",
    re.VERBOSE | re.IGNORECASE,
)
_MEASUREMENT = re.compile(r"[<>≤≥~=$€£¥( ]*[+-]?\d[\d.,]*\s*(?:[^\d\s.,+-].{0,11})?")
_CODE = re.compile(r"[A-Za-z]{1,2}\d[\w.]*")
# A column of up to this many whole numbers, such as stages, reads well as a category.
_FEW = 10


def diagnose(levels: Sequence[str]) -> Literal["dates", "numbers"] | None:
    """What a column that is not all numbers seems meant to be, if not a category."""
    if 2 * sum(bool(_DATE.fullmatch(level)) for level in levels) > len(levels):
        return "dates"
    plain = [value for level in levels for value in list(readings(level).values())[:1]]
    measured = sum(bool(_MEASUREMENT.fullmatch(level) or readings(level)) for level in levels)
    censored = any(level[0] in "<>≤≥" for level in levels)
    if len(plain) == len(levels):
        return "numbers"
    if 2 * measured >= len(levels) and (
        measured > _FEW or any(value % 1 for value in plain) or (censored and len(plain) > 1)
    ):
        return "numbers"
    return None


def date_problem(name: str, example: str) -> Finding:
    return Finding(
        "dates",
        f"Column '{name}' holds dates, such as '{example}'. Add it to `drop`, or turn it into"
        " a number such as age or days. For a few distinct dates, add it to `categorical`.",
        "stop",
    )


def number_problem(table: Table, name: str, missing: frozenset[str]) -> Finding:
    texts = as_text(table[name])
    unread = [
        text
        for text in dict.fromkeys(texts)
        if text.strip() not in missing and number(text, table.decimal) is None
    ]
    unread_set = set(unread)
    where = table.where(np.flatnonzero([text in unread_set for text in texts]))
    quoted = listing([f"'{text[:40]}'" for text in unread], 4)
    if all(readings(text) for text in unread):
        return Finding(
            "numbers",
            f"Column '{name}' has {quoted} ({where}), where the decimal mark is unclear."
            ' Use one mark throughout, and add `decimal: ","` or `decimal: "."`.',
            "stop",
        )
    return Finding(
        "codes" if all(_CODE.fullmatch(text.strip()) for text in unread) else "numbers",
        f"Column '{name}' looks numeric but has {quoted} ({where}). Correct those cells, list"
        " their values under `missing`, or, for training, add it to `categorical` or `drop`.",
        "stop",
    )
