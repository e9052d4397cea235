"""Cox regression with Efron's ties by each peer. Each gives coefficients, then standard errors."""

import warnings
from functools import partial
from time import perf_counter

import numpy as np
import pandas as pd
from lifelines import CoxPHFitter
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.util import Surv
from statsmodels.duration.hazard_regression import PHReg

from benchmarks.peers.timing import Timed, timed


def lifelines(X, time, status):
    # It chooses between its loop over patients and its loop over tied times.
    fit = CoxPHFitter().fit(pd.DataFrame(X).assign(time=time, status=status), "time", "status")
    return [*fit.params_, *fit.standard_errors_]


def sksurv(X, time, status):
    """It has no standard errors."""
    return list(CoxPHSurvivalAnalysis(ties="efron").fit(X, Surv.from_arrays(status, time)).coef_)


def statsmodels(X, time, status):
    fit = PHReg(time, X, status, ties="efron").fit()
    return [*fit.params, *fit.bse]


FITS = {"lifelines": lifelines, "scikit-survival": sksurv, "statsmodels": statsmodels}


def fastest(X, time, status) -> Timed:
    """The fastest peer's time, with its name and every peer's answer.

    Each is run once, and those within twice the best time are then timed in full.
    """
    warnings.simplefilter("ignore")
    seconds, answers = {}, {}
    for name, fit in FITS.items():
        fit(X[:300, :2], time[:300], status[:300])  # Late imports are not timed.
        start = perf_counter()
        answers[name] = np.array(fit(X, time, status)).tolist()
        seconds[name] = perf_counter() - start
    for name in [x for x in FITS if seconds[x] < min(2 * min(seconds.values()), 5)]:
        seconds[name] = timed(partial(FITS[name], X, time, status)).seconds
    best = min(seconds, key=seconds.get)
    return Timed(seconds[best], (best, answers))
