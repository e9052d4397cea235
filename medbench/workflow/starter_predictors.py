"""The `features` that `init` lists: one a line, so that removing one is deleting a line."""

import json
from functools import partial

import numpy as np

from medbench.core.arrays import Floats, Ints
from medbench.core.splitting import count_units, fold_numbers
from medbench.core.truth import Truth
from medbench.data.dataset import Dataset
from medbench.stats.counts import RocSteps, defined_mean
from medbench.stats.ranking import auc

# Nobody reads a longer list, and more rows would hardly change its order.
_MAX_LISTED, _MAX_ROWS = 60, 10_000
_FOLDS = 5


def predictor_lines(dataset: Dataset) -> list[str]:
    columns = dataset.samples.columns
    if columns.image_shape is not None or not 1 < len(columns) <= _MAX_LISTED:
        return []
    aucs = own_aucs(dataset)
    names = [json.dumps(name, ensure_ascii=False) for name in columns.names.tolist()]
    width = max(map(len, names))
    order = np.argsort(-aucs.round(12), kind="stable")
    return [
        "features:  # strongest first. Delete any that is not known at the time of prediction",
        *(f"  - {names[at]:{width}}  # AUC {aucs[at]:.1%}" for at in order),
    ]


def own_aucs(dataset: Dataset) -> Floats:
    """Each predictor's AUC on its own, as a mean over the scored classes. Test rows have no say."""
    data, known, rng = dataset.samples, dataset.outcome.known, np.random.default_rng(0)
    rows = np.flatnonzero(known if dataset.held_out is None else known & ~dataset.held_out)
    sample = np.sort(rng.permutation(len(rows))[:_MAX_ROWS])
    truth, data = dataset.outcome.truth(rows).take(sample), data.take(rows[sample])
    n_folds = min(_FOLDS, count_units(truth.codes, data.groups))
    folds = fold_numbers(truth.codes, data.groups, n_folds, rng)
    aucs = np.empty((len(data.columns), len(truth.scored_classes)))
    for column, values in enumerate(data.X.T):
        is_unordered = len(data.columns.levels.get(column, ())) > 2
        of_class = partial(_of_levels, folds=folds) if is_unordered else _of_numbers
        aucs[column] = [of_class(values, truth, code) for code in truth.scored_classes]
    return np.nan_to_num(defined_mean(aucs), nan=0.5)


def _of_numbers(values: Floats, truth: Truth, code: int) -> float:
    """The AUC in the better direction, with missing values wherever they tell the most."""
    gaps, whole = np.isnan(values), np.zeros(len(values), dtype=np.intp)
    fills = (-np.inf, np.median(values[~gaps]), np.inf) if 0 < gaps.mean() < 1 else (0,)
    return 0.5 + max(abs(_auc(np.where(gaps, x, values), truth, code, whole) - 0.5) for x in fills)


def _of_levels(values: Floats, truth: Truth, code: int, folds: Ints) -> float:
    """The AUC of each level's risk in the other folds, since many levels would fit any outcome."""
    levels, is_case = np.nan_to_num(values + 1).astype(np.intp), truth.codes == code
    weights, cases = np.zeros((2, folds.max() + 1, levels.max() + 1))
    np.add.at(weights, (folds, levels), truth.weights)
    np.add.at(cases, (folds, levels), truth.weights * is_case)
    # One more patient, of average risk, gives a risk to a level that the other folds lack.
    risks = (cases.sum(axis=0) - cases + truth.mean(is_case)) / (weights.sum(axis=0) - weights + 1)
    return _auc(risks[folds, levels], truth, code, folds)


def _auc(scores: Floats, truth: Truth, code: int, parts: Ints) -> float:
    by_class = np.broadcast_to(scores[:, None], (len(scores), truth.n_classes))
    return float(defined_mean(auc(RocSteps(by_class, truth, code, parts, parts.max() + 1))))
