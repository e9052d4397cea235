"""Predicts held-out rows again with one feature shuffled among them, for each feature in turn."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from medbench.core.arrays import Floats, Ints, row_blocks
from medbench.core.protocols import Selects
from medbench.core.samples import Samples
from medbench.engine.pipeline import Pipeline
from medbench.records.fits import ShuffledFit
from medbench.reducers.anova import Anova
from medbench.reducers.tracing import sources, split_chain

# A fit that reads more features than this has only a few of them shuffled.
MAX_FEATURES, _N_SCREENED = 100, 20
# Past this many, a prediction costs so much that half as many are shuffled.
_VERY_MANY = 5_000


class ShuffledRows(NamedTuple):
    X: Floats
    # The rows whose predictions count, in the dataset and in X. A merged patient has one.
    test: Ints
    kept: Ints
    patients: Ints | None


def shuffled_fit(
    pipeline: Pipeline, train: Samples, held_out: ShuffledRows, shuffles: int, seed: int
) -> ShuffledFit:
    """Predicts the held-out rows as they are and, given any `shuffles`, with features shuffled."""
    X, test, kept, patients = held_out
    # Steps that keep the columns apart run once. A feature's columns then move together.
    head, tail = split_chain(pipeline.steps)
    owners, X = sources(head.steps, len(train.columns)), head.apply(X)
    features, model = np.unique(owners if shuffles else owners[:0]), pipeline.model
    if len(features) > MAX_FEATURES and isinstance(model, Selects) and not tail.steps:
        names = pipeline.model_columns(train.columns).names
        features = np.unique(owners[np.isin(names, model.selection())])
    n_used = len(features)
    if n_used > MAX_FEATURES:
        features = _screened(train, features)
    rng, shuffles = np.random.default_rng(seed), max(shuffles, 1)
    donors = np.concatenate([rng.permutation(len(X)) for _ in range(shuffles)])
    X = np.tile(X, (shuffles, 1))
    # The first version shuffles feature −1, which no column has, so its rows stay as they are.
    versions, outputs = np.append(-1, features), []
    for block in row_blocks(len(versions), X.size, 300_000):
        mixed = np.repeat(X[None], len(versions[block]), axis=0)
        for rows, feature in zip(mixed, versions[block], strict=True):
            rows[:, owners == feature] = X[:, owners == feature][donors]
        # Each copy of a patient is merged on its own.
        copies = np.arange(len(mixed) * shuffles)[:, None]
        units = None if patients is None else (copies * (patients.max() + 1) + patients).ravel()
        outputs.append(pipeline.predict(tail.apply(mixed.reshape(-1, X.shape[1])), units))
    y_pred, scores = map(np.concatenate, zip(*outputs, strict=True))
    return ShuffledFit(
        test=test,
        features=train.columns.names[features],
        n_used=n_used,
        y_pred=y_pred.astype(np.int32).reshape(len(versions), shuffles, -1)[:, :, kept],
        scores=scores.reshape(len(versions), shuffles, -1, scores.shape[1])[:, :, kept],
    )


def _screened(train: Samples, features: Ints) -> Ints:
    """Picks features by the training rows alone: held-out labels would pick what fits them."""
    X = train.X if len(features) == len(train.columns) else train.X[:, features]
    rows = replace(train, X=X, columns=train.columns.take(features))
    count = _N_SCREENED // 2 if len(features) > _VERY_MANY else _N_SCREENED
    return features[Anova(k=count).fit_samples(rows).selected_]
