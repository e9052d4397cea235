"""The usual transform for raw expression intensities."""

from dataclasses import dataclass, replace
from typing import Annotated, ClassVar

import numpy as np

from medbench.core.arrays import Bools, Floats
from medbench.core.method import Needs
from medbench.core.options import Positive
from medbench.core.reducer import Reducer
from medbench.core.samples import Columns, Samples
from medbench.core.state import fitted


@dataclass(kw_only=True, eq=False)
class Log2(Reducer, tag="log2"):
    """Log transform: replaces each number x by log₂ max(x, floor)."""

    floor: Annotated[Positive, "Smaller values are raised to this first."] = 1.0

    rowwise: ClassVar[bool] = True

    categorical_: Annotated[Bools, "features"] = fitted()

    @property
    def needs(self) -> Needs:
        return Needs(missing=True, categories=True, unlabelled=True)

    def _fit(self, data: Samples) -> Columns:
        self.categorical_ = data.columns.categorical
        return replace(data.columns, image_shape=None)

    def _transform(self, X: Floats) -> Floats:
        return np.where(self.categorical_, X, np.log2(np.maximum(X, self.floor)))
