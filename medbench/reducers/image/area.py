"""The size of what a patch shows: the reference that any image model must beat."""

from dataclasses import dataclass
from math import prod

import numpy as np

from medbench.core.arrays import Floats
from medbench.core.samples import Columns
from medbench.reducers.image.image_reducer import ImageReducer


@dataclass(kw_only=True, eq=False)
class Area(ImageReducer, tag="area"):
    """Log area: of an image's non-black pixels, counted before any resizing.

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
