"""The one rule of privacy: nothing that is shown or handed over rests on under five patients."""

import numpy as np

from medbench.core.arrays import Bools, Floats, Ints

MIN_PATIENTS = 5
RARE = "(rarer levels)"


def patient_counts(codes: Ints, n_levels: int, patients: Ints | None) -> Ints:
    """The number of different patients who hold each level. Without `patients`, a row is one."""
    if patients is not None:
        # Sorting is several times faster here than the hashing in `np.unique`.
        pairs = np.sort(patients.astype(np.int64) * n_levels + codes)
        codes = pairs[np.diff(pairs, prepend=pairs[:1] - 1) > 0] % max(n_levels, 1)
    return np.bincount(codes, minlength=n_levels)


def common_levels(column: Floats, n_levels: int, groups: Ints | None) -> Bools:
    """Which levels may be named. The column holds their codes, and NaN for a gap."""
    known = ~np.isnan(column)
    codes = column[known].astype(np.intp)
    n_rows = patient_counts(codes, n_levels, None)
    common: Bools = n_rows >= MIN_PATIENTS
    if groups is None:
        return common
    # A handful of groups are hospitals, and what most of them hold points to nobody.
    sizes = np.bincount(groups)
    least = min(MIN_PATIENTS, int(np.count_nonzero(sizes)) // 2 + 1)
    # So many rows cannot be those of fewer groups, which spares counting them.
    is_sure = n_rows >= least * sizes.max(initial=0)
    rest = np.flatnonzero(~is_sure[codes])
    common &= is_sure | (patient_counts(codes[rest], n_levels, groups[known][rest]) >= least)
    return common


def withheld_groups(n_patients: Ints) -> Bools:
    """Which figures to hide, of a whole and then its parts, so that none follows by subtraction."""
    hidden = n_patients < MIN_PATIENTS
    parts = n_patients[1:]
    if 0 < parts[hidden[1:]].sum() < MIN_PATIENTS and not hidden[1:].all():
        hidden[1 + np.where(hidden[1:], np.inf, parts).argmin()] = True
    return hidden


def numbered_level(code: int) -> str:
    """A stand-in for the name of a rare level that is not pooled."""
    return f"(rare level {code + 1})"


def rounded_outward(least: Floats, greatest: Floats) -> Floats:
    """Widens a range to a step of 1, 2 or 5 times a power of ten, about a tenth of its span."""
    span = np.where(greatest > least, greatest - least, 1.0).clip(min=1e-100)
    power = 10 ** np.floor(np.log10(span / 10))
    step = power * np.select([span >= 50 * power, span >= 20 * power], [5, 2], 1)
    ends = np.array([np.floor(least / step + 1e-9), np.ceil(greatest / step - 1e-9)]) * step
    ends = np.array([np.minimum(ends[0], least), np.maximum(ends[1], greatest)])
    return np.where(greatest > least, ends, least)
