"""An estimate's variance, from each prediction's influence on it.

Influences are summed for each patient, so a patient's rows and repeats count once. Their squares
give the variance on a test set. In cross-validation each patient also helps to train the fits
that test the others, which adds to the variance: most where the fits follow noise. Repeats reuse
the patients and their luck, so the variance stays that of one repeat.
"""

from typing import NamedTuple

import numpy as np

from medbench.core.arrays import Floats, Ints
from medbench.stats.predictions import Design

# What cross-validation multiplies a variance by, with a clear signal and with none.
# benchmarks/checks/README.md has the evidence.
CLEAR_FACTOR, WEAK_FACTOR = 1.5, 2.5
# It moves from one to the other between these many standard errors above chance.
WEAK_SIGNAL, CLEAR_SIGNAL = 3, 8
# With no signal, nested cross-validation's own factor is held at this or more, and not at 1.
WEAK_NESTED_FLOOR = 1.5


class Variance(NamedTuple):
    value: float
    freedom: float


def by_signal(signal: float, weak: float, clear: float) -> float:
    return float(np.interp(signal, (WEAK_SIGNAL, CLEAR_SIGNAL), (weak, clear)))


def _between(influence: Floats, cluster: Ints) -> Variance:
    count = int(np.count_nonzero(np.bincount(cluster)))
    squares = float(np.square(np.bincount(cluster, influence)).sum())
    return Variance(squares * count / max(count - 1, 1), max(count - 1, 1))


def _between_patients(influence: Floats, design: Design, *, is_repeated: bool) -> float:
    """The variance between patients. With repeats, as if each that tests a patient erred alike."""
    if is_repeated:
        by_test = np.bincount(design.patient_in_repeat, influence)
        squares = np.square(by_test) @ design.repeats_of_patient
    else:
        squares = np.square(np.bincount(design.patient_index, influence)).sum()
    return float(squares) * design.n_patients / max(design.n_patients - 1, 1)


def variance_of(
    influence: Floats, design: Design, factor: float, n_patients: float, *, by_splits: bool = True
) -> Variance:
    """The variance of an estimate that rests on `n_patients`, such as the positive ones.

    With `by_splits`, the spread between the splits counts where it passes that between patients.
    """
    if (truth := design.truth).is_case_control:
        # The population's share of each class is known, so only the spread within it counts.
        sums = np.bincount(truth.codes, influence, truth.n_classes)
        influence = influence - (sums / np.maximum(truth.row_counts, 1))[truth.codes]
    if design.is_one_sample:
        return Variance(float(influence @ influence), np.inf)
    is_repeated = design.is_cross_validated and design.n_repeats > 1 and not design.is_shuffled
    by_patient = _between_patients(influence, design, is_repeated=is_repeated)
    if design.scheme == "sites":
        by_site, freedom = _between(influence, design.split % design.n_folds)
        # Nadeau and Bengio's allowance for shared training rows, with sites for rows.
        return Variance(max(factor * by_patient, by_site * (2 + 1 / freedom)), freedom)
    # A fit's own luck, such as its random start, moves all its predictions together.
    no_luck = not by_splits or design.scheme == "leave-one-out"
    by_split = 0.0 if no_luck else _between(influence, design.split).value
    grouped = len(influence) > design.n_patients * design.n_repeats
    freedom = max(n_patients - 1, 1) if grouped else np.inf
    if design.scheme == "test set":
        return Variance(by_patient + by_split, freedom)
    if is_repeated:
        by_split *= len(design.repeats_of_patient) / design.n_patients
    return Variance(factor * max(by_patient, by_split), freedom)
