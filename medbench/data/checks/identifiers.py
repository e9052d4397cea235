"""Spots row numbers and patient ids, which would inflate results if they were features."""

import re
from typing import NamedTuple

import numpy as np

from medbench.core.arrays import Floats, Texts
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
# This share of a column is nearly all of it, and this share of a count's steps is 1.
_NEARLY_ALL, _UNIT_STEPS = 0.9, 0.7
_LONG_NUMBER = 10_000


class Identifier(NamedTuple):
    name: str
    evidence: str
    distinct: int
    repeats: bool
    is_feature: bool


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
    roles = profile.roles
    free = ({"id"} if profile.has_group else {"id", "group"}) - set(roles.of)
    candidates = [x for column in profile.columns if (x := _identifier(profile, column))]
    stops = []
    # Of several ids that repeat, the patient's is the one that says so, or else the coarsest.
    for x in sorted(candidates, key=lambda x: (not names_a_person(x.name), x.distinct)):
        role = "group" if x.repeats else "id"
        if x.is_feature or (role == "group" and role in free):
            stops.append(_stop(x, role if role in free else None))
            free.discard(role)
    return stops


def _identifier(profile: Profile, column: Column) -> Identifier | None:
    name, index = column.name, column.feature
    if len(column.distinct) < _MIN_DISTINCT or not (column.whole or column.levels is not None):
        return None
    if index is None:
        is_unused = name in profile.roles.unclaimed and names_an_id(name)
        if name in profile.roles.of.values() or not (names_a_person(name) or is_unused):
            return None
        whole = read_column(profile.table, name)
    elif column.levels or names_an_id(name) or _may_count(column):
        whole = Column(name, profile.data.X[:, index], column.levels)
    else:
        return None
    values, distinct = whole.values[~np.isnan(whole.values)], len(whole.distinct)
    evidence = _evidence(name, values, distinct, whole.levels)
    if evidence is None:
        return None
    return Identifier(name, evidence, distinct, distinct < len(values), index is not None)


def _may_count(column: Column) -> bool:
    rises = not (np.diff(column.values) < 0).any()
    return rises or len(column.distinct) >= _NEARLY_ALL * int(column.counts.sum())


def _evidence(
    name: str, values: Floats, distinct: int, levels: tuple[str, ...] | None
) -> str | None:
    many = distinct >= _MANY or distinct >= max(MIN_VALUES, len(values) / _ROWS_A_VALUE)
    named = _RECORD_NAME.fullmatch(_squashed(name)) or (
        _ENDS_IN_ID.search(name) and (not _NAMES_A_CODE.search(name) or 2 * distinct > len(values))
    )
    if names_a_person(name) or (named and many):
        return f"its name, and {distinct:,} distinct values"
    if levels is None and name in _SAVED_INDEX and distinct == len(values):
        return "it has no header, and no value repeats"
    if levels is None and name == _FIRST_UNNAMED and _are_record_numbers(values, distinct):
        return "it comes first, and holds long numbers that hardly repeat"
    if levels is None:
        return "it is a running count" if _counts_rows(values, distinct) else None
    prefixes = {match[1] if (match := _NUMBERED_LEVEL.fullmatch(x)) else x for x in levels}
    if len(prefixes) == 1 and distinct >= max(_SERIES, len(values) / _ROWS_A_VALUE):
        return f"{distinct:,} numbered values"
    return None


def _are_record_numbers(values: Floats, distinct: int) -> bool:
    return bool(
        distinct >= max(_SERIES, _NEARLY_ALL * len(values)) and np.median(values) >= _LONG_NUMBER
    )


def _counts_rows(values: Floats, distinct: int) -> bool:
    steps = np.diff(values)
    if distinct == len(values):
        in_order = (steps > 0).all() and (distinct >= _MANY or np.mean(steps == 1) >= _UNIT_STEPS)
        return bool(in_order or (distinct >= _SERIES and np.ptp(values) == distinct - 1))
    # 1, 1, 1, 2, 2, 2: a table sorted by a measurement would rarely start at 0 or 1.
    return bool(
        distinct >= max(_SERIES, len(values) / _ROWS_A_VALUE)
        and values[0] in (0, 1)
        and np.isin(steps, (0, 1)).all()
    )


def _stop(identifier: Identifier, role: str | None) -> Finding:
    name = identifier.name
    remedies = list(drop_or_keep(name, "if it really is a measurement"))
    if not identifier.is_feature:
        remedies = [NO_PATIENTS]
    if role == "group":
        remedies = [grouping(name), remedies[-1]]
    elif role == "id":
        remedies.insert(0, Remedy({role: name}, "to name the rows by it"))
    cause = f"Column '{name}' looks like an id ({identifier.evidence})."
    return stop("id", cause, *remedies, detail="Left as it is, it could inflate the results.")


def repeated_ids(profile: Profile, ids: Texts | None) -> list[Finding]:
    """Stops at an `id` that repeats without a `group`, since each row is then one patient."""
    name = profile.roles.of.get("id")
    if ids is None or profile.has_group or name in profile.roles.keep:
        return []
    named = [fold(text) for text in ids.tolist() if text]
    if len(set(named)) < len(named):
        return [
            stop(
                "id",
                f"Rows share a value of the `id` column '{name}'.",
                Remedy({"group": name}, "if they are one patient"),
                NO_PATIENTS,
            )
        ]
    if len(named) < _NEARLY_ALL * len(ids):
        raise DataError(
            f"The id column '{name}' is empty in {len(ids) - len(named):,} rows. If only each"
            " patient's first row has it, fill it down and make it the `group`; if not, `drop` it."
        )
    return []
