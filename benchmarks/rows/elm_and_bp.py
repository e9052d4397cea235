"""ELM against hpelm, BP against scikit-learn's MLP, and the whole command against a script."""

import subprocess
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.stats import ttest_rel
from sklearn.neural_network import MLPClassifier

from benchmarks.harness import BARE, ROOT, Row, ask_peer, command, peer_python, race
from benchmarks.peers.timing import timed
from medbench.core.grid_scores import grid_scores
from medbench.core.samples import Samples
from medbench.core.splitting import holdout, kfold
from medbench.models import BP
from medbench.models.elm.elm import ELM
from medbench.reducers.impute import Impute
from medbench.reducers.scale import Scale
from tests.helpers import catalogue, samples

CLASSIC = {"init": "uniform", "ridge": 0}
BP_SPLITS = 200


def hpelm() -> Path:
    return peer_python("hpelm", "hpelm", "scikit-learn", "pandas")


def prepared(name: str) -> Samples:
    data = catalogue(name)
    return samples(Scale(to="symmetric").fit_transform(Impute().fit_transform(data.X)), data.y)


def elm_fit(data: Samples, hidden: int, dtype="float64", trials=1) -> Row:
    """Both sides start from coded labels, and work in the same precision."""
    X, models = data.X, [ELM(hidden=hidden, dtype=dtype, seed=x, **CLASSIC) for x in range(trials)]
    ours = timed(lambda: [model.fit_samples(data) for model in models])
    layer = models[0].layer_
    given = {"X": X, "T": np.eye(2)[data.y], "W": layer.weights, "b": layer.biases}
    theirs = ask_peer(hpelm(), "hpelm_fits", "fit", **given, dtype=dtype, trials=trials)
    same = np.mean(models[0].outputs(X).argmax(axis=1) == theirs.answer)
    fits = "fit" if trials == 1 else f"{trials} trials"
    work = f"Classic `elm`, {fits}, {len(X):,}×{X.shape[1]:,}, {hidden} nodes, {dtype}"
    check = f"{same:.1%} of predictions equal"
    return Row(work, "hpelm", None, ours.seconds, theirs.seconds, same > 0.99, check)


def width_search(data: Samples) -> Row:
    folds = kfold(data.y, None, 5, np.random.default_rng(0))
    models = [ELM(hidden=hidden, **CLASSIC) for hidden in range(2, 101, 2)]
    ours = timed(lambda: np.hstack([x.argmax(axis=2) for x in grid_scores(models, data, folds)]))
    layer, listed = (
        models[-1].fit_samples(data).layer_,
        [[x.tolist() for x in fold] for fold in folds],
    )
    theirs = ask_peer(
        hpelm(),
        "hpelm_fits",
        "widths",
        X=data.X,
        T=np.eye(2)[data.y],
        W=layer.weights,
        b=layer.biases,
        folds=listed,
    )
    same = np.mean(ours.answer == theirs.answer)
    work = "`elm` width search, 2 to 100 by 2, 5 folds, 768×8"
    return Row(
        work,
        "hpelm in a loop",
        10,
        ours.seconds,
        theirs.seconds,
        same > 0.99,
        f"{same:.1%} of predictions equal",
    )


def bp_fit(data: Samples, n_train: int, target: float) -> Row:
    def models(seed: int) -> tuple[BP, MLPClassifier]:
        return BP(seed=seed), MLPClassifier(
            (10,),
            "logistic",
            solver="sgd",
            learning_rate_init=0.01,
            batch_size=len(data),
            max_iter=300,
            n_iter_no_change=300,
            shuffle=False,
            random_state=seed,
        )

    def accuracies(seed: int) -> list[float]:
        train, test = map(data.take, holdout(data.y, None, 0.2, np.random.default_rng(seed)))
        with warnings.catch_warnings(action="ignore"):
            return [x.fit(train.X, train.y).score(test.X, test.y) for x in models(seed)]

    X, y = data.X[:n_train], data.y[:n_train]
    with warnings.catch_warnings(action="ignore"):
        ours, theirs = race(lambda: models(0)[0].fit(X, y), lambda: models(0)[1].fit(X, y))
    own, peer = np.transpose(Parallel(2)(map(delayed(accuracies), range(BP_SPLITS))))
    # The splits are independent draws from these rows, so the interval speaks of this table.
    low, high = ttest_rel(100 * own, 100 * peer).confidence_interval()
    work = f"`bp`, {n_train}×{X.shape[1]:,}, 10 nodes, 300 epochs"
    check = (
        f"accuracy {own.mean():.1%} against {peer.mean():.1%} over {BP_SPLITS} splits; paired 95%"
        f" interval of the difference, {low:+.1f} to {high:+.1f} points"
    )
    agrees = own.mean() > peer.mean() - 0.02
    return Row(work, "`MLPClassifier`", target, ours.seconds, theirs.seconds, agrees, check)


def whole_command(data: Samples) -> Row:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        pd.DataFrame(data.X.round(4)).assign(label=data.y).to_csv(folder / "genes.csv", index=False)
        (folder / "spec.yaml").write_text(
            "dataset: {path: genes.csv, label: label}\ncv: holdout\nrepeats: 50\n"
            "metric: accuracy\nprepare: plain\nthreshold: none\n"
            "model: [{name: elm, init: uniform, ridge: 0, hidden: 30}, bp]\n"
        )
        ours = timed(
            lambda: command("run", folder / "spec.yaml", "--out", folder, "--fresh", *BARE)
        )
        script = [hpelm(), ROOT / "benchmarks/peers/plain_script.py", folder / "genes.csv", "50"]
        theirs = timed(lambda: subprocess.check_output(script, text=True).split()[-2:])
        own, peer = pd.read_csv(folder / "summary.csv").accuracy, np.array(theirs.answer, float)
    check = f"accuracy {own[0]:.1%} and {own[1]:.1%} against {peer[0]:.1%} and {peer[1]:.1%}"
    work = (
        "Whole command with no report or importance, 2 cores: ELM against BP, 97×24,188 CSV,"
        " 50 repeats"
    )
    return Row(
        work,
        "a plain script",
        20,
        ours.seconds,
        theirs.seconds,
        bool((own > peer - 0.04).all()),
        check,
    )


def rows() -> Iterator[Row]:
    diabetes, breast, rng = prepared("diabetes"), prepared("breast"), np.random.default_rng(0)
    tall = rng.uniform(-1, 1, (100_000, 50))
    tall_y = (tall[:, 0] + tall[:, 1] * tall[:, 2] > 0).astype(int)
    yield elm_fit(diabetes.take(np.arange(576)), 20, trials=50)
    yield elm_fit(breast.take(np.arange(78)), 30)
    yield from (elm_fit(samples(tall, tall_y), 500, x) for x in ("float64", "float32"))
    yield width_search(diabetes)
    yield bp_fit(prepared("wdbc"), 569, 3)
    yield bp_fit(breast, 78, 100)
    yield whole_command(breast)
