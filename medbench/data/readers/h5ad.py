"""AnnData's .h5ad files: a matrix, dense or sparse, whose `obs` columns can take the roles."""

from math import prod
from typing import IO, Any

import numpy as np

from medbench.core.errors import DataError, suggestion
from medbench.data.readers.grid import SAMPLE_COLUMN
from medbench.data.readers.request import Request, optional_library
from medbench.data.table import Cells, Table, counted_table, objects


def read_h5ad(stream: IO[bytes], request: Request) -> Table:
    h5py = optional_library("h5py", "An .h5ad file", "h5ad")
    with h5py.File(stream, "r") as file:
        if not isinstance(file.get("obs"), h5py.Group):
            raise DataError(
                "It is not AnnData 0.7 or later. Open it in anndata, and write it again."
            )
        layers = {x: f"layers/{x}" for x in file.get("layers", ())}
        paths = {".raw": "raw/X", "raw": "raw/X", **layers, "X": "X"}
        paths = {name: path for name, path in paths.items() if path in file}
        if (wanted := request.file.variable or "X") not in paths:
            raise DataError(
                f"It has no matrix '{wanted}' (`variable`). {suggestion(wanted, paths)}"
            )
        X = _matrix(file[paths[wanted]], request)
        obs, var = file["obs"], file["raw/var" if paths[wanted] == "raw/X" else "var"]
        ids, genes = (_column(x[x.attrs["_index"]], request) for x in (obs, var))
        extras = {str(x): _column(obs[x], request) for x in obs.attrs["column-order"]}
    if X.shape != (len(ids), len(genes)) or any(len(x) != len(ids) for x in extras.values()):
        raise DataError("Its matrix does not match its `obs` and `var`.")
    name = request.file.id or SAMPLE_COLUMN
    return counted_table([name, *genes], [ids, *X.T], roles={"id": name}).with_extras(extras)


def _values(node: Any, request: Request) -> Cells:
    request.limits.check_cells(node.size * max(1, node.dtype.itemsize // 8))
    values: Cells = node.asstr()[()] if node.dtype.kind in "OS" else node[()]
    return values


def _matrix(node: Any, request: Request) -> Cells:
    if hasattr(node, "dtype"):
        X = _values(node, request)
    else:
        from scipy.sparse import csc_array, csr_array

        shape = tuple(map(int, node.attrs["shape"]))
        request.limits.check_cells(prod(shape))
        kind = csr_array if node.attrs["encoding-type"] == "csr_matrix" else csc_array
        sparse = kind(
            tuple(_values(node[x], request) for x in ("data", "indices", "indptr")), shape
        )
        sparse.check_format()
        X = sparse.toarray(order="F")
    return X.astype(np.uint8) if X.dtype.kind == "b" else X


def _column(node: Any, request: Request) -> Cells:
    if not hasattr(node, "dtype"):
        if "codes" in node:
            return _levels(node["categories"], request)[_values(node["codes"], request)]
        cells = _column(node["values"], request)
        absent: Any = "" if cells.dtype.hasobject else np.nan
        return np.where(_values(node["mask"], request), absent, cells)
    values = _values(node, request)
    if "categories" in node.attrs:  # AnnData 0.7.
        return _levels(node.file[node.attrs["categories"]], request)[values]
    return values.astype(str).astype(object) if values.dtype.kind == "b" else values


def _levels(node: Any, request: Request) -> Cells:
    """The levels, and last an empty one, which the code −1 of a missing value picks."""
    return objects([*map(str, _column(node, request).tolist()), ""])
