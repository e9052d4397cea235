"""Spots row numbers and patient ids, which would inflate results if they were features."""

import re
from typing import NamedTuple

import numpy as np

from medbench.core.arrays import Floats
from medbench.core.samples import Columns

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
    rf"(?:{_RECORD})(?:{_NUMBERING})|sample|record|exam|case|row|name|fullname|编号|序号|stt"
)
_ENDS_IN_ID = re.compile(r"(?i:(?:^|[\W_])(?:id|uid|uuid|guid|identifier))$|[a-z]I[dD]$")
_NAMES_A_CODE = re.compile("type|source|disposition|categ|status|class|kind|code", re.IGNORECASE)
_SAVED_INDEX = ("column 1", "Unnamed: 0", "index")
_NUMBERED_LEVEL = re.compile(r"(\D+)\d+")


class Identifier(NamedTuple):
    name: str
    evidence: str
    distinct: int
    repeats: bool


def _squashed(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def names_a_person(name: str) -> bool:
    return bool(_PERSONAL_NAME.fullmatch(_squashed(name)))


def names_an_id(name: str) -> bool:
    return names_a_person(name) or bool(
        _RECORD_NAME.fullmatch(_squashed(name)) or _ENDS_IN_ID.search(name)
    )


def find_identifiers(X: Floats, columns: Columns) -> list[Identifier]:
    whole = np.flatnonzero(~(X[:200] > np.floor(X[:200])).any(axis=0))
    identifiers = []
    for index in whole.tolist():
        values = X[:, index]
        values = values[values == values]
        distinct, name = len(np.unique(values)), str(columns.names[index])
        if evidence := _evidence(name, values, distinct, columns.levels.get(index)):
            identifiers.append(Identifier(name, evidence, distinct, distinct < len(values)))
    return identifiers


def _evidence(
    name: str, values: Floats, distinct: int, levels: tuple[str, ...] | None
) -> str | None:
    if distinct < 8:
        return None
    many = distinct >= 50 or distinct >= max(10, len(values) / 20)
    named = _RECORD_NAME.fullmatch(_squashed(name)) or (
        _ENDS_IN_ID.search(name) and (not _NAMES_A_CODE.search(name) or 2 * distinct > len(values))
    )
    if names_a_person(name) or (named and many):
        return f"its name, and {distinct:,} distinct values"
    if levels is None and name in _SAVED_INDEX and distinct == len(values):
        return "it has no header, and no value repeats"
    if levels is None:
        return "it is a running count" if _counts_rows(values, distinct) else None
    prefixes = {match[1] if (match := _NUMBERED_LEVEL.fullmatch(x)) else x for x in levels}
    if len(prefixes) == 1 and distinct >= max(20, len(values) / 20):
        return f"{distinct:,} numbered values such as '{levels[0]}'"
    return None


def _counts_rows(values: Floats, distinct: int) -> bool:
    steps = np.diff(values)
    if distinct == len(values):
        in_order = (steps > 0).all() and np.mean(steps == 1) >= 0.7
        return bool(in_order or (distinct >= 20 and np.ptp(values) == distinct - 1))
    # 1, 1, 1, 2, 2, 2: a table sorted by a measurement would rarely start at 0 or 1.
    return bool(distinct >= 20 and values[0] in (0, 1) and np.isin(steps, (0, 1)).all())


def advice(identifier: Identifier) -> str:
    role = (
        f'  group: "{identifier.name}"    if rows that share a value are one patient\n'
        if identifier.repeats
        else f'  id: "{identifier.name}"    to name the rows by it\n'
    )
    return (
        f"Column '{identifier.name}' looks like an id ({identifier.evidence}), and as a feature it"
        f" could inflate the results. Add one of these lines to the dataset:\n{role}"
        f'  drop: ["{identifier.name}"]    to leave it out\n'
        f'  keep: ["{identifier.name}"]    if it really is a measurement'
    )
