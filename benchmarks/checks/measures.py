"""Coverage of the measures, and the numbers of classes, that `intervals` leaves out."""

import numpy as np

from medbench.core.arrays import Floats, Ints
from medbench.core.truth import Truth
from medbench.stats.evaluation import Evaluation
from medbench.stats.predictions import Design, PredictionSet

NAMES = ("balanced_accuracy", "f1", "mcc", "auc", "average_precision")
# The classes' sizes, and the folds.
SETTINGS = (
    ((100, 50), 5),
    ((40, 20), 10),
    ((180, 20), 10),
    ((380, 20), 10),
    ((75, 50, 25), 5),
    ((30, 20, 10), 10),
    ((20, 20, 20, 20, 20), 5),
)
_N_FEATURES, _SHIFT, _N_FRESH = 6, 1.3, 40


def _sample(rng: np.random.Generator, counts: Ints) -> tuple[Floats, Ints]:
    y = np.repeat(np.arange(len(counts)), counts)
    return _SHIFT * np.eye(_N_FEATURES)[y] + rng.normal(size=(len(y), _N_FEATURES)), y


def _evaluation(centroids: list[Floats], tests: list[tuple[Floats, Ints]]) -> Evaluation:
    """Of each fold's nearest-centroid rule on its own test rows."""
    nearness = np.vstack(
        [X @ x.T - np.square(x).sum(axis=1) / 2 for x, (X, _) in zip(centroids, tests, strict=True)]
    )
    n_rows, n_classes = nearness.shape
    design = Design(
        scheme="resampled",
        truth=Truth.unweighted(
            np.concatenate([y for _, y in tests]), n_classes, 1 if n_classes == 2 else None
        ),
        split=np.repeat(np.arange(len(tests)), [len(y) for _, y in tests]),
        patient=np.arange(n_rows),
        repeat=np.zeros(len(tests), int),
    )
    scores = nearness - nearness.mean(axis=1, keepdims=True)
    return Evaluation(PredictionSet(design, scores.argmax(axis=1), scores))


def _covered(rng: np.random.Generator, counts: Ints, n_folds: int) -> list[bool]:
    X, y = _sample(rng, counts)
    tested = [np.arange(len(y)) % n_folds == fold for fold in range(n_folds)]
    centroids = [
        np.array([X[~rows & (y == code)].mean(axis=0) for code in range(len(counts))])
        for rows in (*tested, np.zeros(len(y), dtype=bool))
    ]
    study = _evaluation(centroids[:-1], [(X[rows], y[rows]) for rows in tested])
    future = _evaluation(centroids[-1:], [_sample(rng, _N_FRESH * counts)])
    return [study.estimate(x).lo <= future.value(x) <= study.estimate(x).hi for x in NAMES]


def coverage(counts: tuple[int, ...], n_folds: int, n_studies: int, seed: int = 0) -> Floats:
    rng = np.random.default_rng(seed)
    studies = [_covered(rng, np.array(counts), n_folds) for _ in range(n_studies)]
    return np.asarray(np.mean(studies, axis=0))


if __name__ == "__main__":
    print(f"| Classes' sizes | Folds | {' | '.join(NAMES)} |")
    for sizes, folds in SETTINGS:
        shares = " | ".join(f"{100 * x:.1f}" for x in coverage(sizes, folds, 1000, 2027))
        print(f"| {', '.join(map(str, sizes))} | {folds} | {shares} |")
