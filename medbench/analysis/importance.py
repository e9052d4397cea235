"""Permutation importance: the fall in a metric on held-out rows when a feature is shuffled."""

from typing import NamedTuple

import numpy as np

from medbench.records.fits import ShuffledFit
from medbench.records.run import CohortRows
from medbench.stats.comparison import Comparison, compare
from medbench.stats.evaluation import Evaluation
from medbench.stats.predictions import Design, PredictionSet, Scheme


class Importance(NamedTuple):
    # The largest first. A feature counts 0 in a fit that did not shuffle it.
    falls: dict[str, Comparison]
    n_fits: int
    n_rows: int
    shuffles: int
    # The most features that a fit used, and that a fit shuffled.
    n_used: int
    n_shuffled: int


def importance(
    fits: list[ShuffledFit], rows: CohortRows, metric: str, scheme: Scheme
) -> Importance:
    """Permutation importance. Each shuffle is a repeat, paired with the rows as they are."""
    design = _design(fits, rows, scheme)
    # Where each fit keeps its predictions with a feature shuffled. The intact ones are at 0.
    versions = [{x: at for at, x in enumerate(fit.features.tolist(), start=1)} for fit in fits]

    def evaluation(feature: str | None) -> Evaluation:
        return _evaluation(design, fits, [places.get(feature, 0) for places in versions])

    intact, names = evaluation(None), dict.fromkeys(name for places in versions for name in places)
    falls = {name: compare(intact, evaluation(name), metric) for name in names}
    defined = [(name, x) for name, x in falls.items() if not np.isnan(x.difference)]
    return Importance(
        falls=dict(sorted(defined, key=lambda item: -round(item[1].difference, 12))),
        n_fits=len(fits),
        n_rows=len(np.unique(np.concatenate([fit.test for fit in fits]))),
        shuffles=design.n_repeats,
        n_used=max(fit.n_used for fit in fits),
        n_shuffled=max(len(fit.features) for fit in fits),
    )


def unshuffled(fits: list[ShuffledFit], rows: CohortRows, scheme: Scheme) -> Evaluation:
    """The refits' figures on their test rows as they are."""
    return _evaluation(_design(fits, rows, scheme), fits, [0] * len(fits))


def _design(fits: list[ShuffledFit], rows: CohortRows, scheme: Scheme) -> Design:
    shuffles, test = fits[0].y_pred.shape[1], np.concatenate([fit.test for fit in fits])
    sizes = [len(fit.test) for fit in fits] * shuffles
    return Design(
        truth=rows.outcome.truth(test).tiled(shuffles),
        split=np.repeat(np.arange(len(sizes)), sizes),
        patient=np.tile(rows.patients(test), shuffles),
        repeat=np.repeat(np.arange(shuffles), len(fits)),
        scheme="test set" if len(fits) == 1 else "sites" if scheme == "sites" else "resampled",
        is_shuffled=True,
    )


def _evaluation(design: Design, fits: list[ShuffledFit], versions: list[int]) -> Evaluation:
    chosen = list(zip(fits, versions, strict=True))
    y_pred = np.concatenate([fit.y_pred[at] for fit, at in chosen], axis=1).ravel()
    scores = np.concatenate([fit.scores[at] for fit, at in chosen], axis=1)
    return Evaluation(PredictionSet(design, y_pred, scores.reshape(len(y_pred), -1), "score"))
