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

# What cross-validation multiplies a variance by, with no signal and with a clear one.
# docs/statistics.md has the evidence.
ONE_CLASS, OVERALL, DIFFERENCE = (1.5, 1.2), (2.0, 1.4), (2.5, 2.0)
# The factor falls from one to the other between these many standard errors above chance.
_WEAK, _CLEAR = 3, 8
# An existing score's factor once it has settled, and the signal that luck alone may give it.
_SETTLED, _LUCK = 1.1, 1.5


class Variance(NamedTuple):
    value: float
    freedom: float


def inflation(
    design: Design, factors: tuple[float, float], signal: float, n_terms: int | None = None
) -> float:
    """The factor on a variance. An existing score's settles once its signal outweighs `n_terms`."""
    if design.scheme == "test set":
        return 1.0
    factor = float(np.interp(signal, (_WEAK, _CLEAR), factors))
    if n_terms is None or design.scheme == "sites":
        return factor
    noise = n_terms / (n_terms + max(signal - _LUCK, 0) ** 2) if n_terms else 0
    return min(factor, _SETTLED + (factors[0] - _SETTLED) * noise)


def _between(influence: Floats, cluster: Ints) -> Variance:
    count = int(np.count_nonzero(np.bincount(cluster)))
    squares = float(np.square(np.bincount(cluster, influence)).sum())
    return Variance(squares * count / max(count - 1, 1), max(count - 1, 1))


def _of_one_repeat(influence: Floats, design: Design) -> float:
    """The variance between patients, as if each repeat that tests a patient erred alike."""
    by_test = np.bincount(design.patient_in_repeat, influence)
    squares = float(np.square(by_test) @ design.repeats_of_patient)
    return squares * design.n_patients / max(design.n_patients - 1, 1)


def variance_of(
    influence: Floats,
    design: Design,
    factor: float,
    n_patients: float,
    unstable: float = 0.0,
    fixed: bool = False,
) -> Variance:
    """The variance of an estimate that rests on `n_patients`, such as the positive ones.

    `unstable` weighs whatever spread between the splits their patients do not account for.
    A `fixed` model is the same in every split, so that spread is not counted.
    """
    if design.is_one_sample:
        return Variance(float(influence @ influence), np.inf)
    by_patient = _between(influence, design.patient_index).value
    if design.scheme == "sites":
        by_site, freedom = _between(influence, design.split % design.n_folds)
        # Nadeau and Bengio's allowance for shared training rows, with sites for rows.
        return Variance(max(factor * by_patient, by_site * (2 + 1 / freedom)), freedom)
    # A fit's own luck, such as its random start, moves all its predictions together.
    no_luck = fixed or design.scheme == "leave-one-out"
    by_split = 0.0 if no_luck else _between(influence, design.split).value
    grouped = len(influence) > design.n_patients * design.n_repeats
    freedom = max(n_patients - 1, 1) if grouped else np.inf
    if design.scheme == "test set":
        return Variance(by_patient + by_split, freedom)
    if design.n_repeats > 1 and not design.is_shuffled:
        by_patient = _of_one_repeat(influence, design)
        by_split *= len(design.repeats_of_patient) / design.n_patients
    # With few splits, their spread passes the patients' by this much through chance alone.
    excess = max(by_split - by_patient * (1 + (2 / (design.n_splits - 1)) ** 0.5), 0)
    return Variance(factor * (max(by_patient, by_split) + unstable * excess), freedom)
