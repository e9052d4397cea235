"""The base of the regressions that have one weight for each class and column."""

from dataclasses import dataclass
from typing import Annotated

from medbench.core.arrays import Floats, posterior
from medbench.core.classifier import ProbabilisticClassifier
from medbench.core.hazards import risks_from
from medbench.core.state import fitted

# The prior variance of the weights of `always`, for each SD. It shrinks one by a thousandth of its
# own variance, and yet keeps it finite when a level separates the classes or repeats another.
VAGUE = 1_000.0


@dataclass(kw_only=True, eq=False)
class LinearClassifier(ProbabilisticClassifier):
    """A model whose sums are log odds or, for the second class, a log cumulative hazard."""

    weights_: Annotated[Floats, "classes × features"] = fitted()
    offsets_: Annotated[Floats, "classes"] = fitted()

    @property
    def intercept_(self) -> Floats:
        """The constant that goes with each row of `coef_`."""
        return self.offsets_[1:] - self.offsets_[0] if len(self.offsets_) == 2 else self.offsets_

    def _sums(self, X: Floats) -> Floats:
        return X @ self.weights_.T + self.offsets_

    def _scores(self, X: Floats) -> Floats:
        sums = self._sums(X)
        return risks_from(sums[:, 1] - sums[:, 0]) if self.models_hazard else posterior(sums)

    def _log_scores(self, X: Floats) -> Floats:
        return super()._log_scores(X) if self.models_hazard else self._sums(X)
