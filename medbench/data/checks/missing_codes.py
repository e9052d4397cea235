"""Codes for "not known", such as −999, that would be read as measurements or as a class."""

import numpy as np

from medbench.core.arrays import Floats, Ints, extremes
from medbench.core.errors import listing
from medbench.core.findings import Finding
from medbench.data.cells.numbers import any_number, numbers_among
from medbench.data.cells.text_values import number_text
from medbench.data.checks.profile import Column, Profile
from medbench.data.checks.resemblance import MIN_VALUES
from medbench.data.columns.labels import Labels
from medbench.data.columns.missing import general_codes, holds_code
from medbench.data.remedies import Remedy, stop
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


def feature_codes(profile: Profile) -> list[Finding]:
    columns = {x.feature: x for x in profile.features if x.levels is None}
    if profile.wide or len(profile.rows) < len(profile.table):
        columns |= _with_code_at_an_end(profile)
    coded = {x.name: codes for x in columns.values() if (codes := _codes(x, wide=profile.wide))}
    if profile.wide:
        real = {x for x in set().union(*coded.values()) if _is_usual(float(x), profile.data.X)}
        coded = {name: tuple(x for x in codes if x not in real) for name, codes in coded.items()}
        coded = {name: codes for name, codes in coded.items() if codes}
    if profile.wide and len(coded) > _MANY_COLUMNS:
        every = tuple(dict.fromkeys(code for codes in coded.values() for code in codes))
        remedy = Remedy(
            {"missing": {ALL_FEATURES: (*general_codes(profile.source.missing), *every)}},
            "if that means not known",
        )
        cause = f"Many columns hold {listing(every)}, far from their other values."
        return [stop("codes", cause, remedy, Remedy({"keep": ("*",)}, "if it is measured"))]
    return [
        stop(
            "codes",
            f"Column '{name}' holds {listing(codes)}, apart from its other values.",
            Remedy({"missing": {name: codes}}, "if that means not known"),
            Remedy({"keep": (name,)}, "if it is a real value"),
        )
        for name, codes in coded.items()
    ]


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
    plain = ~is_code | (np.abs(values) < _SMALL)
    codes = []
    for index in np.flatnonzero(is_code):
        others = (~is_code if abs(values[index]) < _SMALL else plain) & (values != values[index])
        code, count = values[index], counts[index]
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
    codes = []
    for level, count, is_listed in zip(labels.classes, counts, listed, strict=True):
        value = any_number(level)
        rare = len(counts) > 2 and count < _RARE_CLASS * counts.sum()
        if value is None:
            doubtful = is_listed or (rare and level.casefold() in _UNKNOWN)
        else:
            far = (
                value in _CODES and all(abs(value - x) >= _NEAR for x in usual) and len(counts) > 2
            )
            doubtful = far or (rare and (is_listed or (value == -1 and min(usual, default=0) >= 0)))
        if doubtful:
            codes.append(level)
    if not codes:
        return []
    return [
        stop(
            "label_codes",
            f"The label '{name}' holds {listing(codes)}, which may mean not known.",
            Remedy({"missing": {name: tuple(codes)}}, "to leave those rows unlabelled"),
            Remedy({"keep": (name,)}, "if it is a class"),
        )
    ]
