"""scikit-survival's forest, and its ridge Cox with the penalty chosen on five inner folds."""

import warnings
from time import perf_counter

import numpy as np
from sklearn.model_selection import StratifiedKFold
from sksurv.ensemble import RandomSurvivalForest
from sksurv.linear_model import CoxnetSurvivalAnalysis
from sksurv.util import Surv

from benchmarks.peers.timing import Timed

PENALTIES = np.logspace(1, -3, 13)


def ridge(penalties, **options):
    """The compiled path, which is far faster than `CoxPHSurvivalAnalysis` for each penalty."""
    return CoxnetSurvivalAnalysis(alphas=penalties, l1_ratio=1e-6, **options)


def log_likelihoods(sums, ends):
    """Breslow's partial likelihood, for each column of sums."""
    order = np.argsort(-ends["time"])
    sums, ends = sums[order], ends[order]
    last = np.searchsorted(-ends["time"], -ends["time"], "right") - 1
    return (sums - np.log(np.exp(sums).cumsum(axis=0))[last])[ends["event"]].sum(axis=0)


def tuned_ridge(X, ends):
    scores = np.zeros(len(PENALTIES))
    for train, _ in StratifiedKFold(5, shuffle=True, random_state=0).split(X, ends["event"]):
        sums = X @ ridge(PENALTIES).fit(X[train], ends[train]).coef_
        # A path ends early once it stops gaining.
        scores = scores[: sums.shape[1]]
        gains = log_likelihoods(sums, ends) - log_likelihoods(sums[train], ends[train])
        scores += gains[: len(scores)]
    return ridge(PENALTIES[[np.nanargmax(scores)]], fit_baseline_model=True).fit(X, ends)


def forest(X, ends):
    return RandomSurvivalForest(200, min_samples_leaf=15, random_state=0).fit(X, ends)


def risks(method, X, time, event, new, horizon) -> Timed:
    """The new rows' risks by the horizon, from columns that are already prepared."""
    warnings.simplefilter("ignore")
    start = perf_counter()
    model = {"forest": forest, "ridge": tuned_ridge}[method](X, Surv.from_arrays(event, time))
    # Its Cox builds a curve for each row, slowly. One is enough, as the others are its powers.
    curves = model.predict_survival_function(
        new[:1] if method == "ridge" else new, return_array=True
    )
    survival = curves[:, np.searchsorted(model.unique_times_, horizon, "right") - 1]
    if method == "ridge":
        survival = survival ** np.exp((new - new[0]) @ model.coef_[:, 0])
    return Timed(perf_counter() - start, 1 - survival)


def each(method, splits) -> Timed:
    """The seconds and the risks of each split. A first fit, untimed, pays for the imports."""
    splits = [{key: np.array(x) for key, x in split.items()} for split in splits]
    risks(method, **min(splits, key=lambda split: split["X"].size))
    found = [risks(method, **split) for split in splits]
    return Timed(sum(x.seconds for x in found), [(x.seconds, x.answer.tolist()) for x in found])
