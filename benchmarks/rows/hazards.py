"""`cox` against the fastest of three peers, and `lasso` with many classes against adelie."""

from collections.abc import Iterator

import numpy as np

from benchmarks.harness import Row, ask_peer, peer_python
from benchmarks.peers.timing import timed
from medbench.models import Cox, Lasso
from medbench.models.lasso.lasso import PATIENCE, RATIO, inner_folds
from tests.helpers import samples


def rows() -> Iterator[Row]:
    for shape in ((1_000, 10), (100_000, 30)):
        for is_tied in (False, True):
            yield cox(*shape, is_tied=is_tied)
    yield many_classes()


def cohort(n_rows: int, width: int, *, is_tied: bool) -> dict[str, np.ndarray]:
    """Correlated predictors, and five years of follow-up. Tied times are in whole months."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, width)) + rng.normal(0, 0.5, (n_rows, 1))
    censoring, event = rng.exponential(40, (2, n_rows))
    event /= np.exp(X @ rng.normal(0, width**-0.5, width))
    time = np.minimum(np.minimum(censoring, event), 60)
    return {"X": X, "time": np.ceil(time) if is_tied else time, "status": (event == time) * 1}


def cox(n_rows: int, width: int, *, is_tied: bool) -> Row:
    given = cohort(n_rows, width, is_tied=is_tied)
    seconds, fit = timed(lambda: Cox(penalty="none").fit_times(**given, horizon=36).equation())
    ours = np.append(fit.coefficients[0, :-1], fit.standard_errors[0, :-1])
    pins = "lifelines==0.30.3", "scikit-survival==0.28.0", "statsmodels==0.15.0"
    theirs, (peer, answers) = ask_peer(peer_python("cox", *pins), "cox", "fastest", **given)
    gap = np.max([np.abs(ours[: len(x)] - x).max() for x in answers.values()])
    work = f"`cox`, `penalty: none`, {n_rows:,}×{width}" + (", times in months" if is_tied else "")
    check = f"coefficients and standard errors within {gap:.0e} of each peer's"
    return Row(work, f"{peer}, the fastest of three", 5, seconds, theirs, gap < 1e-4, check)


def searched(model: Lasso, X: np.ndarray, y: np.ndarray) -> dict[str, np.ndarray]:
    """What a lasso's peer is given: our folds, and only the penalties that our search tried."""
    truth = np.eye(y.max() + 1)[y]
    ceiling = np.abs((truth - truth.mean(axis=0)).T @ X).max()
    count = round(np.log(model.C_ * ceiling) / -np.log(RATIO)) + PATIENCE + 1
    fold = np.empty(len(y), dtype=int)
    for index, (_, test) in enumerate(inner_folds(samples(X, y), model.seed)):
        fold[test] = index
    return {"X": X, "y": y, "fold": fold, "penalties": ceiling * RATIO ** np.arange(count) / len(y)}


def many_classes() -> Row:
    """Correlated columns that all carry the classes, so that most weights come into use."""
    rng, y = np.random.default_rng(0), np.arange(6_400) % 25
    X = rng.normal(size=(6_400, 60)) + rng.normal(size=(6_400, 3)) @ rng.normal(0, 0.3, (3, 60))
    X += rng.normal(0, 0.3, (25, 60))[y]
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    seconds, model = timed(lambda: Lasso().fit(X, y))
    given = searched(model, X, y)
    python = peer_python("lasso", "adelie==1.1.52", "skglm==0.5", "scikit-learn==1.9.1")
    theirs, risks = ask_peer(python, "lasso_paths", "multinomial", **given)
    rough, gap = np.abs(model.predict_proba(X) - risks).max(axis=(1, 2))
    work = f"`lasso`, {len(given['penalties'])} penalties on five folds, 6,400×60 in 25 classes"
    check = (
        f"at adelie's chosen penalty, risks differ by {gap:.0e} from scikit-learn's,"
        f" and by {rough:.0e} from adelie's, which stops short"
    )
    return Row(work, "adelie", 2, seconds, theirs, gap < 0.01, check)
