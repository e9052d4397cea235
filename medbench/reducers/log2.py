"""The usual transform for raw expression intensities."""

from dataclasses import dataclass, replace
from typing import Annotated, Literal

import numpy as np

from medbench.core.arrays import Bools, Floats
from medbench.core.method import Needs
from medbench.core.options import Positive
from medbench.core.reducer import Reducer
from medbench.core.samples import Columns, Samples
from medbench.core.state import fitted


@dataclass(kw_only=True, eq=False)
class Log2(Reducer, tag="log2"):
    """Log transform: replaces each number x by log₂ max(x, floor).

    With `floor: auto`, a column's floor is half its smallest positive training value, rounded down
    to a power of 2. It is 1 for intensities less a background: a column with negative values and
    a mean over 10.
    """

    needs = Needs(missing=True, categories=True, unlabelled=True)

    floor: Annotated[Positive | Literal["auto"], "Smaller values are raised to this first."] = (
        "auto"
    )

    categorical_: Annotated[Bools, "features"] = fitted()
    floors_: Annotated[Floats | None, "features"] = fitted(default=None)

    @property
    def rowwise(self) -> bool:
        return self.floor != "auto"

    def _fit(self, data: Samples) -> Columns:
        self.categorical_, X = data.columns.categorical, data.X
        if self.floor == "auto":
            smallest = X.min(axis=0, where=X > 0, initial=np.inf)
            intensities = (X < 0).any(axis=0) & (np.nansum(X, axis=0) > 10 * len(X))
            # Rounded, so that no patient's value can be read from a saved model.
            floors = 2 ** np.floor(np.log2(smallest / 2))
            self.floors_ = np.where(intensities | np.isinf(smallest), 1, floors)
        return replace(data.columns, image_shape=None)

    def _transform(self, X: Floats) -> Floats:
        floor = self.floors_ if self.floor == "auto" else self.floor
        assert floor is not None
        return np.where(self.categorical_, X, np.log2(np.maximum(X, floor)))
