"""A fitted pipeline: from the user's columns to scores and a class."""

from dataclasses import dataclass

import numpy as np

from medbench.core.arrays import Floats, Ints
from medbench.core.classifier import Classifier
from medbench.core.state import Saved
from medbench.reducers.chain import Chain
from medbench.stats.calibration import Calibrator


@dataclass(frozen=True, eq=False)
class Pipeline(Saved, tag="pipeline"):
    reducer: Chain
    preparation: Chain
    model: Classifier
    calibrator: Calibrator | None = None
    # The positive class, and the score from which it is called.
    cut: tuple[int, float] | None = None

    @property
    def gives_probabilities(self) -> bool:
        return self.calibrator is not None or self.model.gives_probabilities

    def prepare(self, X: Floats) -> Floats:
        return self.preparation.apply(self.reducer.apply(X))

    def predict(self, prepared: Floats) -> tuple[Ints, Floats]:
        """Class codes and scores."""
        return self.predict_from_scores(self.model.outputs(prepared))

    def predict_from_scores(self, scores: Floats) -> tuple[Ints, Floats]:
        if self.calibrator is not None:
            scores = self.calibrator(scores)
        if self.cut is None:
            return scores.argmax(axis=1), scores
        positive, cut = self.cut
        others = np.delete(np.arange(scores.shape[1]), positive)
        best_other = others[scores[:, others].argmax(axis=1)]
        return np.where(scores[:, positive] >= cut, positive, best_other), scores
