"""An existing score, or a single marker, evaluated as it is."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np

from medbench.core.arrays import Bools, Floats
from medbench.core.classifier import Classifier
from medbench.core.errors import DataError, FitError
from medbench.core.method import Needs
from medbench.core.options import Options, Unless
from medbench.core.samples import Samples
from medbench.core.state import fitted
from medbench.core.truth import Truth
from medbench.stats.balancing import nearest_to_perfect
from medbench.stats.risks import log_odds_of

# A risk of 0 or 1 has no log odds.
_LEAST_RISK = 1e-4


@dataclass(kw_only=True, eq=False)
class Score(Classifier, tag="score"):
    """An existing score or marker: one column as it is, of which a high value is positive.

    It is never fitted, and has one cell whatever the reducers. It may read a dropped column.
    """

    needs = Needs(weights=True)
    n_estimated = 0

    column: Annotated[str | None, "The column that holds the score."] = None
    risk: Annotated[
        bool | Literal["auto", "percent"],
        "The values are risks, from 0 to 1 or in `percent`; `auto` says so if all lie in [0, 1].",
    ] = "auto"
    lower: Annotated[bool, "A low value is positive."] = False
    cut: Annotated[
        float | Literal["auto", "median"],
        Unless("risk", True),
        Unless("risk", "percent"),
        "For a marker, the value from which a row is called positive. `auto` takes the best on"
        " the training rows or, where all rows are tested, their median.",
    ] = "auto"

    cut_: float = fitted()

    @property
    def gives_probabilities(self) -> bool:
        return self.risk in (True, "percent")

    def locate(self, names: Sequence[str]) -> Options:
        return {}

    def input_columns(self) -> tuple[str, ...]:
        if self.column is None:
            raise FitError("`score` needs a `column`.")
        return (self.column,)

    def scorable(self, data: Samples) -> Bools:
        return ~np.isnan(data.X[:, 0])

    def settle(self, data: Samples) -> Options:
        top = 100 if self.risk == "percent" else 1
        within = bool(0 <= data.X.min() <= data.X.max() <= top)
        if self.gives_probabilities and not within:
            hint = " If it is in percent, say `risk: percent`." * (top == 1)
            raise DataError(f"'{self.column}' is no risk: it has values outside 0 to {top}.{hint}")
        return {"risk": within} if self.risk == "auto" else {}

    def without_training(self) -> Options:
        return {"cut": "median"} if self.cut == "auto" else {}

    def reversal(self) -> str:
        return f"{'Remove' if self.lower else 'Add'} `lower: true`."

    def predictor(self, data: Samples) -> Floats:
        values = self._values(data.X)
        if not self.gives_probabilities:
            return values
        return log_odds_of(values.clip(_LEAST_RISK, 1 - _LEAST_RISK))

    def _values(self, X: Floats) -> Floats:
        values = X[:, 0] / 100 if self.risk == "percent" else X[:, 0]
        if not self.lower:
            return values
        return 1 - values if self.gives_probabilities else -values

    def _fit(self, data: Samples) -> None:
        self.cut_ = self.cut_for(self._values(data.X), data.truth())

    def cut_for(self, scores: Floats, truth: Truth) -> float:
        if self.cut == "auto":
            return -float(nearest_to_perfect(np.c_[0 * scores, scores], truth).offsets[1])
        if self.cut == "median":
            # Of a marker with few values, the median may be the least, which would call everyone.
            above = scores[scores > scores.min()].min(initial=np.inf)
            return float(max(np.median(scores), min(above, scores.max())))
        return -self.cut if self.lower else self.cut

    def _scores(self, X: Floats) -> Floats:
        values = self._values(X)
        if self.gives_probabilities:
            return np.column_stack([1 - values, values])
        # The positive column wins from the cut-off on.
        return np.column_stack([np.nextafter(2 * self.cut_ - values, -np.inf), values])

    def chosen(self) -> Options:
        if self.gives_probabilities or not isinstance(self.cut, str):
            return {}
        return {"cut": -self.cut_ if self.lower else self.cut_}
