"""Formats whose columns carry their types: DataFrames and Parquet."""

from datetime import date, time, timedelta
from typing import IO, Any

import numpy as np

from medbench.data.readers.grid import SAMPLE_COLUMN
from medbench.data.readers.request import Request
from medbench.data.readers.times import DAY, duration_note, iso_text
from medbench.data.table import Cells, Table, column_name, counted_table, objects


def frame_table(frame: Any, request: Request) -> Table:
    """A DataFrame as a table. An index that has a name, or holds text, is the column of ids."""
    import pandas as pd

    request.limits.check_cells(frame.size)
    if frame.index.nlevels > 1:
        frame = frame.reset_index(allow_duplicates=True)
    if request.transpose:
        if frame.index.dtype.kind in "iu" and frame.dtypes.iloc[0].kind not in "iuf":
            frame = frame.set_index(frame.columns[0])
        frame = frame.T.rename_axis(request.file.id or SAMPLE_COLUMN)
    names, roles, notes = [str(name) for name in frame.columns], {}, []
    if all(dtype == np.float64 for dtype in frame.dtypes):
        cells = list(frame.to_numpy().T)
    else:
        cells = []
        for name, column in frame.items():
            if _is_duration(column):
                column = pd.to_timedelta(column.astype(object)) / DAY
                notes.append(duration_note(str(name), "days"))
            cells.append(_cells(column))
    kinds = zip(names, frame.dtypes, strict=True)
    declared = frozenset(column_name(x) for x, kind in kinds if kind.name == "category")
    index = frame.index
    if (index.name is not None or index.dtype.kind == "O") and str(index.name) not in names:
        roles["id"] = str(index.name or "row name")
        names, cells = [roles["id"], *names], [_cells(index.to_series()), *cells]
    return counted_table(names, cells, categories=declared, roles=roles).noting(*notes)


def _is_duration(column: Any) -> bool:
    if column.dtype == object:
        return isinstance(next(iter(column.dropna()), None), timedelta)
    return bool(column.dtype.kind == "m")


def _cells(column: Any) -> Cells:
    if column.dtype.kind in "iu" and not column.hasnans:
        return np.asarray(column, dtype=np.int64)
    if column.dtype.kind in "iuf":
        return np.asarray(column.to_numpy(dtype=np.float64, na_value=np.nan))
    values = zip(column.tolist(), column.isna().tolist(), strict=True)
    return objects(["" if absent else _text(value) for value, absent in values])


def _text(value: Any) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return iso_text(value) if isinstance(value, date | time) else str(value)


def read_parquet(stream: IO[bytes], request: Request) -> Table:
    from pyarrow.parquet import ParquetFile

    file = ParquetFile(stream)
    groups = [file.metadata.row_group(index) for index in range(file.num_row_groups)]
    request.limits.check_bytes(sum(group.total_byte_size for group in groups))
    request.limits.check_cells(
        sum(x.column(index).num_values for x in groups for index in range(x.num_columns))
    )
    # A long text that many rows share is stored once, and stays so in memory.
    texts = [x.path for x in file.schema if x.physical_type == "BYTE_ARRAY"]
    table = ParquetFile(stream, read_dictionary=texts).read()
    frame = table.to_pandas()
    for field in file.schema_arrow:
        if field.name in texts and field.name in frame and not hasattr(field.type, "index_type"):
            frame[field.name] = frame[field.name].astype(object)
    return frame_table(frame, request)
