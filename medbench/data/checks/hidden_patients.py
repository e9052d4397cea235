"""A column, or a part of one, whose values are patients with several rows each."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from medbench.core.arrays import Ints
from medbench.core.errors import listing
from medbench.core.findings import Finding
from medbench.data.checks.identifiers import names_a_person, names_an_id
from medbench.data.checks.profile import Column, Profile
from medbench.data.checks.resemblance import MIN_VALUES, Agreement, Distances, agreement, pairs_of
from medbench.data.checks.stems import NAMED_PATIENT, stems
from medbench.data.columns.roles import IMAGE_PATH
from medbench.data.remedies import NO_PATIENTS, Remedy, grouping, stop
from medbench.data.source import NO_GROUP, GroupPattern

# More rows a value than this, and resemblance alone suggests a place or a category.
_MAX_ROWS = 30
# Rows this alike are one patient's, whatever their labels.
_CLEAR_LIKENESS = 0.5


class Suspect(NamedTuple):
    column: Column
    pattern: str
    evidence: str
    likeness: float
    # A measurement with only modest evidence, such as a district's air quality.
    is_doubtful: bool = False


def hidden_patients(profile: Profile) -> list[Finding]:
    """Each group or set of copies counts as one row, so a `group` that is too fine is found too."""
    if profile.source.group == NO_GROUP:
        return []
    distances = Distances(profile.data, profile.rows)
    suspects = [x for column in profile.columns for x in _suspects(profile, column, distances)]
    doubtful = [x.column.name for x in suspects if x.is_doubtful]
    suspects = [x for x in suspects if not x.is_doubtful]
    # Sorting a table of a few coarse columns makes runs of like rows too.
    measured = sum(len(column.distinct) >= MIN_VALUES for column in profile.features) > 3
    if not suspects and measured and profile.data.groups is None:
        suspects = [x for column in profile.columns if (x := _in_runs(profile, column, distances))]
    if not suspects:
        return [_cluster_caveat(doubtful)] if doubtful else []
    # A patient's height repeats too, so prefer the column that is most like an id.
    column, pattern, evidence, *_ = min(
        suspects,
        key=lambda x: (
            not names_a_person(x.column.name) and x.pattern != NAMED_PATIENT,
            x.column.levels is None and not x.column.whole,
            -round(x.likeness, 1),
            bool(x.pattern),
            not names_an_id(x.column.name),
            -len(x.column.distinct),
        ),
    )
    name = column.name
    if np.isnan(column.values).mean() >= 0.5:
        message = (
            f"Column '{name}' seems to be typed only on each patient's first row. Fill it down and"
            " make it the `group`; or, if every row is a different patient, add `group: none`."
        )
        return [Finding("patients", message, "stop")]
    group: str | GroupPattern = name
    if pattern:
        is_path = name == profile.roles.of.get("image") and profile.table.index(IMAGE_PATH) is None
        group = GroupPattern(column=IMAGE_PATH if is_path else name, pattern=pattern)
    waiver = NO_PATIENTS
    if "group" in profile.roles.of:
        waiver = Remedy({"keep": (name,)}, "if the present `group` is the patient")
    cause = (
        f"{'Part of column' if pattern else 'Column'} '{name}' behaves like a patient's id:"
        f" {evidence}."
    )
    harm = "A patient on both sides of a split would inflate the results."
    return [stop("patients", cause, grouping(group), waiver, detail=harm)]


def _cluster_caveat(names: list[str]) -> Finding:
    message = (
        f"Rows that share a value of {listing(names, 3)} resemble each other, as those of one place"
        " or one patient do. If they are one patient's, the results are inflated: add a column"
        " that says so as the `group`. If not, add `group: none`."
    )
    return Finding("patients", message, "caveat")


def _suspects(profile: Profile, column: Column, distances: Distances) -> Iterator[Suspect]:
    known = ~np.isnan(column.values)
    if known.mean() < 0.9:
        return
    rows = np.flatnonzero(known)
    if (groups := profile.data.groups) is not None:
        rows = rows[np.unique(groups[profile.rows[rows]], return_index=True)[1]]
    for pattern, codes in (("", column.codes), *stems(column)):
        if "group" in profile.roles.of and not _holds_whole_groups(profile, codes):
            continue
        if suspect := _judged(profile, column, pattern, codes[rows], rows, distances):
            yield suspect
            if not pattern:
                return


def _in_runs(profile: Profile, column: Column, distances: Distances) -> Suspect | None:
    """A number that starts again at each centre, or one typed only on a patient's first row."""
    known = ~np.isnan(column.values)
    if len(column.distinct) < MIN_VALUES or not known[0] or not (column.whole or column.levels):
        return None
    if known.all():
        runs = np.append(0, np.cumsum(np.diff(column.codes) != 0))
    elif known.mean() <= 0.5 and column.counts.max() == 1:
        runs = np.cumsum(known) - 1
    else:
        return None
    if 2 * (runs[-1] + 1) > len(runs):
        return None
    suspect = _judged(profile, column, "", runs, np.arange(len(runs)), distances)
    return suspect if suspect and suspect.likeness > 0.3 and not suspect.is_doubtful else None


def _holds_whole_groups(profile: Profile, codes: Ints) -> bool:
    assert profile.data.groups is not None
    _, first, unit = np.unique(
        profile.data.groups[profile.rows], return_index=True, return_inverse=True
    )
    return bool((codes == codes[first][unit]).all())


def _judged(
    profile: Profile, column: Column, pattern: str, codes: Ints, rows: Ints, distances: Distances
) -> Suspect | None:
    sizes = np.bincount(codes)
    examined = len(profile.rows) / len(profile.table)
    if pattern == NAMED_PATIENT and sizes.max() > 1:
        return Suspect(column, pattern, "it names one, and repeats", 1)
    covered = sizes[sizes > 1].sum() / (examined * len(rows))
    # With many classes, the class's own name or folder would pass every test below.
    if np.count_nonzero(sizes) <= 3 * profile.data.n_classes:
        return None
    if covered < 0.1 or (pairs := pairs_of(codes, rows)) is None:
        return None
    labels, alike = agreement(pairs, profile.y), distances.likeness(pairs, column.feature)
    if column.levels is None and not column.whole and covered < 0.5 and alike.median < 0.8:
        return None
    small = np.median(sizes[sizes > 1]) <= _MAX_ROWS
    resemble = alike.z > 4 and alike.mean > 0.1
    # A diagnosis also fixes the label, but it has many rows or a name, and its rows are unalike.
    is_worded = (
        column.levels is not None
        and not pattern
        and not re.search(r"\d", "".join(column.texts[:50]))
    )
    if is_worded and not resemble:
        return None
    if not small:
        peers = pairs_of(_ordered_by_label(codes, profile.y[rows]), rows) or pairs
        if min(alike.median, distances.likeness(peers, column.feature).median) < 0.25:
            return None
    # A part of an id, or a name that is no feature, has no other reason to go with the label.
    is_name = small and (bool(pattern) or (column.feature is None and column.levels is not None))
    if labels.is_below(min(labels.neighbours, labels.at_random), 0.7 if is_name else 0.2):
        evidence = "rows that share a value share a label"
    elif resemble and labels.is_below(labels.at_random, 0.2, 1e-3):
        evidence = "rows that share a value share a label, and resemble each other"
    elif small and alike.z > 5 and alike.median > _needed_likeness(labels):
        evidence = "rows that share a value resemble each other"
        if not pattern and _is_measurement(column):
            is_modest = max(alike.median, alike.mean) <= _CLEAR_LIKENESS
            return Suspect(column, pattern, evidence, alike.mean, is_doubtful=is_modest)
    else:
        return None
    return Suspect(column, pattern, evidence, alike.mean)


def _is_measurement(column: Column) -> bool:
    """A numeric feature with fractions, or with a value that is too common to be one patient."""
    if column.feature is None or column.levels is not None or names_an_id(column.name):
        return False
    return not column.whole or int(column.counts.max()) > max(_MAX_ROWS, len(column.values) / 10)


def _ordered_by_label(codes: Ints, y: Ints) -> Ints:
    """So that a value's neighbours are of its own class, and the class explains no likeness."""
    labels = np.bincount(codes, y) / np.maximum(np.bincount(codes), 1)
    return np.argsort(np.argsort(labels, kind="stable"))[codes]


def _needed_likeness(labels: Agreement) -> float:
    return 0.25 if labels.is_below(labels.neighbours, 0.8, 1e-2) else _CLEAR_LIKENESS
