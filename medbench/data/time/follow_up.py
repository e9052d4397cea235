"""Turns a dataset whose label is a status into one of "the event by the horizon"."""

import re
from dataclasses import replace

import numpy as np

from medbench.core.arrays import Bools, Floats
from medbench.core.errors import DataError, listing
from medbench.core.follow_up import FollowUp
from medbench.core.outcome import Outcome
from medbench.core.samples import UNLABELLED
from medbench.core.times import CENSORED, COMPETING, EVENT, UNKNOWN, Times
from medbench.data.cells.numbers import as_numbers
from medbench.data.cells.text_values import MISSING, code_text, named_levels
from medbench.data.checks.profile import words
from medbench.data.columns.positive import likelier_positive
from medbench.data.dataset import Dataset
from medbench.data.source import Names
from medbench.data.table import Table
from medbench.data.time.keys import FollowUpKeys
from medbench.data.time.moments import elapsed

# The fewest patients who must be followed to the horizon without any event.
MIN_AT_HORIZON = 10
_UNITS = {
    "days": "days?|dys",
    "weeks": "weeks?|wks?",
    "months": "months?|mos?|mths?",
    "years": "years?|yrs?",
}


def unit_of(name: str) -> str:
    """The unit of time that a header names, if any."""
    return next((x for x, y in _UNITS.items() if re.search(rf"\b({y})\b", words(name))), "")


def with_follow_up(
    dataset: Dataset, keys: FollowUpKeys, tables: list[Table], classes: Names = ()
) -> Dataset:
    """The dataset's classes are the statuses, and its rows those of the tables, in order.

    `classes` are a saved model's, which may have the event first.
    """
    classes = classes or keys.classes
    positive = classes.index(keys.statuses[keys.event])
    y, edges = dataset.outcome.y, np.cumsum([len(table) for table in tables])[:-1]
    labelled = np.split(y != UNLABELLED, edges)
    parts = [_times(table, rows, keys) for table, rows in zip(tables, labelled, strict=True)]
    status = np.where(_are_competing(dataset.outcome, keys, tables), COMPETING, CENSORED)
    status = np.select([y == UNLABELLED, y == keys.event], [UNKNOWN, EVENT], status)
    time, unit = np.concatenate([time for time, _ in parts]), parts[0][1]
    if isinstance(keys.time, str):
        unit = dataset.glossary.unit(tables[0].resolve(keys.time, "time")) or unit
    by_when = f"by {keys.horizon:,g} {unit}" if unit else f"by time {keys.horizon:,g}"
    usual_time = float(f"{np.median(time[y != UNLABELLED]):.1g}")
    keys = replace(keys, by_when=keys.by_when or by_when, usual_time=usual_time)
    has_event = Times(time, status, keys.horizon).has_event
    outcome = FollowUp(
        classes=classes,
        positive=positive,
        y=np.where(y == UNLABELLED, UNLABELLED, has_event == positive),
        time=time,
        status=status,
        horizon=keys.horizon,
        by_when=keys.by_when,
    )
    samples = replace(dataset.samples, y=outcome.y, n_classes=2)
    return replace(dataset, outcome=outcome, samples=samples, follow_up=keys)


def _times(table: Table, labelled: Bools, keys: FollowUpKeys) -> tuple[Floats, str]:
    """The table's follow-up times, and their unit if that is known."""
    time: Floats
    if isinstance(keys.time, dict):
        time, are_dates = elapsed(table, keys.time)
        unit = "days" if are_dates else unit_of(keys.time["to"])
        what = " ".join(f"{end} '{keys.time[end]}'" for end in ("from", "to") if end in keys.time)
    else:
        name = table.resolve(keys.time, "time")
        if (numbers := as_numbers(table[name], table.decimal, MISSING)) is None:
            raise DataError(
                f"{table.origin}: the `time` column '{name}' holds more than numbers. For dates,"
                " give both ends, as in `time: {from: surgery, to: last_seen}`."
            )
        time, unit, what = numbers, unit_of(name), f"in '{name}'"
    for fault, rows in (("missing", ~np.isfinite(time)), ("negative", time < 0)):
        if len(odd := np.flatnonzero(rows & labelled)):
            raise DataError(
                f"{table.origin}: the time {what} is {fault} in {table.where(odd)}. Correct it, or"
                " leave those patients out."
            )
    return np.where(labelled, time, 0.0), unit


def _are_competing(statuses: Outcome, keys: FollowUpKeys, tables: list[Table]) -> Bools:
    if isinstance(keys.competing, dict):
        return np.concatenate([_says_yes(table, keys.competing["column"]) for table in tables])
    for name in keys.competing:
        if named_levels(keys.statuses, [name]) in ([], [keys.event]):
            choices = listing([x for code, x in enumerate(keys.statuses) if code != keys.event])
            raise DataError(f"`competing` names '{name}'. It takes labels among: {choices}.")
    return np.isin(statuses.y, named_levels(keys.statuses, keys.competing))


def _says_yes(table: Table, name: str) -> Bools:
    coded = code_text(table[name := table.resolve(name, "competing")], MISSING)
    if (yes := likelier_positive(coded.levels)) is None and len(coded.levels) > 1:
        held = listing(coded.levels, 4)
        raise DataError(f"The `competing` column '{name}' must say yes or no, but holds {held}.")
    return np.asarray(coded.codes == yes)


def check_horizon(dataset: Dataset) -> None:
    """Refuses a horizon that the training rows, or the test rows, say too little about."""
    if (times := dataset.outcome.times) is None:
        return
    sides = {"": times}
    if (held := dataset.held_out) is not None and dataset.has_own_test_set:
        sides = {"training ": times.take(~held), "test ": times.take(held)}
    for side, part in sides.items():
        time = part.time[part.status != UNKNOWN]
        if (n_left := np.count_nonzero(time >= part.horizon)) < MIN_AT_HORIZON:
            shorter = np.sort(time)[-MIN_AT_HORIZON:][0]
            raise DataError(
                f"Only {n_left} {side}patients are followed to the `horizon`, {part.horizon:g}, and"
                f" a risk needs {MIN_AT_HORIZON}. Check that it is in the unit of `time`, or choose"
                f" one of {shorter:g} or less."
            )
        if not part.has_event.any():
            raise DataError(
                f"No {side}patient has the event by the `horizon`, {part.horizon:g}. Check that it"
                f" is in the unit of `time`, which runs to {time.max():g}."
            )
