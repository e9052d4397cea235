"""Each patient's score, as a baseline plus a contribution from each feature."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from medbench.core.arrays import Bools, Floats, Ints, row_blocks
from medbench.core.errors import MedbenchError
from medbench.engine.embedding import without_network
from medbench.explaining.about_model import class_names, positive_code
from medbench.explaining.additive import Additive
from medbench.explaining.background import background
from medbench.explaining.shapley import background_size, shapley_values
from medbench.reducers.chain import Chain
from medbench.reducers.tracing import sources, split_chain
from medbench.report.sheet import Sheet, SheetRows
from medbench.storage.saved_model import SavedModel

# A patient costs eight predictions for each feature, and a prediction grows with the features.
MAX_SAMPLED_FEATURES = 2_000
_RESERVED = ("row", "id", "warning", "class", "baseline", "interactions", "log_odds", "score")


@dataclass(frozen=True, eq=False)
class Contributions:
    features: list[str]
    classes: list[str]
    # They sum to the log odds. Otherwise they are sampled, and sum to the score itself.
    is_exact: bool
    # For each class; rows × classes × features; and rows × classes.
    baseline: Floats
    by_feature: Floats
    interactions: Floats | None
    scores: Floats

    def without(self, rows: Bools) -> "Contributions":
        """Empties the figures of these rows."""
        kept = np.where(rows, np.nan, 1.0)[:, None]
        return replace(
            self,
            by_feature=self.by_feature * kept[:, :, None],
            interactions=None if self.interactions is None else self.interactions * kept,
            scores=self.scores * kept,
        )

    @property
    def given(self) -> Bools:
        """Which rows have figures."""
        return ~np.isnan(self.scores[:, 0])

    def mean_sizes(self) -> Floats:
        sizes: Floats = np.abs(self.by_feature[self.given]).mean(axis=(0, 1))
        return sizes

    def sheet(self, keys: SheetRows) -> Sheet:
        names, taken = [], {*_RESERVED, *self.features}
        for name in self.features:
            if name in _RESERVED:
                while name in taken:
                    name += " (feature)"
            names.append(name)
        blocks = []
        for at, name in enumerate(self.classes):
            block = keys | {"class": name, "baseline": self.baseline[at]}
            block |= dict(zip(names, self.by_feature[:, at].T, strict=True))
            total = self.baseline[at] + self.by_feature[:, at].sum(axis=1)
            if self.interactions is not None:
                block["interactions"] = self.interactions[:, at]
                total += self.interactions[:, at]
            if self.is_exact:
                block["log_odds"] = total
            blocks.append(block | {"score": self.scores[:, at]})
        return Sheet(blocks)


def contributions(saved: SavedModel, additive: Additive | None, X: Floats) -> Contributions:
    return _sampled(saved, X) if additive is None else _exact(additive, X)


def _exact(additive: Additive, X: Floats) -> Contributions:
    saved, centre, pipeline = additive.saved, additive.centre, additive.saved.pipeline
    blocks = [additive.parts(X[rows]) for rows in row_blocks(len(X), X.shape[1])]
    by_feature, interactions = map(np.concatenate, zip(*blocks, strict=True))
    scores = pipeline.decision(pipeline.model.outputs(pipeline.prepare(X)))[1]
    return Contributions(
        features=saved.columns.names[additive.features].tolist(),
        classes=additive.target_names,
        is_exact=True,
        baseline=additive.intercept + centre.by_feature.sum(axis=1) + centre.interactions,
        by_feature=by_feature - centre.by_feature,
        interactions=interactions - centre.interactions if additive.interacts else None,
        scores=scores[:, additive.targets],
    )


class Scorer(NamedTuple):
    """Any model, split so that steps which keep the columns apart need run only once."""

    head: Chain
    # From the columns that `head` gives to the scores of the target classes.
    score: Callable[[Floats], Floats]
    # The user's columns that it reads, and the place among them of each that `head` gives.
    features: Ints
    owners: Ints
    targets: list[int]


def scorer(saved: SavedModel) -> Scorer:
    pipeline, (head, tail) = saved.pipeline, split_chain(saved.pipeline.steps)
    features, owners = np.unique(sources(head.steps, len(saved.columns)), return_inverse=True)
    targets = pipeline.model.present_.tolist()
    if len(saved.classes) == len(targets) == 2:
        targets = [positive_code(saved)]

    def score(rows: Floats) -> Floats:
        return pipeline.decision(pipeline.model.outputs(tail.apply(rows)))[1][:, targets]

    return Scorer(head, score, features, owners, targets)


def _sampled(saved: SavedModel, X: Floats) -> Contributions:
    if without_network(saved.pipeline)[0] is not None:
        raise MedbenchError(
            "This model reads a network's description of each image, whose numbers have no meaning"
            " of their own, so it has no contributions. `medbench predict` scores each image."
        )
    names, (head, score, features, owners, targets) = class_names(saved), scorer(saved)
    if len(features) > MAX_SAMPLED_FEATURES:
        raise MedbenchError(
            f"This model reads {len(features):,} columns, and contributions are sampled for at"
            f" most {MAX_SAMPLED_FEATURES:,}. Fit it after a selector such as `anova`, or fit"
            " `lasso`, `logistic` or `auto` with no reducer, since theirs are then exact."
        )
    if saved.training.is_blank and saved.columns.complete:
        raise MedbenchError(
            "This model was saved without a summary of its training images, so there is nothing"
            " to compare an image with. Run `medbench fit` again."
        )
    X, others = head.apply(X), head.apply(background(saved, background_size(len(features))))
    by_feature, baseline = shapley_values(score, X, others, owners)
    return Contributions(
        features=saved.columns.names[features].tolist(),
        classes=[names[code] for code in targets],
        is_exact=False,
        baseline=baseline,
        by_feature=by_feature,
        interactions=None,
        scores=score(X),
    )
