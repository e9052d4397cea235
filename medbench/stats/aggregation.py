"""One prediction for each patient, from those of their slices, lesions or visits."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from medbench.core.arrays import Bools, Floats, Ints, softmax
from medbench.core.state import Saved
from medbench.core.truth import Truth
from medbench.stats.balancing import Balance, Decision
from medbench.stats.calibration import Calibrator
from medbench.stats.predictions import Design

Aggregate = Literal["mean", "max", "vote"]

# The mean score's part in a merged one: too small to do more than break ties.
TIE_WEIGHT = 1e-7


@dataclass(frozen=True, eq=False)
class Merge(Saved, tag="merge"):
    """Merges each patient's scores by a rule, and decides on the merged scores."""

    rule: Aggregate
    positive: int | None
    # The three parts of its `Decision`, which are learned on patients.
    calibrator: Calibrator | None = None
    cut: tuple[int, float] | None = None
    balance: Balance | None = None
    tie_weight: float = TIE_WEIGHT

    def deciding(self, decision: Decision) -> "Merge":
        return replace(self, **decision._asdict())

    def gives_risks(self, *, rows_do: bool) -> bool:
        sums_to_one = self.rule == "mean" or (self.rule == "max" and self.positive is not None)
        return self.calibrator is not None or (rows_do and sums_to_one)

    def scores(self, y_pred: Ints, scores: Floats, patients: Ints) -> Floats:
        """Each patient's merged scores, in the order of the patients' codes."""
        # Sorted by score too, so that the order of the rows changes not even the last bit.
        order = np.lexsort((*scores.T, scores[:, self.positive or 0], patients))
        starts, scores = np.flatnonzero(np.diff(patients[order], prepend=-1)), scores[order]
        sizes = np.diff(starts, append=len(order))
        if self.rule == "max" and self.positive is not None:
            return scores[starts + sizes - 1]
        means: Floats = np.add.reduceat(scores, starts) / sizes[:, None]
        if self.rule == "mean":
            return means
        if self.rule == "max":
            merged = np.maximum.reduceat(scores, starts)
        else:
            votes = np.eye(scores.shape[1])[y_pred[order]]
            merged = np.add.reduceat(votes, starts) / sizes[:, None]
        return np.asarray((1 - self.tie_weight) * merged + self.tie_weight * softmax(means))

    def __call__(self, y_pred: Ints, scores: Floats, patients: Ints) -> tuple[Ints, Floats]:
        """For each row, its patient's class and scores."""
        decide = Decision(self.calibrator, self.cut, self.balance)
        y_pred, scores = decide(self.scores(y_pred, scores, patients))
        patient = np.unique(patients, return_inverse=True)[1]
        return y_pred[patient], scores[patient]


def majority_vote(n_classes: int, positive: int | None) -> Decision:
    """The class with most votes. A tie goes to the positive class, or else by the mean score."""
    lead = 2 * TIE_WEIGHT * (np.arange(n_classes) == positive)
    return Decision(balance=Balance(np.ones(n_classes), lead))


def with_unlabelled(test: Ints, patients: Ints | None, known: Bools) -> Ints:
    """The test rows, and then their patients' rows without a label, which are merged too."""
    if patients is None or known.all():
        return test
    return np.append(test, np.flatnonzero(~known & np.isin(patients, patients[test])))


def representatives(y: Ints, positive: int | None, patients: Ints) -> Ints:
    """For each patient, a row that has the patient's class: a positive row, if there is one."""
    order = np.lexsort((y < 0, y != positive, patients))
    return order[np.diff(patients[order], prepend=-1) > 0]


def patient_truth(rows: Truth, patients: Ints) -> Truth:
    return rows.take(representatives(rows.codes, rows.positive, patients))


def patient_design(rows: Design, patients: Ints) -> tuple[Design, Ints]:
    """The design with one prediction for each patient of each split, and their first rows."""
    keys = rows.split.astype(np.int64) * (int(patients.max()) + 1) + patients
    first = np.unique(keys, return_index=True)[1]
    return replace(rows.subset(first), truth=patient_truth(rows.truth, keys)), first
