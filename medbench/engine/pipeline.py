"""A fitted pipeline: from the user's columns to scores and a class."""

from dataclasses import dataclass
from time import perf_counter
from typing import Annotated

import numpy as np

from medbench.core.arrays import Floats, Ints
from medbench.core.classifier import Classifier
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
    # The three parts of its `Decision`, in the model's class codes.
    calibrator: Calibrator | None = None
    cut: tuple[int, float] | None = None
    balance: Balance | None = None
    # The dataset's code for each of the model's classes, if they are numbered differently.
    class_codes: Annotated[Ints | None, "all classes"] = None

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
        """What the model is given, from the user's `columns`."""
        return self.steps[-1].columns_ if self.steps else columns

    def dataset_codes(self, codes: Ints) -> Ints:
        return codes if self.class_codes is None else self.class_codes[codes]

    def reported_rule(self) -> tuple[tuple[int, float] | None, Balance | None]:
        """Its cut and its balance, for scores as `predict` gives them."""
        cut, balance, codes = self.cut, self.balance, self.class_codes
        if codes is None:
            return cut, balance
        back = np.argsort(codes)
        return (
            None if cut is None else (int(codes[cut[0]]), cut[1]),
            None if balance is None else Balance(balance.weights[back], balance.offsets[back]),
        )

    def predict(self, prepared: Floats) -> tuple[Ints, Floats]:
        """Class codes and scores, in the dataset's order of classes."""
        y_pred, scores = self.decision(self.model.outputs(prepared))
        if self.class_codes is not None:
            scores = scores[:, np.argsort(self.class_codes)]
        return self.dataset_codes(y_pred), scores

    def test(self, prepared: Floats, y_true: Ints, columns: Columns) -> FitResult:
        """Its predictions, with all that it can say of itself without its training rows."""
        start = perf_counter()
        y_pred, scores = self.predict(prepared)
        seconds = perf_counter() - start
        steps, model = self.reducer.steps, self.model
        cut, balance = self.reported_rule()
        size = None if model.is_constant else model.size()
        return FitResult(
            y_true=y_true,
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
