"""Codes for "not known", such as −999, that would be read as measurements or as a class."""

import numpy as np

from medbench.core.arrays import Floats, Ints, extremes
from medbench.core.errors import listing
from medbench.core.findings import Finding
from medbench.data.cells.numbers import any_number, numbers_among
from medbench.data.cells.text_values import number_text
from medbench.data.checks.profile import Column, Profile
from medbench.data.columns.labels import Labels
from medbench.data.columns.missing import general_codes, holds_code
from medbench.data.remedies import Remedy, stop
from medbench.data.source import ALL_FEATURES, Source
from medbench.data.table import objects

_NINES = [99, 999, 9999, 99999, 999999, 9999999, 99999999, 99.9, 99.99, 999.9, 999.99, 9999.9]
_OTHERS = [77, 88, 97, 98, 777, 888, 997, 998, 7777, 8888, 9997, 9998]
_CODES = np.array([9, -1, -7, -8, -9, *_NINES, *_OTHERS, *(-x for x in (*_NINES, *_OTHERS))])
_UNKNOWN = {"unknown", "unk", "missing", "not known", "not available", "n.a.", "nd", "-", "--"}


def feature_codes(profile: Profile) -> list[Finding]:
    columns = {x.feature: x for x in profile.features if x.levels is None}
    if profile.wide or len(profile.rows) < len(profile.table):
        columns |= _with_code_at_an_end(profile)
    coded = {x.name: codes for x in columns.values() if (codes := _codes(x, wide=profile.wide))}
    if profile.wide:
        real = {x for x in set().union(*coded.values()) if _is_usual(float(x), profile.data.X)}
        coded = {name: tuple(x for x in codes if x not in real) for name, codes in coded.items()}
        coded = {name: codes for name, codes in coded.items() if codes}
    if profile.wide and len(coded) > 5:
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
    """Among thousands of genes, a value is no code if the values around it are as common."""
    near = X[(code - 5 <= X) & (code + 5 >= X)]
    others = np.count_nonzero(near != code)
    return bool(abs(code) > 10 and len(near) - others <= others)


def _with_code_at_an_end(profile: Profile) -> dict[int | None, Column]:
    """Whole columns, where the profile may have missed the code's rows or the column itself."""
    X, columns = profile.data.X, profile.data.columns
    if columns.image_shape is not None:
        return {}
    large = _CODES[np.abs(_CODES) > (100 if profile.wide else 10)]
    ends = np.isin(extremes(X), large).any(axis=0)
    return {
        index: Column(name, X[:, index])
        for index in np.flatnonzero(ends & ~columns.categorical)[:200].tolist()
        if (name := str(columns.names[index])) not in profile.roles.keep
    }


def _codes(column: Column, *, wide: bool) -> tuple[str, ...]:
    values, counts = column.distinct, column.counts
    is_code = np.isin(values, _CODES)
    # A small code counts as a measurement when the larger ones are judged.
    plain = ~is_code | (np.abs(values) < 10)
    codes = []
    for index in np.flatnonzero(is_code):
        others = (~is_code if abs(values[index]) < 10 else plain) & (values != values[index])
        code, count = values[index], counts[index]
        # Among thousands of counts, a few are 9, 99 or 999 by chance.
        if wide and code > 0 and count < max(3, 0.05 * len(column.values)) and column.whole:
            continue
        if others.sum() >= 2 and _stands_apart(code, count, values[others], counts[others]):
            codes.append(number_text(code))
    return tuple(codes)


def _stands_apart(code: float, count: int, values: Floats, counts: Ints) -> bool:
    low, high = values[0], values[-1]
    gap, span = max(low - code, code - high), high - low
    if code == 9:
        return bool(count >= 3 and low >= 0 and high <= 4 and not (values % 1).any())
    if code == -1:
        return bool(count >= 3 and len(values) >= 10 and low > 0 and gap > max(2, span / 10))
    if code < 0:
        is_rare_sign = low >= 0 and (count >= 3 or code < -10)
        return bool(is_rare_sign or gap > (2 if code < -10 else 1) * span)
    if code not in _NINES and count < 3:
        return False
    if gap > max(10, span / 2 if count >= 3 else 2 * span):
        return True
    # Within or near the range, it must be far commoner than the values around it.
    nearest = counts[np.argsort(np.abs(values - code))[:10]]
    is_spike = len(values) >= 10 and count >= 5 * nearest.max()
    return bool(is_spike and code in _NINES and (code > 100 or gap >= 5))


def label_codes(labels: Labels, name: str, source: Source) -> list[Finding]:
    """`missing` reaches the label only by its name, so a listed code there is in doubt too."""
    counts = np.bincount(labels.y + 1, minlength=len(labels.classes) + 1)[1:]
    listed = holds_code(objects(labels.classes), general_codes(source.missing), ".")
    usual = [value for value in numbers_among(labels.classes) if value not in _CODES]
    codes = []
    for level, count, is_listed in zip(labels.classes, counts, listed, strict=True):
        value = any_number(level)
        rare = len(counts) > 2 and 10 * count < counts.sum()
        if value is None:
            doubtful = is_listed or (rare and level.casefold() in _UNKNOWN)
        else:
            far = value in _CODES and all(abs(value - x) >= 5 for x in usual) and len(counts) > 2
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
