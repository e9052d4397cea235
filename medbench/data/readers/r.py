"""R's .rda and .rds files."""

import bz2
import gzip
import io
import lzma
import warnings
from typing import Any

import numpy as np

from medbench.core.errors import DataError, listing
from medbench.data.limits import read_within_limit
from medbench.data.readers.arrays import arrays_table
from medbench.data.readers.frames import frame_table
from medbench.data.readers.grid import Request
from medbench.data.table import Table

# rdata would unpack these itself, but without a limit.
_UNPACKERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZ": bz2.open, b"\xfd7": lzma.open}


def parse_r(content: bytes) -> Any:
    import rdata

    while unpack := _UNPACKERS.get(content[:2]):
        content = read_within_limit(unpack(io.BytesIO(content)))
    return rdata.parser.parse_data(content, extension=".rda" if content[:2] == b"RD" else ".rds")


def convert_r(parsed: Any) -> Any:
    import rdata

    with warnings.catch_warnings(action="ignore"):  # About R classes that it leaves as they are.
        return rdata.conversion.convert(parsed, default_encoding="utf-8")


def read_r(content: bytes, request: Request) -> Table:
    import pandas as pd

    converted = convert_r(parse_r(content))
    objects: dict[str, Any] = {}
    for name, value in (converted if isinstance(converted, dict) else {"x": converted}).items():
        objects |= value if isinstance(value, dict) else {name: value}
    if len(objects) == 1 and hasattr(only := next(iter(objects.values())), "to_pandas"):
        return frame_table(only.to_pandas(), request)
    frames = [str(name) for name, value in objects.items() if isinstance(value, pd.DataFrame)]
    wanted = request.file.variable
    if wanted is None and len(frames) > 1:
        raise DataError(f"Add `variable`: one of {listing(frames)}.")
    if wanted in frames or (frames and wanted is None):
        return frame_table(objects[wanted or frames[0]], request)
    return arrays_table({str(name): np.asarray(x) for name, x in objects.items()}, request)
