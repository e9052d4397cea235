"""Values that may mean "not known", such as −999 or 0, and would be read as they stand."""

import numpy as np

from medbench.core.arrays import Floats, Ints, extremes
from medbench.core.errors import listing
from medbench.core.findings import Finding
from medbench.data.cells.numbers import any_number, numbers_among
from medbench.data.cells.text_values import number_text
from medbench.data.checks.profile import Column, Profile, read_column
from medbench.data.checks.resemblance import MIN_VALUES
from medbench.data.columns.labels import Labels
from medbench.data.columns.missing import general_codes, holds_code
from medbench.data.remedies import Remedy, blanking, keeping, spec_line, stop
from medbench.data.source import ALL_FEATURES, Source
from medbench.data.table import objects

_NINES = [99, 999, 9999, 99999, 999999, 9999999, 99999999, 99.9, 99.99, 999.9, 999.99, 9999.9]
_OTHERS = [77, 88, 97, 98, 777, 888, 997, 998, 7777, 8888, 9997, 9998]
_CODES = np.array([9, -1, -7, -8, -9, *_NINES, *_OTHERS, *(-x for x in (*_NINES, *_OTHERS))])
_UNKNOWN = {"unknown", "unk", "missing", "not known", "not available", "n.a.", "nd", "-", "--"}
# A code of one digit is a small one. A code that is common has at least this many rows.
_SMALL, _MIN_COUNT, _TOP_GRADE = 10, 3, 4
# How far a code lies from the other values, as a least distance and in their span: −1; a negative
# code that is small, and a large one; a positive code that is common, and a rare one.
_MINUS_ONE, _NEGATIVE, _POSITIVE = (2, 0.1), (1, 2), (0.5, 2)
# A spike is this many times as common as the values near it, or this far from a label's classes.
_SPIKE, _NEAR, _LARGE = 5, 5, 100
# In wide data, a code fills this share of its column, and past this many columns is for them all.
_WIDE_SHARE, _MANY_COLUMNS, _MAX_COLUMNS = 0.05, 5, 200
_RARE_CLASS = 0.1
# A pile of zeros: the fewest, the values within one more gap, and the least gap in IQRs.
_MIN_ZEROS, _MIN_NEAR, _MIN_GAP = 3, 5, 0.1


def feature_codes(profile: Profile) -> list[Finding]:
    columns = {x.feature: x for x in profile.features if x.levels is None}
    if profile.wide or len(profile.rows) < len(profile.table):
        columns |= _with_code_at_an_end(profile)
    coded = {x.name: codes for x in columns.values() if (codes := _codes(x, wide=profile.wide))}
    if profile.wide:
        real = {x for x in set().union(*coded.values()) if _is_usual(float(x), profile.data.X)}
        coded = {name: tuple(x for x in codes if x not in real) for name, codes in coded.items()}
        coded = {name: codes for name, codes in coded.items() if codes}
    meaning = "if that means not known"
    if profile.wide and len(coded) > _MANY_COLUMNS:
        every = tuple(dict.fromkeys(code for codes in coded.values() for code in codes))
        cause = f"Many columns hold {listing(every)}, far from their other values."
        remedy = blanking(ALL_FEATURES, (*general_codes(profile.source.missing), *every), meaning)
        return [stop("codes", cause, remedy, keeping("*", "if it is measured"))]
    stops = []
    for name, codes in coded.items():
        cause = f"Column '{name}' holds {listing(codes)}, apart from its other values."
        remedies = blanking(name, codes, meaning), keeping(name, "if it is a real value")
        stops.append(stop("codes", cause, *remedies))
    return stops


def _is_usual(code: float, X: Floats) -> bool:
    """Whether, among thousands of genes, the values around a code are as common as it is."""
    near = X[(code - _NEAR <= X) & (code + _NEAR >= X)]
    others = np.count_nonzero(near != code)
    return bool(abs(code) > _SMALL and len(near) - others <= others)


def _with_code_at_an_end(profile: Profile) -> dict[int | None, Column]:
    """The whole columns that end in a code, since the profile may have missed it or them."""
    X, columns = profile.data.X, profile.data.columns
    if columns.image_shape is not None:
        return {}
    large = _CODES[np.abs(_CODES) > (_LARGE if profile.wide else _SMALL)]
    ends = np.isin(extremes(X), large).any(axis=0)
    return {
        index: Column(name, X[:, index])
        for index in np.flatnonzero(ends & ~columns.categorical)[:_MAX_COLUMNS].tolist()
        if (name := str(columns.names[index])) not in profile.roles.keep
    }


def _codes(column: Column, *, wide: bool) -> tuple[str, ...]:
    values, counts = column.distinct, column.counts
    is_code = np.isin(values, _CODES)
    # A small code counts as a measurement when the larger ones are judged.
    is_small = np.abs(values) < _SMALL
    codes = []
    for index in np.flatnonzero(is_code):
        code, count = values[index], counts[index]
        others = ~is_code | (is_small & ~is_small[index])
        # Among thousands of counts, a few are 9, 99 or 999 by chance.
        is_rare = count < max(_MIN_COUNT, _WIDE_SHARE * len(column.values))
        if wide and code > 0 and is_rare and column.whole:
            continue
        if others.sum() >= 2 and _stands_apart(code, count, values[others], counts[others]):
            codes.append(number_text(code))
    return tuple(codes)


def _stands_apart(code: float, count: int, values: Floats, counts: Ints) -> bool:
    low, high = values[0], values[-1]
    gap, span = max(low - code, code - high), high - low
    is_common, is_fine = bool(count >= _MIN_COUNT), len(values) >= MIN_VALUES
    if code == 9:
        return bool(is_common and low >= 0 and high <= _TOP_GRADE and not (values % 1).any())
    if code == -1:
        least, of_span = _MINUS_ONE
        return bool(is_common and is_fine and low > 0 and gap > max(least, of_span * span))
    if code < 0:
        is_large = bool(code < -_SMALL)
        return bool((low >= 0 and (is_common or is_large)) or gap > _NEGATIVE[is_large] * span)
    if code not in _NINES and not is_common:
        return False
    if gap > max(_SMALL, _POSITIVE[not is_common] * span):
        return True
    # Within or near the range, it must be far commoner than the values around it.
    nearest = counts[np.argsort(np.abs(values - code))[:MIN_VALUES]]
    is_spike = is_fine and count >= _SPIKE * nearest.max()
    return bool(is_spike and code in _NINES and (code > _LARGE or gap >= _NEAR))


def label_codes(labels: Labels, name: str, source: Source) -> list[Finding]:
    """Stops at a class that may mean not known, or that `missing` lists for the features."""
    counts = np.bincount(labels.y + 1, minlength=len(labels.classes) + 1)[1:]
    listed = holds_code(objects(labels.classes), general_codes(source.missing), ".")
    usual = [value for value in numbers_among(labels.classes) if value not in _CODES]
    codes, are_several = [], len(counts) > 2
    for level, count, is_listed in zip(labels.classes, counts, listed, strict=True):
        rare = are_several and count < _RARE_CLASS * counts.sum()
        if (value := any_number(level)) is None:
            doubtful = is_listed or (rare and level.casefold() in _UNKNOWN)
        else:
            far = are_several and value in _CODES and all(abs(value - x) >= _NEAR for x in usual)
            doubtful = far or (rare and (is_listed or (value == -1 and min(usual, default=0) >= 0)))
        if doubtful:
            codes.append(level)
    cause = f"The label '{name}' holds {listing(codes)}, which may mean not known."
    remedy = blanking(name, codes, "to leave those rows unlabelled")
    return [stop("label_codes", cause, remedy, keeping(name, "if it is a class"))] if codes else []


def wiped_columns(profile: Profile) -> list[Finding]:
    """Stops at a code that is listed for all features, and is one of a column's two real values."""
    table, codes = profile.table, general_codes(profile.source.missing)
    holders, wiped = [], []
    for column in profile.features if codes else ():
        if holds_code(table[column.name][profile.rows], codes, table.decimal).any():
            if len(column.distinct) == 1 and column.counts[0] > 1:
                wiped.append(column.name)
            else:
                holders.append(read_column(table, column.name, profile.rows))
    if not wiped:
        return []
    # A zero is likely to be meant only where it lies apart.
    meant = {x.name: codes for x in holders if 0 not in x.distinct or _has_zero_pile(x)}
    quoted = listing([f"'{name}'" for name in wiped])
    cause = f"The codes under `missing` leave {quoted} with one value."
    remedy = Remedy({"missing": meant | {ALL_FEATURES: ()}}, "in its place, to name the columns")
    waiver = Remedy({"keep": tuple(wiped)}, "if they are gaps there too")
    return [stop("wiped", cause, remedy, waiver)]


def zero_piles(profile: Profile) -> list[Finding]:
    names = [] if profile.wide else [x.name for x in profile.features if _has_zero_pile(x)]
    if not names:
        return []
    cause = (
        f"Zeros lie apart from the other values of {listing(names, 5)}, and were read as measured."
    )
    message = (
        f"{cause} If they mean not measured, add `{spec_line('missing', {names[0]: [0]})}`"
        f"{' and so on' if names[1:] else ''}; if not, `keep` says so."
    )
    codes = dict.fromkeys(names, ("0",))
    return [Finding("zero_pile", message, "caveat", {"missing": codes}, cause)]


def _has_zero_pile(column: Column) -> bool:
    """Whether several zeros lie below a gap that is wider than the next few values."""
    values = column.distinct
    if column.levels is not None or len(values) < MIN_VALUES or values[0] != 0:
        return False
    near = np.count_nonzero(values < 2 * values[1]) - 1
    low, high = np.quantile(column.values[column.values > 0], [0.25, 0.75])
    is_apart = near >= _MIN_NEAR and values[1] >= _MIN_GAP * (high - low)
    return bool(column.counts[0] >= _MIN_ZEROS and is_apart)
