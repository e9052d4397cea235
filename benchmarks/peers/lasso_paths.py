"""A cross-validated lasso by each peer, on given penalties and folds. Each gives fitted risks.

A penalty is the weight of ‖w‖₁ beside the mean log loss.
"""

import warnings

import numpy as np
from scipy.special import expit

from benchmarks.peers.timing import Timed, timed

PLAIN = {"early_exit": False, "progress_bar": False, "n_threads": 1}


def adelie_path(X, y, penalties):
    import adelie

    glm = adelie.glm.binomial(y.astype(float))
    state = adelie.grpnet(np.asfortranarray(X), glm, lmda_path=penalties, **PLAIN)
    return state.betas.toarray(), state.intercepts


def skglm_path(X, y, penalties):
    from skglm.datafits import Logistic
    from skglm.penalties import L1
    from skglm.solvers import ProxNewton

    X, signs, solver = np.asfortranarray(X), 2.0 * y - 1, ProxNewton(fit_intercept=True)
    w, path = np.zeros(X.shape[1] + 1), []
    for penalty in penalties:
        w = solver.solve(X, signs, Logistic(), L1(penalty), w.copy(), X @ w[:-1] + w[-1])[0]
        path.append(w)
    return np.array(path)[:, :-1], np.array(path)[:, -1]


def sklearn_path(X, y, penalties):
    from sklearn.linear_model import LogisticRegression

    # liblinear penalises the intercept, less so as its column grows.
    options = {"l1_ratio": 1, "solver": "liblinear", "intercept_scaling": 100}
    fits = [LogisticRegression(C=1 / (len(y) * x), **options).fit(X, y) for x in penalties]
    return np.vstack([x.coef_ for x in fits]), np.concatenate([x.intercept_ for x in fits])


PATHS = {"adelie": adelie_path, "skglm": skglm_path, "scikit-learn": sklearn_path}


def cross_validated(peer, X, y, fold, penalties) -> Timed:
    warnings.simplefilter("ignore")
    path = PATHS[peer]

    def work():
        losses = np.zeros(len(penalties))
        for test in (fold == index for index in np.unique(fold)):
            W, b = path(X[~test], y[~test], penalties)
            losses += np.logaddexp(0, (1 - 2 * y[test, None]) * (X[test] @ W.T + b)).sum(axis=0)
        W, b = path(X, y, penalties[[losses.argmin()]])
        return expit(X @ W[-1] + b[-1])

    path(X, y, penalties[:2])  # Imports and compiling are not timed.
    return timed(work)


def multinomial(X, y, fold, penalties) -> Timed:
    """The same by adelie for many classes. Its loss is a mean over the classes too.

    It is timed at its own tolerances, where it stops short of the optimum, and takes many times
    as long at tighter ones. So its risks are followed by scikit-learn's, at the same penalty.
    """
    import adelie
    from scipy.special import log_softmax
    from sklearn.linear_model import LogisticRegression

    warnings.simplefilter("ignore")
    truth = np.eye(y.max() + 1)[y]
    width, n_classes = X.shape[1], truth.shape[1]

    class EachWeight:
        """adelie would penalise a column's weights together. This gives each a group of its own."""

        def __mul__(self, n_classes):
            return np.arange(width * n_classes)

    def log_risks(rows, penalties, new):
        glm = adelie.glm.multinomial(truth[rows])
        options = {"groups": EachWeight(), "lmda_path": penalties / n_classes, **PLAIN}
        state = adelie.grpnet(np.asfortranarray(X[rows]), glm, **options)
        W = state.betas.toarray().reshape(-1, width, n_classes)
        return log_softmax(new @ W + state.intercepts[:, None], axis=2)

    def work():
        losses = np.zeros(len(penalties))
        for test in (fold == index for index in np.unique(fold)):
            losses -= (log_risks(~test, penalties, X[test]) * truth[test]).sum(axis=(1, 2))
        chosen = penalties[[losses.argmin()]]
        return chosen[0], np.exp(log_risks(slice(None), chosen, X)[-1])

    seconds, (penalty, risks) = timed(work)
    options = {"l1_ratio": 1, "solver": "saga", "max_iter": 1_000, "random_state": 0}
    converged = LogisticRegression(C=1 / (len(y) * penalty), **options).fit(X, y)
    return Timed(seconds, np.array([risks, converged.predict_proba(X)]))
