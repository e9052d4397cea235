"""A column, or a part of one, whose values are patients with several rows each."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from medbench.core.arrays import Ints
from medbench.core.findings import Finding
from medbench.data.checks.identifiers import names_a_person, names_an_id
from medbench.data.checks.profile import Column, Profile
from medbench.data.checks.resemblance import MIN_VALUES, Distances, agreement, pairs_of
from medbench.data.checks.stems import NAMED_PATIENT, stems
from medbench.data.columns.roles import IMAGE_PATH
from medbench.data.remedies import NO_PATIENTS, grouping, keeping, stop
from medbench.data.source import NO_GROUP, GroupPattern

# With more rows a value than this, the values must be many, or lie in runs, to be patients.
_MAX_ROWS, _MANY_VALUES = 30, 25
# A patient's column is filled in this share of the rows, and has this many values for each class.
_MIN_FILLED, _VALUES_A_CLASS = 0.9, 3
# Its repeats cover this share of the rows. Fractions must cover more, or have rows almost equal.
_MIN_COVERED, _MIN_COVERED_BY_FRACTIONS, _ALMOST_EQUAL = 0.1, 0.5, 0.8
# Likeness: the least that counts, enough where labels go together, and enough whatever they do.
_SLIGHT_LIKENESS, _FAIR_LIKENESS, _CLEAR_LIKENESS = 0.1, 0.25, 0.5
# In standard errors: for likeness beside shared labels, and for likeness alone.
_Z_WITH_LABELS, _Z_ALONE = 4, 5
# How often a value's labels may differ, against other rows': if shared, for a name, and if alike.
_SHARED, _SHARED_BY_NAME, _TOGETHER = 0.2, 0.7, 0.8
# The levels of those tests where likeness supports them.
_SHARED_LEVEL, _TOGETHER_LEVEL = 1e-3, 1e-2
# The share of a score's variance in rank that its items explain, and of rows that is no one's.
_COMPUTED, _TOO_COMMON = 0.85, 0.1
_FIRST_ROW_ONLY = "it is typed only on the first of a patient's rows, so fill it down"


class Suspect(NamedTuple):
    column: Column
    pattern: str
    evidence: str
    likeness: float


def hidden_patients(profile: Profile) -> list[Finding]:
    """Finds a patient's column. A group or a set of copies counts as one row."""
    if profile.source.group == NO_GROUP:
        return []
    distances = Distances(profile.data, profile.rows)
    suspects = [x for column in profile.columns for x in _suspects(profile, column, distances)]
    if not suspects:
        return []
    # A patient's height repeats too, so prefer the column that is most like an id.
    column, pattern, evidence, *_ = min(
        suspects,
        key=lambda x: (
            not names_a_person(x.column.name) and x.pattern != NAMED_PATIENT,
            not x.column.is_discrete,
            -round(x.likeness, 1),
            bool(x.pattern),
            not names_an_id(x.column.name),
            -len(x.column.distinct),
        ),
    )
    name = column.name
    group: str | GroupPattern = name
    if pattern:
        is_path = name == profile.roles.of.get("image") and profile.table.index(IMAGE_PATH) is None
        group = GroupPattern(column=IMAGE_PATH if is_path else name, pattern=pattern)
    waiver = NO_PATIENTS
    if "group" in profile.roles.of:
        waiver = keeping(name, "if the present `group` is the patient")
    what = "Part of column" if pattern else "Column"
    cause = f"{what} '{name}' behaves like a patient's id: {evidence}."
    harm = "A patient on both sides of a split would inflate the results."
    return [stop("patients", cause, grouping(group), waiver, detail=harm)]


def _suspects(profile: Profile, column: Column, distances: Distances) -> Iterator[Suspect]:
    known = ~column.gaps
    if known.mean() < _MIN_FILLED:
        # An id may be typed only on a patient's first row. Filled down, it is judged as any other.
        is_id = column.levels or names_an_id(column.name) or (np.diff(column.distinct) == 1).all()
        if is_id and known[0] and len(column.distinct) >= _MIN_FILLED * known.sum():
            filled = Column(column.name, known.cumsum() - 1.0, feature=column.feature)
            if not profile.has_group and (x := next(_suspects(profile, filled, distances), None)):
                yield Suspect(filled, "", _FIRST_ROW_ONLY, x.likeness)
        return
    rows = np.flatnonzero(known)
    if (groups := profile.data.groups) is not None:
        rows = rows[np.unique(groups[profile.rows[rows]], return_index=True)[1]]
    for pattern, codes in stems(column):
        # Beside a `group`, only a coarser patient is looked for.
        if np.not_equal(*codes[profile.group_links]).any():
            continue
        if suspect := _judged(profile, column, pattern, codes[rows], rows, distances):
            yield suspect
            if not pattern:
                return


def _judged(
    profile: Profile, column: Column, pattern: str, codes: Ints, rows: Ints, distances: Distances
) -> Suspect | None:
    sizes = np.bincount(codes)
    examined = len(profile.rows) / len(profile.table)
    if pattern == NAMED_PATIENT and sizes.max() > 1:
        return Suspect(column, pattern, "it names one, and repeats", 1)
    covered = sizes[sizes > 1].sum() / (examined * len(rows))
    # With many classes, the class's own name or folder would pass every test below.
    if np.count_nonzero(sizes) <= _VALUES_A_CLASS * profile.data.n_classes:
        return None
    if covered < _MIN_COVERED or (pairs := pairs_of(codes, rows)) is None:
        return None
    labels, alike = agreement(pairs, profile.y), distances.likeness(pairs, column.feature)
    is_sparse = covered < _MIN_COVERED_BY_FRACTIONS and alike.median < _ALMOST_EQUAL
    if is_sparse and not column.is_discrete:
        return None
    small = np.median(sizes[sizes > 1]) <= _MAX_ROWS
    resemble = alike.z > _Z_WITH_LABELS and alike.mean > _SLIGHT_LIKENESS
    # A diagnosis also fixes the label, but it has many rows or a name, and its rows are unalike.
    if column.levels and not (pattern or resemble or re.search(r"\d", "".join(column.texts[:50]))):
        return None
    if not small:
        peers = pairs_of(_ordered_by_label(codes, profile.y[rows]), rows) or pairs
        if min(alike.median, distances.likeness(peers, column.feature).median) < _FAIR_LIKENESS:
            return None
        n_runs = np.count_nonzero(np.diff(codes)) + 1
        if _MANY_VALUES > np.count_nonzero(sizes) < n_runs / 2 and column.levels is None:
            return None
    # A part of an id, or a name that is no feature, has no other reason to go with the label.
    is_name = small and (bool(pattern) or (column.feature is None and column.levels is not None))
    shared = _SHARED_BY_NAME if is_name else _SHARED
    together = labels.is_below(labels.neighbours, _TOGETHER, _TOGETHER_LEVEL)
    needed = _FAIR_LIKENESS if together else _CLEAR_LIKENESS
    if labels.is_below(min(labels.neighbours, labels.at_random), shared):
        evidence = "rows that share a value share a label"
    elif resemble and labels.is_below(labels.at_random, _SHARED, _SHARED_LEVEL):
        evidence = "rows that share a value share a label, and resemble each other"
    elif small and alike.z > _Z_ALONE and alike.median > needed:
        evidence = "rows that share a value resemble each other"
        if not pattern and _is_measurement(column) and max(alike[:2]) <= _CLEAR_LIKENESS:
            return None
    else:
        return None
    return None if _is_computed(column, profile) else Suspect(column, pattern, evidence, alike.mean)


def _is_computed(column: Column, profile: Profile) -> bool:
    """Whether it is a weighted sum of some coarse features, as a risk score is."""
    if column.levels is not None:
        return False
    first = np.unique(column.codes, return_index=True)[1]
    items = [
        x.codes[first, None] == np.arange(len(x.distinct))
        for x in profile.features
        if len(x.distinct) < MIN_VALUES and (x.codes == x.codes[first][column.codes]).all()
    ]
    terms = np.hstack([np.ones((len(first), 1)), *items])
    order = np.linspace(-1, 1, len(first))
    weights, _, rank, _ = np.linalg.lstsq(terms, order)
    is_decided = len(np.unique(terms, axis=0)) == len(first) >= 2 * rank
    return bool(is_decided and np.var(terms @ weights) > _COMPUTED * order.var())


def _is_measurement(column: Column) -> bool:
    """Whether it is a numeric feature with fractions, or with a value too common for a patient."""
    if column.feature is None or column.levels is not None or names_an_id(column.name):
        return False
    too_common = max(_MAX_ROWS, _TOO_COMMON * len(column.values))
    return not column.whole or int(column.counts.max()) > too_common


def _ordered_by_label(codes: Ints, y: Ints) -> Ints:
    """Renumbers the values so that neighbours share a class, which then explains no likeness."""
    labels = np.bincount(codes, y) / np.maximum(np.bincount(codes), 1)
    return np.argsort(np.argsort(labels, kind="stable"))[codes]
