"""Dates that are stored as numbers."""

import re

import numpy as np

from medbench.core.arrays import Bools, Floats
from medbench.core.findings import Finding
from medbench.data.checks.profile import Column, Profile, words
from medbench.data.columns.diagnosis import date_problem

_DATE_WORD = re.compile(r"\b(?:date|datum|fecha|dob|birthdate|datetime|timestamp|日期|ngày)\b")
# The fewest distinct values, for dates and for months; and the share that may be codes.
_MIN_DATES, _MIN_MONTHS, _ODD_SHARE = 5, 10, 0.05
# Days or seconds since some year are at least this many.
_MIN_SERIAL = 10_000


def number_dates(profile: Profile) -> list[Finding]:
    return [
        date_problem(column.name, column.texts[len(column.distinct) // 2])
        for column in profile.features
        if column.levels is None and column.name not in profile.roles.numeric and _dates(column)
    ]


def _dates(column: Column) -> bool:
    values = column.distinct
    if len(values) < _MIN_DATES:
        return False
    if _DATE_WORD.search(words(column.name)) and np.median(values) >= _MIN_SERIAL:
        return True
    if column.whole and len(values) >= _MIN_MONTHS and _valid(*divmod(values, 100), 1).all():
        return True  # 201903
    if not column.whole or values[-1] < 1e6:
        return False
    # Without the time of day, as in 201903121430 and 20190312143000.
    days = np.floor(values / np.select([values > 1e13, values > 1e11], [1e6, 1e4], 1))
    first, second, year = days // 1e6, days // 1e4 % 100, days % 1e4
    orders = (
        _valid(days // 1e4, days // 100 % 100, days % 100),
        _valid(year, second, first),
        _valid(year, first, second),
    )
    return any(np.count_nonzero(~valid) <= max(1, _ODD_SHARE * len(values)) for valid in orders)


def _valid(year: Floats, month: Floats, day: Floats | int) -> Bools:
    return (abs(year - 2000) <= 100) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)
