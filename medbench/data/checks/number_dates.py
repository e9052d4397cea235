"""Dates that are stored as numbers."""

import re

import numpy as np

from medbench.core.arrays import Bools, Floats
from medbench.core.findings import Finding
from medbench.data.checks.profile import Column, Profile, words
from medbench.data.columns.diagnosis import date_problem

_DATE_WORD = re.compile("date|datum|fecha|dob|birthdate|datetime|timestamp|日期|ngày")


def number_dates(profile: Profile) -> list[Finding]:
    return [
        date_problem(column.name, column.texts[len(column.distinct) // 2])
        for column in profile.features
        if column.levels is None and column.name not in profile.roles.numeric and _dates(column)
    ]


def _dates(column: Column) -> bool:
    values = column.distinct
    if len(values) < 5:
        return False
    if any(map(_DATE_WORD.fullmatch, words(column.name))) and np.median(values) >= 10_000:
        return True  # Days or seconds since some year, or digits in any order.
    if column.whole and len(values) >= 10 and _valid(values // 100, values % 100, np.ones(1)).all():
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
    # A few may be codes for "unknown".
    return any(np.count_nonzero(~valid) <= max(1, len(values) / 20) for valid in orders)


def _valid(year: Floats, month: Floats, day: Floats) -> Bools:
    return (abs(year - 2000) <= 100) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)
