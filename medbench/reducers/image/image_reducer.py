"""The base of the image reducers, which finds the images in a matrix of rows."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from math import isqrt, prod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from medbench.core.arrays import Floats
from medbench.core.errors import FitError
from medbench.core.method import Needs
from medbench.core.reducer import Reducer
from medbench.core.samples import Columns, Samples, numbered_columns
from medbench.core.state import fitted

# A table of 4, 9 or 49 columns is far more likely to be measurements than a square image.
_MIN_SIDE = 8


@dataclass(kw_only=True, eq=False)
class ImageReducer(Reducer):
    """A reducer of an image dataset or, from Python, a stack of images or flat square ones."""

    rowwise = True
    # Categories arrive uncoded only so that they can be refused.
    needs = Needs(categories=True, unlabelled=True)

    shape_: tuple[int, ...] = fitted()

    @abstractmethod
    def _features(self) -> Columns:
        """The columns that `_transform` will give."""

    def _samples(
        self, X: ArrayLike, y: ArrayLike | None, groups: ArrayLike | None, columns: Columns | None
    ) -> tuple[Samples, NDArray[Any]]:
        if columns is None and (shape := _stack_shape(X)):
            columns = replace(numbered_columns(prod(shape), "pixel"), image_shape=shape)
        return super()._samples(X, y, groups, columns)

    def transform(self, X: ArrayLike) -> Any:
        self._check_fitted()
        if (shape := _stack_shape(X)) and shape != self.shape_:
            raise FitError(f"These images have the shape {shape}, but the fit had {self.shape_}.")
        return super().transform(X)

    def __sklearn_tags__(self) -> Any:
        # As scikit-learn's PatchExtractor: a table of a few columns is no image.
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags

    def _fit(self, data: Samples) -> Columns:
        self.shape_ = data.columns.image_shape or self._square_shape(data.columns)
        return self._features()

    def _square_shape(self, columns: Columns) -> tuple[int, int]:
        side = isqrt(len(columns))
        if columns.levels or side < _MIN_SIDE or side * side != len(columns):
            raise FitError(
                f"`{type(self).__name__.lower()}` needs images, and these {len(columns):,} columns"
                f" are not the pixels of a square one of at least {_MIN_SIDE}×{_MIN_SIDE}."
                " Make it the first step on a dataset of images (a folder, an .npz stack, or a"
                " table with an `image` column)."
            )
        return side, side

    def _images(self, X: Floats) -> Floats:
        """Reshapes rows to images × channels × height × width."""
        height, width = self.shape_[:2]
        return np.moveaxis(X[:, : prod(self.shape_)].reshape(len(X), height, width, -1), 3, 1)


def _stack_shape(X: ArrayLike) -> tuple[int, ...] | None:
    shape = np.shape(X)
    if shape[3:] not in ((), (3,)):
        raise FitError(
            f"X has the shape {shape}. Give images × height × width if grey, and × 3 if colour."
        )
    return shape[1:] if len(shape) > 2 else None
