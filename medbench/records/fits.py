"""The results of one pipeline on one split."""

from dataclasses import dataclass, field
from math import nan
from typing import Annotated

from medbench.core.arrays import Floats, Ints, Texts
from medbench.core.options import Options
from medbench.core.state import Saved

TIMES = ("fit_seconds", "tune_seconds", "reduce_seconds", "predict_seconds")


@dataclass(frozen=True, kw_only=True, eq=False)
class FitResult(Saved, tag="fit"):
    y_pred: Annotated[Ints, "rows"]
    scores: Annotated[Floats, "rows × classes"]
    # Under a permutation of the labels: for each test row, the row whose outcome it had.
    donors: Annotated[Ints | None, "rows"] = None
    probabilities: bool = False
    # The model has no scores, so these only mark the predicted class.
    votes: bool = False
    train_accuracy: float = nan
    fit_seconds: float = nan
    tune_seconds: float = nan
    reduce_seconds: float = nan
    predict_seconds: float = nan
    n_features: float = nan
    model_size: float = nan
    # The score from which the positive class is called, where the decision is one number.
    cut_off: float = nan
    chosen: Options = field(default_factory=dict)
    selected: list[str] | None = None
    # The model itself made that selection, and not its reducer.
    model_selects: bool = False
    notes: list[str] = field(default_factory=list)
    # From the protocols `Converges` and `Staged`.
    curve: Floats | None = None
    staged: Annotated[Ints | None, "iterations × rows"] = None

    @property
    def train_seconds(self) -> float:
        """The whole time of training: reducing, tuning, calibration and the final fit."""
        return self.reduce_seconds + self.tune_seconds + self.fit_seconds


@dataclass(frozen=True, eq=False)
class Explanation(Saved, tag="explanation"):
    """Boxes, rules or a tree from a fit on all rows. Class codes are positions in `present`."""

    present: Ints
    parts: list[Saved]


@dataclass(frozen=True, kw_only=True, eq=False)
class ShuffledFit(Saved, tag="shuffled_fit"):
    """Test predictions in several versions: as the rows are, then with each feature shuffled."""

    test: Annotated[Ints, "rows"]
    features: Texts
    # How many features the fit used, shuffled or not.
    n_used: int
    y_pred: Annotated[Ints, "versions × shuffles × rows"]
    scores: Annotated[Floats, "versions × shuffles × rows × classes"]


@dataclass(frozen=True)
class Failure(Saved, tag="failure"):
    error: str


TaskResult = FitResult | Explanation | ShuffledFit | Failure
