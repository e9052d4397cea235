"""Checks what callers of the Python API pass to `fit`, `predict` and `transform`."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from medbench.core.arrays import Floats, Ints
from medbench.core.errors import FitError
from medbench.core.samples import UNLABELLED, Columns, numbered_columns


def as_matrix(X: ArrayLike, *, missing: bool, width: int | None = None) -> Floats:
    """Rows of numbers. A stack of images becomes one row an image."""
    matrix = np.ascontiguousarray(X, dtype=np.float64)
    if matrix.ndim < 2 or 0 in matrix.shape:
        raise FitError(f"X must have rows and columns, but its shape is {matrix.shape}.")
    matrix = matrix.reshape(len(matrix), -1)
    if width is not None and matrix.shape[1] != width:
        raise FitError(f"X has {matrix.shape[1]} columns, but the fit had {width}.")
    if not np.isfinite(matrix).all():
        if np.isinf(matrix).any():
            raise FitError("X holds an infinity.")
        if not missing:
            raise FitError("X has missing values, which this method cannot take. Impute them.")
    return matrix


def columns_of(X: Any, width: int) -> Columns:
    if hasattr(X, "columns"):
        return Columns(np.array([str(name) for name in X.columns]))
    return numbered_columns(width)


def one_for_each_row(values: ArrayLike, n_rows: int, name: str) -> NDArray[Any]:
    array = np.asarray(values)
    if array.shape != (n_rows,):
        raise FitError(f"{name} must hold one value for each of the {n_rows} rows.")
    return array


def class_codes(labels: NDArray[Any], *, unlabelled: bool) -> tuple[NDArray[Any], Ints]:
    """The classes, and each row's code. None and NaN mark a row without a label.

    So does −1 for a semi-supervised method, unless it is one of just two values.
    """
    known = np.ones(len(labels), dtype=bool)
    if labels.dtype.kind in "fO":
        known = np.array([label is not None and label == label for label in labels])
    if unlabelled and labels.dtype.kind in "if" and len(np.unique(labels[known])) > 2:
        known &= labels != UNLABELLED
    kept = labels[known]
    classes, inverse = np.unique(
        np.array(kept.tolist()) if kept.dtype.hasobject else kept, return_inverse=True
    )
    codes = np.full(len(labels), UNLABELLED)
    codes[known] = inverse
    return classes, codes
