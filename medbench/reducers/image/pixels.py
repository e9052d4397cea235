"""Keeps an image's original size from every method but `area`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from medbench.core.arrays import Floats
from medbench.core.reducer import Reducer
from medbench.core.samples import Columns, Samples
from medbench.reducers.image.image_reducer import ImageReducer


@dataclass(kw_only=True, eq=False)
class Pixels(Reducer, tag="pixels"):
    """An image dataset's columns, without the last one, which holds the area."""

    def _fit(self, data: Samples) -> Columns:
        return replace(data.columns, names=data.columns.names[:-1])

    def _transform(self, X: Floats) -> Floats:
        return X[:, :-1]


def without_area(steps: Sequence[Reducer], columns: Columns) -> list[Reducer]:
    """The size at which a file was exported often differs by class, and says nothing of disease."""
    if not columns.has_area or (steps and isinstance(steps[0], ImageReducer)):
        return list(steps)
    return [Pixels(), *steps]
