"""Each patient's score, as a baseline plus a contribution from each feature."""

import numpy as np

from medbench.core.arrays import Bools, Floats, row_blocks
from medbench.core.errors import MedbenchError
from medbench.engine.embedding import without_network
from medbench.explaining.about_model import About
from medbench.explaining.additive import Additive
from medbench.explaining.background import background
from medbench.explaining.shapley import background_size, shapley_values
from medbench.reducers.tracing import sources, split_chain
from medbench.report.sheet import Sheet, SheetRows
from medbench.storage.saved_model import SavedModel

# A patient costs eight predictions for each feature, and a prediction grows with the features.
MAX_SAMPLED_FEATURES = 2_000
_RESERVED = ("row", "id", "warning", "class", "baseline", "interactions", "log_odds", "score")


class Contributions:
    def __init__(self, saved: SavedModel, additive: Additive | None, X: Floats) -> None:
        model = additive or Scorer(saved)
        self.features: list[str] = saved.columns.names[model.features].tolist()
        self.classes = [model.about.classes[code] for code in model.targets]
        # Exact ones sum to the log odds. Otherwise they are sampled, and sum to the score itself.
        self.is_exact, self.interacts = additive is not None, bool(additive and additive.interacts)
        # Rows × classes × features, and last any interactions; for each class; and rows × classes.
        found = _sampled(model, X) if isinstance(model, Scorer) else _exact(model, X)
        self.parts, self.baseline, self.scores = found

    def withhold(self, rows: Bools) -> None:
        """Empties the figures of these rows."""
        self.parts[rows] = self.scores[rows] = np.nan

    def sheet(self, keys: SheetRows) -> Sheet:
        names, taken = [], {*_RESERVED, *self.features}
        for name in self.features:
            if name in _RESERVED:
                while name in taken:
                    name += " (feature)"
            names.append(name)
        names += ["interactions"] * self.interacts
        blocks = []
        for at, name in enumerate(self.classes):
            block = keys | {"class": name, "baseline": self.baseline[at]}
            block |= dict(zip(names, self.parts[:, at].T, strict=True))
            if self.is_exact:
                block["log_odds"] = self.baseline[at] + self.parts[:, at].sum(axis=1)
            blocks.append(block | {"score": self.scores[:, at]})
        return Sheet(blocks)


def _exact(additive: Additive, X: Floats) -> tuple[Floats, Floats, Floats]:
    centre, pipeline = additive.background_parts.mean(axis=0), additive.saved.pipeline
    parts = np.concatenate([additive.parts(X[rows]) for rows in row_blocks(len(X), X.shape[1])])
    scores = pipeline.decision(pipeline.model.outputs(pipeline.prepare(X)))[1]
    return parts - centre, additive.intercept + centre.sum(axis=1), scores[:, additive.targets]


class Scorer:
    """Any model, split so that the `head` of steps which keep the columns apart runs only once."""

    def __init__(self, saved: SavedModel) -> None:
        self.saved, self.about = saved, About(saved)
        self.head, self._tail = split_chain(saved.pipeline.steps)
        # The user's columns that it reads, and the place among them of each that `head` gives.
        origins = sources(self.head.steps, len(saved.columns))
        self.features, self.owners = np.unique(origins, return_inverse=True)
        self.targets = saved.pipeline.model.present_.tolist()
        if len(saved.classes) == len(self.targets) == 2:
            self.targets = [self.about.positive]

    def __call__(self, rows: Floats) -> Floats:
        """The target classes' scores, from the columns that `head` gives."""
        pipeline = self.saved.pipeline
        return pipeline.decision(pipeline.model.outputs(self._tail.apply(rows)))[1][:, self.targets]


def _sampled(scorer: Scorer, X: Floats) -> tuple[Floats, Floats, Floats]:
    saved, head, features = scorer.saved, scorer.head, scorer.features
    if without_network(saved.pipeline)[0] is not None:
        raise MedbenchError(
            "This model reads a network's description of each image, whose numbers have no meaning"
            " of their own, so it has no contributions. `medbench predict` scores each image."
        )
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
    return *shapley_values(scorer, X, others, scorer.owners), scorer(X)
