"""Checks what callers of the Python API pass to `fit`, `predict` and `transform`.

scikit-learn's own checks look for some of these messages word for word.
"""

import sys
import warnings
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from medbench.core.arrays import Floats, Ints
from medbench.core.errors import FitError
from medbench.core.samples import UNLABELLED

Names = NDArray[np.object_]


class NotFittedError(FitError):
    """The error for a method that is used before `fit`."""


class DataConversionWarning(UserWarning):
    """The warning that input was taken in another shape than it came in."""


def shared_with_sklearn(ours: Any) -> Any:
    """Makes a class also scikit-learn's of that name, if the caller could be catching that."""
    exceptions = sys.modules.get("sklearn.exceptions")
    return ours if exceptions is None else _both(ours, getattr(exceptions, ours.__name__))


@cache
def _both(ours: type, theirs: type) -> type:
    # A class that is made here cannot be pickled by name, as a worker's error must be.
    return type(ours.__name__, (ours, theirs), {"__reduce__": lambda self: (theirs, self.args)})


def as_matrix(X: ArrayLike, *, missing: bool) -> Floats:
    """Converts X to a matrix of numbers. A stack of images becomes one row an image."""
    if hasattr(X, "toarray"):
        raise FitError("X is sparse, and these methods take dense rows. Pass X.toarray().")
    array = _as_array(X)
    if array.dtype.kind == "c":
        raise FitError("Complex data not supported.")
    if array.ndim < 2:
        raise FitError(
            f"X must have rows and columns, but its shape is {array.shape}. Reshape your data:"
            " X.reshape(-1, 1) is one feature, and X.reshape(1, -1) one row."
        )
    if 0 in array.shape:
        kind = "feature(s)" if len(array) else "row(s)"
        raise FitError(f"X has 0 {kind} (shape={array.shape}) while a minimum of 1 is required.")
    try:
        matrix = np.ascontiguousarray(array, dtype=np.float64).reshape(len(array), -1)
    except ValueError as error:
        raise FitError(f"X must hold numbers ({error}). Code its categories first.") from None
    if not np.isfinite(matrix).all():
        if np.isinf(matrix).any():
            raise FitError("X holds an infinity.")
        if not missing:
            raise FitError(
                "X has missing values (NaN), which this method cannot take. Impute them."
            )
    return matrix


def _as_array(values: Any) -> NDArray[Any]:
    """Converts to an array, with NaN for pandas' own missing value, which NumPy cannot use."""
    array = np.asarray(values)
    if array.dtype.hasobject and hasattr(values, "isna"):
        return np.where(np.asarray(values.isna()), np.nan, array)
    return array


def feature_names(X: Any) -> Names | None:
    """A data frame's column names, unless they are only numbers."""
    names = list(getattr(X, "columns", ()))
    if not any(isinstance(name, str) for name in names):
        return None
    return np.array([str(name) for name in names], dtype=object)


def check_feature_names(given: Names | None, seen: Names | None) -> None:
    if seen is None:
        return
    if given is None:
        note = "X does not have valid feature names, so its columns are taken in the fit's order."
        warnings.warn(note, stacklevel=4)
    elif not np.array_equal(given, seen):
        lines = []
        for heading, names in (
            ("Feature names unseen at fit time:", set(given) - set(seen)),
            ("Feature names seen at fit time, yet now missing:", set(seen) - set(given)),
        ):
            if names:
                lines += [heading, *(f"- {name}" for name in sorted(names)[:5])]
        detail = "\n".join(lines) or "Feature names must be in the same order as they were in fit."
        raise FitError(
            f"The feature names should match those that were passed during fit.\n{detail}\n"
            "Pass the columns that `feature_names_in_` lists."
        )


def one_for_each_row(values: ArrayLike, n_rows: int, name: str) -> NDArray[Any]:
    array = _as_array(values)
    if name == "y" and array.shape == (n_rows, 1):
        message = "A column-vector y was passed when a 1d array was expected."
        warnings.warn(message, shared_with_sklearn(DataConversionWarning), stacklevel=4)
        return array[:, 0]
    if array.shape != (n_rows,):
        raise FitError(f"{name} must hold one value for each of the {n_rows} rows.")
    return array


def row_weights(weights: ArrayLike, n_rows: int) -> Floats:
    array = one_for_each_row(weights, n_rows, "sample_weight").astype(float)
    if not (np.isfinite(array) & (array >= 0)).all() or not array.any():
        raise FitError("Each sample_weight must be zero or a positive number, and not all zero.")
    return array


def class_codes(labels: NDArray[Any], *, unlabelled: bool) -> tuple[NDArray[Any], Ints]:
    """The classes, and each row's code. None and NaN mark a row without a label.

    So does −1 for a semi-supervised method, unless it is one of just two values.
    """
    known = np.ones(len(labels), dtype=bool)
    if labels.dtype.kind in "fO":
        known = np.array([label is not None and label == label for label in labels])
    if not known.any():
        raise FitError("No training row has a label.")
    if unlabelled and labels.dtype.kind in "if" and len(np.unique(labels[known])) > 2:
        known &= labels != UNLABELLED
    kept = labels[known]
    classes, inverse = np.unique(
        np.array(kept.tolist()) if kept.dtype.hasobject else kept, return_inverse=True
    )
    if classes.dtype.kind == "f" and (np.isinf(classes) | (classes != classes.round())).any():
        raise FitError("y is continuous, but a class is a whole number or text.")
    codes = np.full(len(labels), UNLABELLED)
    codes[known] = inverse
    return classes, codes
