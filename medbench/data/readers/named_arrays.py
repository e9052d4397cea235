"""Files of named arrays: MATLAB and NumPy."""

import io
import struct
import zipfile
import zlib
from collections import Counter
from collections.abc import Mapping
from math import prod
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from medbench.core.errors import DataError
from medbench.core.samples import numbered_columns
from medbench.data.cells.text_values import as_text
from medbench.data.limits import Limits
from medbench.data.readers.request import Request, samples_are_columns
from medbench.data.readers.times import duration_note
from medbench.data.table import Cells, Table, counted_table, objects

Arrays = dict[str, NDArray[Any]]

_MEDMNIST_PARTS = ("train", "val", "test")
_MAT_COMPRESSED = 15


def read_mat(stream: IO[bytes], request: Request) -> Table:
    from scipy.io import loadmat, whosmat

    content = stream.read()
    if content.startswith(b"MATLAB 7.3"):
        raise DataError("It is in MATLAB's HDF5 format. Save it again with the flag -v7.")
    _check_mat_size(content, request.limits)
    request.limits.check_cells(sum(prod(shape) for _, shape, _ in whosmat(io.BytesIO(content))))
    variables = loadmat(io.BytesIO(content), simplify_cells=True, spmatrix=False)
    fields = _fields({name: x for name, x in variables.items() if not name.startswith("__")})
    arrays = {name: _dense(value, request) for name, value in by_distinct_name(fields).items()}
    return arrays_table(arrays, request)


def _fields(value: Any, path: tuple[str, ...] = ()) -> list[tuple[tuple[str, ...], Any]]:
    if not isinstance(value, dict):
        return [(path, value)]
    return [field for name, part in value.items() for field in _fields(part, (*path, name))]


def by_distinct_name(parts: list[tuple[tuple[str, ...], Any]]) -> dict[str, Any]:
    """Nested values by their innermost name or, where that recurs, by one such as train.X."""
    counts = Counter(path[-1] for path, _ in parts)
    named: dict[str, Any] = {}
    for number, (path, value) in enumerate(parts, start=1):
        name = path[-1] if counts[path[-1]] == 1 else ".".join(path)
        named[f"{name}.{number}" if name in named else name] = value
    return named


def _dense(value: Any, request: Request) -> NDArray[Any]:
    if hasattr(value, "toarray"):
        request.limits.check_cells(prod(value.shape))
        value = value.toarray()
    return np.asarray(value)


def _check_mat_size(content: bytes, limits: Limits) -> None:
    """Checks the unpacked size, which SciPy does not limit, and a struct or cell does not state."""
    order = {b"IM": "<", b"MI": ">"}.get(content[126:128])
    position, total = 128, 0
    while order and position + 8 <= len(content):
        kind, size = struct.unpack_from(f"{order}II", content, position)
        if kind == _MAT_COMPRESSED:
            start = zlib.decompressobj().decompress(content[position + 8 : position + 1024], 8)
            total += struct.unpack(f"{order}II", start)[1]
            limits.check_bytes(total)
        position += 8 + size


def read_npz(stream: IO[bytes], request: Request) -> Table:
    request.limits.check_archive(zipfile.ZipFile(stream))
    stream.seek(0)
    with np.load(stream, allow_pickle=False) as archive:
        try:
            arrays = dict(archive)
        except ValueError as error:
            raise DataError(f"{error}. Save text as arrays of str: labels.astype(str).") from None
    request.limits.check_cells(sum(array.size for array in arrays.values()))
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


def arrays_table(
    arrays: Arrays, request: Request, dimnames: Mapping[str, list[list[str]]] | None = None
) -> Table:
    """A matrix or a stack of images, with each vector of its length as one more column.

    Those vectors are never features, since one of them may be a copy of the label.
    `dimnames` has the names of a matrix's rows and columns.
    """
    notes = tuple(duration_note(name, "days") for name, x in arrays.items() if x.dtype.kind == "m")
    vectors = {name: x.ravel() for name, x in arrays.items() if 1 < x.size == max(x.shape or [0])}
    blocks = [name for name, x in arrays.items() if x.ndim > 1 and name not in vectors]
    request.check_variable(arrays, blocks)
    if request.file.variable is not None:
        blocks = [request.file.variable]
    if not blocks and len(vectors) == 1:
        # One new patient: a lone row is a matrix, not a column.
        arrays = {name: vector[None] for name, vector in vectors.items()}
        blocks = list(vectors)
    if not blocks:
        if len({len(vector) for vector in vectors.values()}) != 1:
            raise DataError("It holds neither a matrix nor vectors of one length.")
        return counted_table(list(vectors), [_cells(x) for x in vectors.values()], findings=notes)
    block = arrays[blocks[0]]
    vectors.pop(blocks[0], None)
    if block.ndim > 2:
        if block.ndim > 4 or (block.ndim == 4 and block.shape[3] > 4):
            raise DataError("Images must be shaped count × height × width, with up to 4 channels.")
        names, cells = ["image"], [objects(list(_as_pixels(block)))]
        roles = {x: x for x in ("label", "group", "split") if x in vectors} | {"image": "image"}
    else:
        row_names, column_names = (dimnames or {}).get(blocks[0], ([], []))
        if request.transpose:
            row_names, column_names = column_names, row_names
        block = block.T if request.transpose else block.reshape(len(block), -1)
        names = column_names or _names(vectors, block)
        cells, roles = [_cells(column) for column in block.T], {}
        if row_names:
            vectors, roles = {**vectors, "row name": objects(row_names)}, {"id": "row name"}
    for name in request.hints if block.ndim == 2 else ():
        if name in vectors and len(block) != len(vectors[name]) == block.shape[1]:
            cause = f"'{name}' has a value for each column of {blocks[0]}."
            raise samples_are_columns(request.origin, cause)
    extras = {name: _cells(x) for name, x in vectors.items() if len(x) == len(block)}
    return counted_table(
        [*names, *extras],
        [*cells, *extras.values()],
        extras=frozenset(extras),
        roles=roles,
        unnamed=names[0] == "x1",
        findings=notes,
    )


def _as_pixels(stack: NDArray[Any]) -> NDArray[Any]:
    """The stack as bytes if its values fit, since wide integers would read as nearly black."""
    is_wide = stack.dtype.kind in "iu" and stack.dtype.itemsize > 2
    return stack.astype(np.uint8) if is_wide and 0 <= stack.min() <= stack.max() < 256 else stack


def _names(vectors: Arrays, matrix: NDArray[Any]) -> list[str]:
    n_rows, width = matrix.shape
    texts = [x for x in vectors.values() if x.dtype.kind in "OUS" and len(x) == width != n_rows]
    return as_text(_cells(texts[0]) if len(texts) == 1 else numbered_columns(width).names)


def _cells(vector: NDArray[Any]) -> Cells:
    if vector.dtype.kind in "iuf":
        return vector
    if vector.dtype.kind == "m":
        days: Cells = vector / np.timedelta64(1, "D")
        return days
    if vector.dtype.kind == "M":
        return np.where(np.isnat(vector), "", vector.astype("M8[s]").astype(str)).astype(object)
    plain = vector.astype(str) if vector.dtype.kind == "S" else vector
    return objects(["" if x is None or np.size(x) == 0 else str(x) for x in plain.tolist()])
