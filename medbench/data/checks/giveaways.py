"""Features that give the label away: copies of it, parts of it, and measurements that fix it."""

import numpy as np

from medbench.core.arrays import Floats, Ints, row_blocks
from medbench.core.errors import listing
from medbench.core.findings import Finding
from medbench.core.samples import UNLABELLED
from medbench.data.checks.profile import Column, Profile
from medbench.data.remedies import drop_or_keep, stop

# A copy has this many rows for each value, and leaves this share of the errors of guessing.
_ROWS_A_VALUE, _ERRORS_LEFT = 5, 0.05
# One slip is allowed where the cases are at least this many, and at most this share of the rows.
_FEW_CASES, _FEW_CASES_SHARE = 5, 0.1
# The association, in standard errors, of a copy, and of merged classes or a telling gap.
_Z_COPY, _Z_MERGED = 4, 6
_SMALL_TABLE, _MAX_PART_VALUES, _MAX_MERGED = 50, 3, 5
# A severe form marks this share of the cases and hardly anyone else. A broader form marks up to
# this many others for each case. Either has this p-value, and stops only for a rare enough class.
_OF_CASES, _OTHERS_IF_SEVERE, _OTHERS_IF_BROADER, _LEVEL, _RARE = 0.25, 0.01, 2, 1e-12, 1 / 3
# The changes of label that chance would give: the fewest to judge by, and the fewest to stop at.
_MIN_CHANGES, _MIN_CHANGES_TO_STOP = 8, 25
# A giveaway has under this share of them. A category may have one for each level, up to a share.
_FEW_CHANGES, _LEVEL_CHANGES = 0.08, 0.25
# Classes touch if under this many standard deviations part them.
_TOUCHING, _MAX_JUDGED = 0.1, 1_000


def giveaway_stop(name: str, what: str) -> Finding:
    remedies = drop_or_keep(name, "if it is known beforehand")
    detail = "If it is known only with the outcome, it is no predictor."
    return stop("giveaway", f"Column '{name}' {what}.", *remedies, detail=detail)


def _doubt(cause: str, *, is_caveat: bool = True) -> Finding:
    advice = "If that is known only with the outcome, `drop` it; if not, `keep` says so."
    return Finding("giveaway", f"{cause} {advice}", "caveat" if is_caveat else "note")


def crosstab(codes: Ints, y: Ints) -> Ints:
    """Counts the labelled rows, by the values and the classes that occur."""
    known, width = y != UNLABELLED, max(y.max() + 1, 1)
    flat = np.bincount(codes[known] * width + y[known], minlength=(codes.max() + 1) * width)
    counts = flat.reshape(-1, width)
    return counts[counts.any(axis=1)][:, counts.any(axis=0)]


def association(counts: Ints) -> float:
    """The G statistic as a normal deviate, by the Wilson–Hilferty cube root."""
    if min(counts.shape) < 2:
        return 0
    freedom = (counts.shape[0] - 1) * (counts.shape[1] - 1)
    expected: Floats = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    g = 2 * (counts * np.log(np.maximum(counts, 1) / expected)).sum()
    variance = 2 / (9 * freedom)
    return float((np.cbrt(g / freedom) - 1 + variance) / np.sqrt(variance))


def label_copies(profile: Profile) -> list[Finding]:
    found = (_copy_of_label(x, profile) or _telling_gap(x, profile) for x in profile.features)
    return [finding for finding in found if finding]


def _telling_gap(column: Column, profile: Profile) -> Finding | None:
    """Finds a value that is missing in a good share of one class, and in hardly anyone else."""
    counts = crosstab(column.gaps.astype(np.intp), profile.independent_y)
    is_sure, gaps = not profile.wide and association(counts) > _Z_MERGED, counts[-1]
    marks = (gaps.sum() - gaps <= _OTHERS_IF_SEVERE * gaps) & (gaps >= _OF_CASES * counts.sum(0))
    cause = f"A missing value of '{column.name}' gives the outcome away."
    return _doubt(cause) if is_sure and marks.any() else None


def _copy_of_label(column: Column, profile: Profile) -> Finding | None:
    name, y = column.name, profile.independent_y
    # A date or a dose that only the cases have gives the label away by being there.
    presence = np.where(column.gaps, 2, column.values != 0)
    tables = [crosstab(codes, y) for codes in (column.codes, presence)]
    tables = [counts for counts in tables if _ROWS_A_VALUE * len(counts) <= counts.sum()]
    if any(_determines(counts) for counts in tables):
        # A count that goes back and forth between classes is weak evidence in a small table.
        turns = np.count_nonzero(np.diff(tables[0].argmax(axis=1)))
        if column.levels is None and turns > tables[0].shape[1] and len(y) < _SMALL_TABLE:
            return _doubt(f"The label follows from '{name}'.")
        return giveaway_stop(name, "is a copy or a recoding of the label")
    if len(column.distinct) > _MAX_PART_VALUES or not tables or profile.wide:
        return None
    counts = tables[0]
    if counts.shape[1] == 2:
        return _part_of_label(name, counts, len(column.distinct))
    # Among many classes, some real sign is shown by whole classes and by no other.
    is_merged = (np.count_nonzero(counts, axis=0) == 1).all() and counts.shape[1] <= _MAX_MERGED
    if is_merged and association(counts) > _Z_MERGED:
        return giveaway_stop(name, "is the label with some classes merged")
    return None


def _part_of_label(name: str, counts: Ints, n_values: int) -> Finding | None:
    """Finds a severe form of the outcome, in cases alone, or a broader one, in every case."""
    rarer = int(counts.sum(axis=0).argmin())
    cases, others = counts[:, rarer].astype(float), counts[:, 1 - rarer]
    share = cases.sum() / counts.sum()
    severe = (others <= _OTHERS_IF_SEVERE * cases) & (cases >= _OF_CASES * cases.sum())
    severe &= share**cases < _LEVEL
    # The top level of a graded column is as likely to be an honest risk group.
    if severe.any() and share < _RARE and n_values <= 2:
        return giveaway_stop(name, "has a value that only the rarer class has")
    common = counts.sum(axis=1) / counts.sum()
    broader = (cases == cases.sum()) & (others <= _OTHERS_IF_BROADER * cases)
    broader &= common**cases < _LEVEL
    if severe.any() or broader.any():
        return _doubt(f"One value of '{name}' rules a class out without exception.")
    return None


def _determines(counts: Ints) -> bool:
    """Whether knowing the value removes nearly all the errors of guessing the commonest class."""
    if min(counts.shape) < 2:
        return False
    errors = counts.sum() - counts.max(axis=1).sum()
    guessing = counts.sum() - counts.sum(axis=0).max()
    slip = errors == 1 and _FEW_CASES <= guessing <= _FEW_CASES_SHARE * counts.sum()
    return bool((errors <= _ERRORS_LEFT * guessing or slip) and association(counts) > _Z_COPY)


def giveaways(profile: Profile) -> list[Finding]:
    """Finds features by which, once sorted, the labels hardly ever change from row to row."""
    data = profile.data
    rows = np.random.default_rng(0).permutation(profile.rows[profile.independent_y != UNLABELLED])
    y: Ints = data.y[rows].astype(np.int16)
    if data.columns.image_shape is not None or not len(y):
        return []
    by_chance = len(y) * (1 - np.square(np.bincount(y) / len(y)).sum())
    if by_chance < _MIN_CHANGES:
        return []
    changes = np.empty(len(data.columns))
    for block in row_blocks(len(changes), len(y)):
        ordered = y[np.argsort(np.ascontiguousarray(data.X[rows, block].T), axis=1)]
        changes[block] = (ordered[:, 1:] != ordered[:, :-1]).sum(axis=1)
    least = np.full(len(changes), data.n_classes - 1)
    for index, levels in data.columns.levels.items():
        least[index] = max(least[index], min(len(levels) - 1, int(_LEVEL_CHANGES * by_chance)))
    stops, perfect, near = [], [], []
    for index in np.flatnonzero(changes - least <= _FEW_CHANGES * by_chance)[:_MAX_JUDGED].tolist():
        if (name := str(data.columns.names[index])) in profile.roles.keep:
            continue
        if changes[index] >= data.n_classes or profile.wide:
            near.append(name)
        elif by_chance >= _MIN_CHANGES_TO_STOP and _is_cut(data.X[rows, index], y):
            stops.append(giveaway_stop(name, "gives the label exactly, by a cut-off"))
        else:
            perfect.append(name)
    cause = f"The label follows almost perfectly from {listing(perfect + near, 5)}."
    return [*stops, _doubt(cause, is_caveat=bool(perfect))] if perfect or near else stops


def _is_cut(values: Floats, y: Ints) -> bool:
    """Whether the classes touch, as they do when the label was made from the values."""
    order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    steps = np.diff(values[order])
    borders = steps[np.diff(y[order]) != 0]
    if not len(borders):
        return False
    touching = max(_TOUCHING * values[order].std(), steps[steps > 0].min(initial=np.inf))
    return bool(borders.max() <= touching)
