"""Finds a follow-up that lies in several columns: its start, the last contact, and the event."""

import re
from contextlib import suppress

import numpy as np

from medbench.core.arrays import Bools, Floats
from medbench.core.errors import DataError
from medbench.core.findings import Finding
from medbench.core.samples import UNLABELLED
from medbench.data.checks.outcomes import TIME_HEADER, names_an_event
from medbench.data.checks.profile import Column, Profile, words
from medbench.data.columns.diagnosis import diagnose
from medbench.data.columns.positive import likelier_positive
from medbench.data.remedies import Remedy, keeping, stop
from medbench.data.time.moments import elapsed, has_digit, is_packed

_END = re.compile(
    r"\b(?:last ?(?:seen|contact|visit|known|news|alive)|follow|fup?\b|dlc\b|censor|exit\b)"
)
_BIRTH = re.compile(r"birth|\bborn\b|\bdob\b")
_MAX_STARTS = 6
# A spreadsheet's numbers for the days from about 1955 to 2060.
_SERIALS = (20_000, 58_500)
# An event's time is filled in for this share of each status, or empty for this share.
_NEARLY_ALL = 0.9


def follow_up_ends(profile: Profile, classes: tuple[str, ...]) -> tuple[dict[str, str], Floats]:
    """The parts of `time` for an event's follow-up, and the examined rows' times. Or neither.

    The last contact is known by its header. The start is the latest date that is never after it.
    """
    found = []
    if any(map(names_an_event, (profile.roles.of["label"], *classes))):
        for keys in _readings(profile, classes):
            with suppress(DataError):
                if ((time := elapsed(profile.table, keys)[0][profile.rows]) >= 0).all():
                    found.append((keys, time))
    return min(found, key=lambda pair: pair[1].mean(), default=({}, np.empty(0)))


def unused_event_time(profile: Profile, classes: tuple[str, ...]) -> list[Finding]:
    """Stops where `time` runs to the last contact, though another column dates the event."""
    keys = profile.source.time
    if not isinstance(keys, dict) or "event" in keys:
        return []
    for name in _event_times(profile, classes, [x for x in profile.columns if _holds_dates(x)]):
        with suppress(DataError):
            stated, timed = (elapsed(profile.table, x)[0] for x in (keys, keys | {"event": name}))
            if not np.array_equal(stated, timed, equal_nan=True) and not (timed < 0).any():
                remedy = Remedy({"time": keys | {"event": name}}, "to end the follow-up there")
                cause = f"Column '{name}' seems to date the event, and differs from '{keys['to']}'."
                return [stop("event_time", cause, remedy, keeping(name, "if it does not"))]
    return []


def _readings(profile: Profile, classes: tuple[str, ...]) -> list[dict[str, str]]:
    """The ways in which the table's dates, and then its counts of days, could give a follow-up."""
    if not any(map(_is_end, profile.columns)):
        return []
    dates = [x for x in profile.columns if _holds_dates(x)]
    counts = [x for x in profile.columns if x not in dates and TIME_HEADER.search(words(x.name))]
    readings = []
    if ends := _ends(profile, classes, dates):
        others = [x.name for x in dates if not _is_end(x) and x.name != ends.get("event")]
        starts = [x for x in others if not (_BIRTH.search(words(x)) or names_an_event(x))]
        readings += [{"from": x, **ends} for x in starts[:_MAX_STARTS]]
    if "event" in (ends := _ends(profile, classes, counts)):
        readings.append(ends)
    return readings


def _ends(profile: Profile, classes: tuple[str, ...], columns: list[Column]) -> dict[str, str]:
    """The `to` among these columns, if there is one, with any `event`."""
    if (last := next(filter(_is_end, columns), None)) is None:
        return {}
    events = _event_times(profile, classes, columns)
    return {"to": last.name, "event": events[0]} if events else {"to": last.name}


def _is_end(column: Column) -> bool:
    return bool(_END.search(words(column.name)))


def _holds_dates(column: Column) -> bool:
    if column.levels is None:
        days = column.distinct
        is_serial = ((days > _SERIALS[0]) & (days < _SERIALS[1])).all()
        return column.whole and len(days) > 0 and bool(is_serial or is_packed(days))
    return diagnose([*filter(has_digit, column.levels[:20])]) == "dates"


def _event_times(profile: Profile, classes: tuple[str, ...], columns: list[Column]) -> list[str]:
    """The columns that are filled in for the event, and empty for some other status."""
    known, positive, names = profile.y != UNLABELLED, likelier_positive(classes), []
    present, y = np.unique(profile.y[known], return_inverse=True)
    for column in (x for x in columns if not _is_end(x)):
        filled = np.bincount(y, _is_filled(column)[known]) / np.bincount(y)
        is_clear = (np.maximum(filled, 1 - filled) >= _NEARLY_ALL).all() and np.ptp(filled) > 0.5
        # A date of discharge is filled in for the survivors.
        if is_clear and (names_an_event(column.name) or positive not in present[filled < 0.5]):
            names.append(column.name)
    return names


def _is_filled(column: Column) -> Bools:
    if column.levels is None:
        return ~column.gaps
    return np.array([*map(has_digit, column.texts), False])[column.codes]
