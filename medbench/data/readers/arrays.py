"""Files of named arrays: MATLAB and NumPy."""

import io
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from medbench.core.errors import DataError, listing, suggestion
from medbench.core.samples import numbered_columns
from medbench.data.limits import check_cells
from medbench.data.readers.grid import Request
from medbench.data.table import Cells, Table, counted_table, objects

Arrays = dict[str, NDArray[Any]]

_MEDMNIST_PARTS = ("train", "val", "test")


def read_mat(content: bytes, request: Request) -> Table:
    from scipy.io import loadmat, whosmat

    if content.startswith(b"MATLAB 7.3"):
        raise DataError("It is in MATLAB's HDF5 format. Save it again with the flag -v7.")
    check_cells(sum(prod(shape) for _, shape, _ in whosmat(io.BytesIO(content))))
    variables = loadmat(io.BytesIO(content), simplify_cells=True, spmatrix=False)
    arrays: Arrays = {}
    for name, value in variables.items():
        if isinstance(value, dict):
            arrays |= {field: np.asarray(part) for field, part in value.items()}
        elif not name.startswith("__"):
            arrays[name] = value.toarray() if hasattr(value, "toarray") else np.asarray(value)
    return arrays_table(arrays, request)


def read_npz(content: bytes, request: Request) -> Table:
    with np.load(io.BytesIO(content), allow_pickle=False) as archive:
        try:
            arrays = dict(archive)
        except ValueError as error:
            raise DataError(f"{error}. Save text as arrays of str: labels.astype(str).") from None
    check_cells(sum(array.size for array in arrays.values()))
    if parts := [part for part in _MEDMNIST_PARTS if f"{part}_images" in arrays]:
        sizes = [len(arrays[f"{part}_images"]) for part in parts]
        labels = np.concatenate([arrays[f"{part}_labels"] for part in parts])
        if labels.size != len(labels):
            raise DataError("It has several labels an image, and medbench predicts one.")
        arrays = {
            "images": np.concatenate([arrays[f"{part}_images"] for part in parts]),
            "label": labels,
            **({"split": np.repeat(parts, sizes)} if "test" in parts and len(parts) > 1 else {}),
        }
    return arrays_table(arrays, request)


def arrays_table(arrays: Arrays, request: Request) -> Table:
    """A matrix or a stack of images, with each vector of its length as one more column.

    Those vectors are never features, since one of them may be a copy of the label.
    """
    vectors = {name: x.ravel() for name, x in arrays.items() if 1 < x.size == max(x.shape or [0])}
    blocks = [name for name, x in arrays.items() if x.ndim > 1 and name not in vectors]
    if (wanted := request.file.variable) is not None:
        if wanted not in arrays:
            raise DataError(f"It has no variable '{wanted}'. {suggestion(wanted, arrays)}")
        blocks = [wanted]
    if len(blocks) > 1:
        raise DataError(f"Add `variable`: one of {listing(blocks)}.")
    if not blocks and len(vectors) == 1:
        # One new patient: a lone row is a matrix, not a column.
        arrays = {name: vector[None] for name, vector in vectors.items()}
        blocks = list(vectors)
    if not blocks:
        if len({len(vector) for vector in vectors.values()}) != 1:
            raise DataError("It holds neither a matrix nor vectors of one length.")
        return counted_table(list(vectors), [_cells(vector) for vector in vectors.values()])
    block = arrays[blocks[0]]
    vectors.pop(blocks[0], None)
    if block.ndim > 2:
        if block.ndim > 4 or (block.ndim == 4 and block.shape[3] > 4):
            raise DataError("Images must be shaped count × height × width, with up to 4 channels.")
        names, cells = ["image"], [objects(list(_as_pixels(block)))]
        roles: dict[str, str] = {
            role: role for role in ("label", "group", "split") if role in vectors
        }
        roles["image"] = "image"
    else:
        block = block.T if request.transpose else block.reshape(len(block), -1)
        names, cells, roles = _names(vectors, block), [_cells(column) for column in block.T], {}
    for name in request.hints:
        if (
            block.ndim == 2
            and name in vectors
            and len(block) != len(vectors[name]) == block.shape[1]
        ):
            raise DataError(
                f"'{name}' has a value for each column of {blocks[0]}. Add `transpose: true`."
            )
    extras = {name: _cells(x) for name, x in vectors.items() if len(x) == len(block)}
    return counted_table(
        [*names, *extras],
        [*cells, *extras.values()],
        extras=frozenset(extras),
        roles=roles,
        unnamed=names[0] == "x1",
    )


def _as_pixels(stack: NDArray[Any]) -> NDArray[Any]:
    """Wide integers that hold 8-bit values would otherwise be read as nearly black."""
    if (
        stack.dtype.kind in "iu"
        and stack.dtype.itemsize > 2
        and 0 <= stack.min() <= stack.max() < 256
    ):
        return stack.astype(np.uint8)
    return stack


def _names(vectors: Arrays, matrix: NDArray[Any]) -> list[str]:
    n_rows, width = matrix.shape
    texts = [x for x in vectors.values() if x.dtype.kind in "OUS" and len(x) == width != n_rows]
    names: list[str] = (
        _cells(texts[0]) if len(texts) == 1 else numbered_columns(width).names
    ).tolist()
    return names


def _cells(vector: NDArray[Any]) -> Cells:
    if vector.dtype.kind in "iuf":
        return vector
    plain = vector.astype(str) if vector.dtype.kind == "S" else vector
    return objects(["" if x is None or np.size(x) == 0 else str(x) for x in plain.tolist()])
