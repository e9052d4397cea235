"""MIC, CFS and ReliefF against their peers, and FS-FE on a wide and on a tall table."""

from collections.abc import Iterator

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.harness import Row, ask_peer, peer_python
from benchmarks.peers.timing import timed
from medbench.reducers import CFS, FSFE, ReliefF
from medbench.reducers.selection.mic import mic
from tests.helpers import catalogue


def rows() -> Iterator[Row]:
    yield mic_row()
    yield cfs_row()
    yield relieff_row()
    yield fs_fe_row("leukemia", 10)
    yield fs_fe_row("stroke_ist", 30)


def mic_row() -> Row:
    X = catalogue("wdbc").X
    ours = timed(lambda: mic(X.T, *np.triu_indices(X.shape[1], 1)))
    python = peer_python("minepy", "minepy=1.2.6", conda=True)
    theirs = ask_peer(python, "minepy_mic", "all_pairs", X=X)
    gap = np.abs(ours.answer - theirs.answer).max()
    work, check = "MIC, all pairs of 569×30", f"largest difference {gap:.0e}"
    return Row(work, "minepy", 2, ours.seconds, theirs.seconds, gap < 1e-6, check)


def fast_select(function, **arguments):
    python = peer_python("fast-select", "fast-select==0.3.0")
    return ask_peer(python, "fast_selectors", function, **arguments)


def cfs_row() -> Row:
    """The peer cuts columns into ten equal bins, so the choices are judged on held-out rows."""
    data = catalogue("colon")
    X, y = data.X, data.y
    folds = list(RepeatedStratifiedKFold(n_splits=10, n_repeats=5, random_state=0).split(X, y))

    def accuracy(choices):
        predicted = []
        for (train, test), columns in zip(folds, choices, strict=True):
            model = make_pipeline(StandardScaler(), LogisticRegression())
            predicted.extend(model.fit(X[train][:, columns], y[train]).predict(X[test][:, columns]))
        return balanced_accuracy_score(np.concatenate([y[test] for _, test in folds]), predicted)

    ours = timed(lambda: CFS().fit(X, y))
    theirs = fast_select("cfs", X=X, y=y, training_sets=[train.tolist() for train, _ in folds])
    own = accuracy([CFS().fit(X[train], y[train]).selected_ for train, _ in folds])
    other = accuracy(theirs.answer)
    check = f"held-out balanced accuracy {own:.1%} against {other:.1%}"
    return Row(
        "`cfs`, 62×2,000", "fast-select", 2, ours.seconds, theirs.seconds, own >= other, check
    )


def relieff_row() -> Row:
    data = catalogue("leukemia")
    ours = timed(lambda: ReliefF().fit(data.X, data.y).weights_)
    theirs = fast_select("relieff", X=data.X, y=data.y)
    gap = np.abs(ours.answer - theirs.answer).max()
    work, check = "`relieff`, 72×7,129", f"weights differ by at most {gap:.0e}"
    return Row(work, "fast-select", None, ours.seconds, theirs.seconds, gap < 1e-5, check)


def fs_fe_row(name: str, most_seconds: float) -> Row:
    data = catalogue(name)
    seconds, fitted = timed(lambda: FSFE().fit_samples(data))
    # A note would mean that it sampled the rows or found nothing.
    whole = not fitted.notes_ and bool(np.isfinite(fitted.apply(data.X)).all())
    check = f"{len(fitted.selection())} columns, {len(fitted.columns_)} components, from every row"
    work = f"`fs_fe` fit, {name}, {len(data):,}×{len(data.columns):,}"
    return Row(work, "", most_seconds, seconds, None, whole, check)
