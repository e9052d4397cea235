"""A fitted pipeline: from the user's columns to scores and a class."""

from dataclasses import dataclass
from time import perf_counter

import numpy as np

from medbench.core.arrays import Floats, Ints
from medbench.core.classifier import Classifier
from medbench.core.outcome import Numbering
from medbench.core.reducer import Reducer
from medbench.core.samples import Columns
from medbench.core.state import Saved
from medbench.records.fits import FitResult
from medbench.reducers.chain import Chain
from medbench.stats.balancing import Balance, Decision
from medbench.stats.calibration import Calibrator


@dataclass(frozen=True, eq=False)
class Pipeline(Saved, tag="pipeline"):
    reducer: Chain
    preparation: Chain
    model: Classifier
    numbering: Numbering
    # The three parts of its `Decision`, in the model's class codes.
    calibrator: Calibrator | None = None
    cut: tuple[int, float] | None = None
    balance: Balance | None = None

    @property
    def gives_probabilities(self) -> bool:
        return self.calibrator is not None or self.model.gives_probabilities

    @property
    def decision(self) -> Decision:
        return Decision(self.calibrator, self.cut, self.balance)

    @property
    def steps(self) -> tuple[Reducer, ...]:
        return (*self.reducer.steps, *self.preparation.steps)

    def prepare(self, X: Floats) -> Floats:
        return self.preparation.apply(self.reducer.apply(X))

    def model_columns(self, columns: Columns) -> Columns:
        """The columns that the model is given, from the user's `columns`."""
        return self.steps[-1].columns_ if self.steps else columns

    @property
    def reported_decision(self) -> Decision:
        """The rule that gives the class from scores as `predict` reports them."""
        return self.decision.on_reported_scores(self.numbering)

    def predict(self, prepared: Floats) -> tuple[Ints, Floats]:
        """Class codes and scores, in the dataset's order of classes."""
        y_pred, scores = self.decision(self.model.outputs(prepared))
        return self.numbering.to_dataset(y_pred), self.numbering.by_dataset_class(scores)

    def test(self, prepared: Floats, columns: Columns) -> FitResult:
        """Predicts, and records all that the pipeline can say without its training rows."""
        start = perf_counter()
        y_pred, scores = self.predict(prepared)
        seconds = perf_counter() - start
        steps, model = self.reducer.steps, self.model
        _, cut, balance = self.reported_decision
        size = None if model.is_constant else model.size()
        return FitResult(
            y_pred=y_pred,
            scores=scores,
            probabilities=self.gives_probabilities,
            votes=not model.gives_scores,
            cut=cut,
            balance=balance,
            predict_seconds=seconds,
            n_features=len(steps[-1].columns_ if steps else columns),
            model_size=np.nan if size is None else size,
        )
