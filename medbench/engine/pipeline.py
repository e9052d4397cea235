"""A fitted pipeline: from the user's columns to scores and a class."""

from dataclasses import dataclass
from time import perf_counter

import numpy as np

from medbench.core.arrays import Floats, Ints
from medbench.core.classifier import Classifier
from medbench.core.outcome import Numbering
from medbench.core.protocols import Selects
from medbench.core.reducer import Reducer
from medbench.core.samples import Columns
from medbench.core.state import Saved
from medbench.records.fits import FitResult
from medbench.reducers.chain import Chain
from medbench.reducers.tracing import sources, traceable
from medbench.stats.aggregation import Merge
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
    # Under `aggregate`, what follows for a patient from their rows' predictions.
    merge: Merge | None = None
    # The model could not take the rows' weights, so its own scores are no risks.
    ranks_only: bool = False

    @property
    def gives_probabilities(self) -> bool:
        return self.calibrator is not None or (
            self.model.gives_probabilities and not self.ranks_only
        )

    @property
    def reports_risks(self) -> bool:
        """Whether the last scores are probabilities: a patient's, under `aggregate`."""
        rows_do = self.gives_probabilities
        return rows_do if self.merge is None else self.merge.gives_risks(rows_do=rows_do)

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
    def takes_any_scale(self) -> bool:
        """Whether each row is ranked or normalised before anything depends on its scale."""
        return len(traceable(self.steps, whole_row=True)) > len(traceable(self.steps))

    def needed(self, columns: Columns) -> Ints:
        """The positions of those of the user's columns that it reads."""
        if columns.image_shape is not None:
            return np.arange(len(columns))
        # Only selectors that come before any step that mixes the columns can spare one.
        apart = traceable(self.steps)
        needed = sources(apart, len(columns))
        if apart and len(apart) == len(self.steps) and isinstance(self.model, Selects):
            used = np.isin(apart[-1].columns_.names, self.model.selection())
            needed = needed[used] if used.any() else needed
        return np.unique(needed)

    def cut_off(self, positive: int | None) -> float:
        """The reported score from which the dataset's positive class is called; else NaN."""
        decision, codes = self.merge or self.decision, self.numbering.dataset_codes.tolist()
        if positive not in codes:
            return np.nan
        if len(codes) == 2 and self.reports_risks:
            return risk_cut_off(decision, codes.index(positive))
        return decision.cut[1] if decision.cut and codes[decision.cut[0]] == positive else np.nan

    def predict(self, prepared: Floats, patients: Ints | None = None) -> tuple[Ints, Floats]:
        """Class codes and scores, in the dataset's order. With `patients`, each row's patient's."""
        y_pred, scores = self.decision(self.model.outputs(prepared))
        if self.merge is not None and patients is not None:
            y_pred, scores = self.merge(y_pred, scores, patients)
        return self.numbering.to_dataset(y_pred), self.numbering.by_dataset_class(scores)

    def test(self, prepared: Floats, columns: Columns, patients: Ints | None, n: int) -> FitResult:
        """Predicts the first `n` rows, and records all that it can say without training rows."""
        start = perf_counter()
        y_pred, scores = self.predict(prepared, patients)
        seconds = perf_counter() - start
        steps, model = self.reducer.steps, self.model
        size = None if model.is_constant else model.size()
        return FitResult(
            y_pred=y_pred[:n],
            scores=scores[:n],
            probabilities=self.reports_risks,
            votes=not model.gives_scores and (self.merge is None or self.merge.rule == "max"),
            predict_seconds=seconds,
            n_features=len(steps[-1].columns_ if steps else columns),
            model_size=np.nan if size is None else size,
        )


def risk_cut_off(decision: Decision | Merge, code: int) -> float:
    """The risk from which this one of two classes is called, in the model's class codes."""
    if decision.cut is not None:
        return decision.cut[1] if decision.cut[0] == code else 1 - decision.cut[1]
    if (balance := decision.balance) is None:
        return 0.5
    lead = balance.weights[1 - code] + balance.offsets[1 - code] - balance.offsets[code]
    return float(lead / balance.weights.sum())
