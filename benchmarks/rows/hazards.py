"""`cox` against the fastest of three peers, and `lasso` with many classes against adelie."""

from collections.abc import Iterator

import numpy as np

from benchmarks.harness import Row, ask_peer, peer_python
from benchmarks.peers.timing import timed
from medbench.models import Cox


def rows() -> Iterator[Row]:
    for shape in ((1_000, 10), (100_000, 30)):
        for is_tied in (False, True):
            yield cox(*shape, is_tied=is_tied)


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
