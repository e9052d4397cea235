"""Spots row numbers and patient ids, which would inflate results if they were features."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from medbench.core.arrays import Texts
from medbench.core.errors import DataError
from medbench.core.findings import Finding
from medbench.data.cells.text_values import fold
from medbench.data.checks.profile import Column, Profile, read_column
from medbench.data.checks.resemblance import MIN_VALUES
from medbench.data.remedies import NO_PATIENTS, Remedy, drop_or_keep, grouping, stop

_PERSON = "patient|pat|pt|subject|subj|participant|person|donor|individual|case"
_REGISTER = "hospital|nhs|medicalrecord|insurance|socialsecurity"
_RECORD = "sample|record|encounter|exam|study|visit|row|specimen|serial|accession|scan|chart"
_NUMBERING = "id|no|nr|nbr|num|number|code|name|key|idx|index"
_PERSONAL_NAME = re.compile(
    rf"(?:{_PERSON})(?:{_NUMBERING})|(?:{_REGISTER})(?:no|nr|number)"
    "|patient|subject|participant|donor|mrn|pid|ptid|usubjid"
    "|住院号|病案号|病历号|患者编号|姓名|mãbn|mãbệnhnhân"
)
_RECORD_NAME = re.compile(
    rf"(?:{_RECORD})(?:{_NUMBERING})|sample|record|exam|case|row|accession|name|fullname|编号|序号|stt"
)
_ENDS_IN_ID = re.compile(r"(?i:(?:^|[\W_])(?:id|uid|uuid|guid|identifier))$|[a-z]I[dD]$")
_NAMES_A_CODE = re.compile("type|source|disposition|categ|status|class|kind|code", re.IGNORECASE)
_SAVED_INDEX = ("column 1", "Unnamed: 0", "index")
_FIRST_UNNAMED = "c1"
_NUMBERED_LEVEL = re.compile(r"(\D+)\d+")
# An id has at least the first count of values. The second is many, and the third is a series.
_MIN_DISTINCT, _MANY, _SERIES = 8, 50, 20
# A patient has at most this many rows, on average, where the values alone must show an id.
_ROWS_A_VALUE = 20
# The average row shares a numbered code with more rows than this, itself included.
_FEW_ROWS = 4
# This share of a column is nearly all of it, and this share of a count's steps is 1.
_NEARLY_ALL, _UNIT_STEPS = 0.9, 0.7
_LONG_NUMBER = 10_000


def _squashed(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def names_a_person(name: str) -> bool:
    return bool(_PERSONAL_NAME.fullmatch(_squashed(name)))


def names_an_id(name: str) -> bool:
    return names_a_person(name) or bool(
        _RECORD_NAME.fullmatch(_squashed(name)) or _ENDS_IN_ID.search(name)
    )


def identifiers(profile: Profile) -> list[Finding]:
    """Stops at an id that is a feature, and at a patient's id that repeats and is no `group`."""
    free = ({"id"} if profile.has_group else {"id", "group"}) - set(profile.roles.of)
    evidence = {x: why for x in _candidates(profile) if (why := _evidence(x))}
    stops = []
    # Of several ids that repeat, the patient's is the one that says so, or else the coarsest.
    for column in sorted(evidence, key=lambda x: (not names_a_person(x.name), len(x.distinct))):
        name, role = column.name, "group" if column.counts.max() > 1 else "id"
        drop, keep = drop_or_keep(name, "if it really is a measurement")
        if role == "group" and role in free:
            remedies = [grouping(name), NO_PATIENTS if column.feature is None else keep]
        elif column.feature is None:
            continue
        elif role in free:
            remedies = [Remedy({"id": name}, "to name the rows by it"), drop, keep]
        else:
            remedies = [drop, keep]
        free.discard(role)
        cause = f"Column '{name}' looks like an id ({evidence[column]})."
        harm = "Left as it is, it could inflate the results."
        stops.append(stop("id", cause, *remedies, detail=harm))
    return stops


def _candidates(profile: Profile) -> Iterator[Column]:
    """The columns that could be ids, with all their rows."""
    for column in profile.columns:
        name, distinct = column.name, len(column.distinct)
        if distinct < _MIN_DISTINCT or not column.is_discrete:
            continue
        if column.feature is None:
            is_unused = name in profile.roles.unclaimed and names_an_id(name)
            if name not in profile.roles.of.values() and (names_a_person(name) or is_unused):
                yield read_column(profile.table, name)
            continue
        rises = not (np.diff(column.values) < 0).any()
        hardly_repeats = distinct >= _NEARLY_ALL * column.counts.sum()
        if column.levels or names_an_id(name) or rises or hardly_repeats:
            yield replace(column, values=profile.data.X[:, column.feature])


def _evidence(column: Column) -> str | None:
    name, values, distinct = column.name, column.values[~column.gaps], len(column.distinct)
    has_few_rows = distinct >= len(values) / _ROWS_A_VALUE
    many = distinct >= _MANY or (distinct >= MIN_VALUES and has_few_rows)
    named = _RECORD_NAME.fullmatch(_squashed(name)) or (
        _ENDS_IN_ID.search(name) and (not _NAMES_A_CODE.search(name) or 2 * distinct > len(values))
    )
    if names_a_person(name) or (named and many):
        return f"its name, and {distinct:,} distinct values"
    is_series = distinct >= _SERIES and has_few_rows
    if column.levels is not None:
        return f"{distinct:,} numbered values" if is_series and _are_numbered_ids(column) else None
    if name in _SAVED_INDEX and distinct == len(values):
        return "it has no header, and no value repeats"
    hardly_repeats = distinct >= max(_SERIES, _NEARLY_ALL * len(values))
    if name == _FIRST_UNNAMED and hardly_repeats and np.median(values) >= _LONG_NUMBER:
        return "it comes first, and holds long numbers that hardly repeat"
    steps = np.diff(values)
    if distinct == len(values):
        in_order = (steps > 0).all() and (distinct >= _MANY or np.mean(steps == 1) >= _UNIT_STEPS)
        counts_up = in_order or (is_series and np.ptp(values) == distinct - 1)
    else:
        # 1, 1, 1, 2, 2, 2: a table sorted by a measurement would rarely start at 0 or 1.
        counts_up = is_series and values[0] in (0, 1) and np.isin(steps, (0, 1)).all()
    return "it is a running count" if counts_up else None


def _are_numbered_ids(column: Column) -> bool:
    """Whether levels such as P001 and P002 number patients, and are no codes such as K001.

    A code's rows are many and scattered. So may a patient's be, but `hidden_patients` finds those.
    """
    levels, values = column.levels or (), column.values[~column.gaps]
    prefix, *others = {match[1] if (match := _NUMBERED_LEVEL.fullmatch(x)) else x for x in levels}
    is_named = names_an_id(prefix) or names_a_person(f"{prefix} id")
    are_few = np.average(column.counts, weights=column.counts) <= _FEW_ROWS
    lie_together = np.count_nonzero(np.diff(values)) < 2 * len(column.distinct)
    return not others and bool(is_named or are_few or lie_together)


def repeated_ids(profile: Profile, ids: Texts | None) -> list[Finding]:
    """Stops at an `id` that repeats without a `group`, since each row is then one patient."""
    name = profile.roles.of.get("id")
    if ids is None or profile.has_group or name in profile.roles.keep:
        return []
    named = [fold(text) for text in ids.tolist() if text]
    if len(set(named)) < len(named):
        cause = f"Rows share a value of the `id` column '{name}'."
        return [stop("id", cause, Remedy({"group": name}, "if they are one patient"), NO_PATIENTS)]
    if len(named) < _NEARLY_ALL * len(ids):
        raise DataError(
            f"The id column '{name}' is empty in {len(ids) - len(named):,} rows. If only each"
            " patient's first row has it, fill it down and make it the `group`; if not, `drop` it."
        )
    return []
