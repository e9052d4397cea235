"""The size of what a patch shows: a reference to beat, and hidden from every other method."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import prod

import numpy as np

from medbench.core.arrays import Floats
from medbench.core.reducer import Reducer
from medbench.core.samples import Columns, Samples
from medbench.reducers.image.image_reducer import ImageReducer


@dataclass(kw_only=True, eq=False)
class Area(ImageReducer, tag="area"):
    """Log area: the logarithm of the count of non-black pixels, before any resizing.

    An image that is all black counts as one pixel.
    """

    def _features(self) -> Columns:
        return Columns(np.array(["log_area"]), complete=True)

    def _transform(self, X: Floats) -> Floats:
        if X.shape[1] > prod(self.shape_):
            counts = X[:, -1]
        else:
            counts = self._images(X).any(axis=1).sum(axis=(1, 2), dtype=float)
        logs: Floats = np.log(np.maximum(counts, 1.0))
        return logs[:, None]


@dataclass(kw_only=True, eq=False)
class Pixels(Reducer, tag="pixels"):
    """An image dataset's columns, without the last one, which holds the area."""

    def _fit(self, data: Samples) -> Columns:
        return replace(data.columns, names=data.columns.names[:-1])

    def _transform(self, X: Floats) -> Floats:
        return X[:, :-1]


def without_area(steps: Sequence[Reducer], columns: Columns) -> list[Reducer]:
    """Hides the area, since a file's exported size often differs by class but not by disease."""
    if not columns.has_area or (steps and isinstance(steps[0], ImageReducer)):
        return list(steps)
    return [Pixels(), *steps]
