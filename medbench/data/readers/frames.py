"""Formats whose columns carry their types: DataFrames, Parquet and ARFF."""

import io
from typing import Any

import numpy as np

from medbench.core.errors import DataError
from medbench.data.limits import check_cells
from medbench.data.readers.grid import SAMPLE_COLUMN, Request
from medbench.data.readers.text import decode_text
from medbench.data.table import Cells, Table, column_name, counted_table, objects


def frame_table(frame: Any, request: Request) -> Table:
    """An index that has a name, or holds text, becomes the column of ids."""
    import pandas as pd

    check_cells(frame.size)
    if frame.index.nlevels > 1:
        frame = frame.reset_index(allow_duplicates=True)
    if request.transpose:
        if frame.index.dtype.kind in "iu" and frame.dtypes.iloc[0].kind not in "iuf":
            frame = frame.set_index(frame.columns[0])
        frame = frame.T.rename_axis(request.file.id or SAMPLE_COLUMN)
    names, roles = [str(name) for name in frame.columns], {}
    if all(dtype == np.float64 for dtype in frame.dtypes):
        cells = list(frame.to_numpy().T)
    else:
        cells = [_cells(column) for _, column in frame.items()]
    declared = frozenset(
        column_name(name)
        for name, dtype in zip(names, frame.dtypes, strict=True)
        if isinstance(dtype, pd.CategoricalDtype)
    )
    index = frame.index
    if (index.name is not None or index.dtype.kind == "O") and str(index.name) not in names:
        roles["id"] = str(index.name or "row name")
        names, cells = [roles["id"], *names], [_cells(index.to_series()), *cells]
    return counted_table(names, cells, categories=declared, roles=roles)


def _cells(column: Any) -> Cells:
    if column.dtype.kind in "iu" and not column.hasnans:
        return np.asarray(column, dtype=np.int64)
    if column.dtype.kind in "iuf":
        return np.asarray(column.to_numpy(dtype=np.float64, na_value=np.nan))
    values = zip(column.tolist(), column.isna().tolist(), strict=True)
    return objects(["" if absent else str(value) for value, absent in values])


def read_parquet(content: bytes, request: Request) -> Table:
    try:
        from pyarrow.parquet import ParquetFile
    except ImportError:
        raise DataError("Parquet needs the `parquet` extra: pip install pyarrow") from None
    file = ParquetFile(io.BytesIO(content))
    check_cells(file.metadata.num_rows * file.metadata.num_columns)
    return frame_table(file.read().to_pandas(), request)


def read_arff(content: bytes, request: Request) -> Table:
    import arff

    text = decode_text(content, request.file.encoding)
    parsed = arff.loads("\n".join(text.splitlines()), return_type=arff.DENSE_GEN)
    names, rows = [name for name, _ in parsed["attributes"]], []
    for row in parsed["data"]:
        rows.append(["" if value is None else str(value) for value in row])
        check_cells(len(rows) * len(names))
    declared = frozenset(name for name, kind in parsed["attributes"] if isinstance(kind, list))
    return counted_table(names, list(np.array(rows, dtype=object).T), categories=declared)
