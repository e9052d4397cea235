"""The bootstrap bias correction of the best cell's estimate (Tsamardinos et al. 2018).

Patients are drawn with replacement. The cell that is best on the drawn ones is scored on the
others. The mean of those scores is the estimate, and their centiles are its interval.
"""

from collections.abc import Sequence

import numpy as np

from medbench.core.arrays import Floats, Ints, row_blocks
from medbench.stats.counts import Confusion, RocSteps, defined_mean, ratio
from medbench.stats.evaluation import Estimate
from medbench.stats.intervals import LEVEL
from medbench.stats.measures import CountMeasure, Measure, RankMeasure
from medbench.stats.predictions import PredictionSet

MAX_DRAWS, MIN_DRAWS = 1_000, 200
# Between those two, the draws times all the cells' predictions stay under this.
_WORK = 3_000_000


def corrected_best(cells: Sequence[PredictionSet], measure: Measure) -> Estimate:
    design, rng = cells[0].design, np.random.default_rng(0)
    n_predictions, n_patients = len(design.patient), design.n_patients
    n_draws = int(np.clip(_WORK // (n_predictions * len(cells)), MIN_DRAWS, MAX_DRAWS))
    scores = np.full(n_draws, np.nan)
    for block in row_blocks(n_draws, n_predictions, 200_000):
        size = len(of_block := scores[block])
        drawn = rng.integers(n_patients, size=(n_patients, size)) * size + np.arange(size)
        by_patient = np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape)
        counts = by_patient[design.patient_index].astype(float)
        values = np.array([resampled(cell, measure, counts) for cell in cells])
        # A tie must not go to the cell that leads on all the patients.
        picked = np.nan_to_num(values + 1e-9 * rng.random(values.shape), nan=-2).argmax(axis=0)
        for at in np.unique(picked):
            of_block[picked == at] = resampled(cells[at], measure, counts[:, picked == at] == 0)
    if not len(scores := scores[~np.isnan(scores)]):
        return Estimate()
    low, high = np.quantile(scores, [LEVEL / 2, 1 - LEVEL / 2])
    return Estimate(float(scores.mean()), np.nan, float(low), float(high))


def resampled(predictions: PredictionSet, measure: Measure, counts: Floats) -> Floats:
    """The measure in each draw, from how often each prediction is in it, as predictions × draws.

    A repeat's folds are ranked together, as one fold has too few undrawn patients.
    """
    design, truth = predictions.design, predictions.design.truth
    if isinstance(measure, RankMeasure):
        by_class = [
            _auc(roc, counts) if measure.name == "auc" else measure.formula(_Redrawn(roc, counts))
            for roc in predictions.pooled.curves
        ]
        return defined_mean(defined_mean(np.array(by_class), axis=0), axis=0)
    assert isinstance(measure, CountMeasure)
    side, n_repeats = truth.n_classes, design.n_repeats
    cell = (design.repeat[design.split] * side + truth.codes) * side + predictions.y_pred
    order = np.argsort(cell)
    totals = _totals(cell[order], (counts * truth.weights[:, None])[order], n_repeats * side**2)
    matrices = totals.T.reshape(-1, n_repeats, side, side)
    return defined_mean(measure(Confusion(matrices), truth.positive))


def _totals(codes: Ints, rows: Floats, n_codes: int) -> Floats:
    """Sums the rows of each code. The codes are in order."""
    starts = np.flatnonzero(np.diff(codes, prepend=-1))
    totals = np.zeros((n_codes, rows.shape[1]))
    totals[codes[starts]] = np.add.reduceat(rows, starts)
    return totals


def _auc(roc: RocSteps, counts: Floats) -> Floats:
    """The AUC of each part in each draw. It makes a third of the general formula's passes."""
    (positives, at), (negatives, step) = (roc.drawn(counts, x) for x in (True, False))
    above = np.vstack([np.zeros(counts.shape[1]), positives.cumsum(axis=0)])
    # Each negative is beaten by the positives before its step, and by half of those in it.
    beaten = above[np.searchsorted(at, step)] + above[np.searchsorted(at, step, "right")]
    wins, total = (_totals(roc.part[step], x, roc.n_parts) for x in (negatives * beaten, negatives))
    edges = above[np.searchsorted(roc.part[at], np.arange(roc.n_parts + 1))]
    return ratio(wins / 2 - total * edges[:-1], total * np.diff(edges, axis=0))


class _Redrawn(RocSteps):
    """A ROC curve's steps in many draws, which are on a second axis of each array."""

    def __init__(self, roc: RocSteps, counts: Floats) -> None:
        self.part, self.n_parts = roc.part, roc.n_parts
        kinds = (roc.drawn(counts, x) for x in (True, False))
        self.positives, self.negatives = (_totals(at, x, len(roc.part)) for x, at in kinds)

    def total(self, values: Floats) -> Floats:
        return _totals(self.part, values, self.n_parts)
