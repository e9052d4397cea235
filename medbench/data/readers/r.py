"""R's .rda and .rds files. rdata parses them, and their vectors are read from its tree.

Its converter would drop repeated names, and the attributes of classes that it does not know.
"""

import bz2
import gzip
import io
import lzma
import warnings
from collections.abc import Iterator
from datetime import datetime
from functools import partial
from importlib import import_module
from itertools import zip_longest
from typing import IO, Any

import numpy as np

from medbench.core.errors import DataError
from medbench.core.findings import Finding
from medbench.data.limits import Limits
from medbench.data.readers.frames import frame_table
from medbench.data.readers.named_arrays import arrays_table, by_distinct_name
from medbench.data.readers.request import UNKNOWN_CODE_PAGE, Request
from medbench.data.readers.times import DAY_SECONDS, duration_note, iso_dates
from medbench.data.readers.value_labels import apply_value_labels, labelled_texts
from medbench.data.table import Cells, Table, column_name, counted_table, objects

# rdata would unpack these itself, but without a limit.
_UNPACKERS: dict[bytes, Any] = {
    b"\x1f\x8b": gzip.open,
    b"BZ": bz2.open,
    b"\xfd7": lzma.open,
    b"(\xb5": lambda stream: import_module("pyarrow").CompressedInputStream(stream, "zstd"),
}
_VECTORS = ("LGL", "INT", "REAL", "STR")
_LATIN1, _UTF8 = 4, 8
_SECONDS = {"Date": DAY_SECONDS, "POSIXct": 1}
_UNITS = {"secs": "seconds", "mins": "minutes"}


def parse_r(content: bytes, limits: Limits) -> Any:
    from rdata import parser

    while unpack := _UNPACKERS.get(content[:2]):
        content = limits.read(unpack(io.BytesIO(content)))
    expanded = 0

    def sequence(name: bytes, state: Any) -> Any:
        """A bounded expansion of 1:n, which R stores as three numbers."""
        nonlocal expanded
        expanded += int(state.value[0])
        limits.check_cells(expanded)
        return parser.DEFAULT_ALTREP_MAP[name](state)

    def deferred_text(state: Any) -> Any:
        """The texts of as.character(numbers), in which rdata would spell out NA."""
        numbers = state.value[0].value = np.ma.filled(state.value[0].value.astype(float), np.nan)
        info, texts = parser.DEFAULT_ALTREP_MAP[b"deferred_string"](state)
        for index in np.flatnonzero(np.isnan(numbers)):
            texts[index].value = None
        return info, texts

    constructors = {**parser.DEFAULT_ALTREP_MAP, b"deferred_string": deferred_text}
    constructors |= {x: partial(sequence, x) for x in (b"compact_intseq", b"compact_realseq")}
    extension = ".rda" if content[:2] == b"RD" else ".rds"
    try:
        with warnings.catch_warnings(action="ignore"):
            return parser.parse_data(
                content, extension=extension, altrep_constructor_dict=constructors
            )
    except (ValueError, NotImplementedError) as error:
        raise DataError(
            f"It is damaged, or holds more than data, such as a fitted model ({error}). Save the"
            " data frame alone, with saveRDS()."
        ) from None


def read_r(stream: IO[bytes], request: Request) -> Table:
    parsed = parse_r(stream.read(), request.limits)
    reader = _Reader(request, request.file.encoding or parsed.extra.encoding)
    variables = by_distinct_name(list(reader.variables((), parsed.object)))
    frames = [name for name, x in variables.items() if "data.frame" in reader.texts(x, "class")]
    if not variables:
        raise DataError("It holds no data frame, matrix or vector. Save one with saveRDS().")
    request.check_variable(variables, frames)
    wanted = request.file.variable
    if wanted in frames or (frames and wanted is None):
        table = reader.frame(variables[wanted or frames[0]])
        # A vector beside the data frame may hold its label.
        beside = {
            name: reader.cells(name, node)
            for name, node in variables.items()
            if name not in frames and len(node.value) == len(table) and table.index(name) is None
        }
        table = table.with_extras(beside)
    else:
        table = reader.arrays({name: x for name, x in variables.items() if name not in frames})
    return table.noting(*reader.notes)


class _Reader:
    def __init__(self, request: Request, encoding: str | None) -> None:
        self.request, self.encoding = request, encoding
        self.notes: list[Finding] = []
        self.categories: set[str] = set()

    def variables(self, path: tuple[str, ...], node: Any) -> Iterator[tuple[tuple[str, ...], Any]]:
        """Data frames and vectors, each with the names of the lists that it is in."""
        kind, name = node.info.type.name, path[-1] if path else "x"
        if kind in _VECTORS or (kind == "VEC" and "data.frame" in self.texts(node, "class")):
            yield path or (name,), node
        elif kind in ("VEC", "LIST"):
            named = zip_longest(self.texts(node, "names"), node.value)
            for number, (inner, part) in enumerate(self._pairs(node) if kind == "LIST" else named):
                yield from self.variables((*path, inner or f"{name}{number + 1}"), part)

    def frame(self, node: Any) -> Table:
        parts = zip(self.texts(node, "names"), node.value, strict=True)
        columns = [pair for name, part in parts for pair in self._columns(name, part)]
        self.request.limits.check_cells(sum(len(cells) for _, cells in columns))
        return self._table(columns, self.texts(node, "row.names"))

    def arrays(self, nodes: dict[str, Any]) -> Table:
        arrays = {name: self._array(name, node) for name, node in nodes.items()}
        matrices = [name for name, array in arrays.items() if array.ndim == 2]
        names = {name: self._dimnames(nodes[name]) for name in matrices}
        if len(arrays) == len(matrices) == 1 and names[matrices[0]][1]:
            rows, columns = names[matrices[0]]
            return self._table(list(zip(columns, arrays[matrices[0]].T, strict=True)), rows)
        return arrays_table(arrays, self.request, names)

    def _table(self, columns: list[tuple[str, Cells]], row_names: list[str]) -> Table:
        if self.request.transpose:
            import pandas as pd

            frame = pd.DataFrame(dict(enumerate(x for _, x in columns)), index=row_names or None)
            return frame_table(frame.set_axis([x for x, _ in columns], axis=1), self.request)
        roles = {"id": "row name"} if row_names else {}
        if row_names:
            columns = [("row name", objects(row_names)), *columns]
        names, cells = [name for name, _ in columns], [x for _, x in columns]
        return counted_table(names, cells, categories=frozenset(self.categories), roles=roles)

    def _columns(self, name: str, node: Any) -> list[tuple[str, Cells]]:
        """A data frame's column, or several where it is a matrix, as scale() leaves it."""
        if node.info.type.name not in _VECTORS:
            note = f"'{name}' holds neither numbers nor text, and is left out."
            self.notes.append(Finding("unused_columns", note))
            return []
        array = self._array(name, node)
        if array.ndim == 1 or array.size == len(array):
            return [(name, array.ravel())]
        array = array.reshape(len(array), -1)
        parts = self._dimnames(node)[1] or [str(x + 1) for x in range(array.shape[1])]
        return [(f"{name}.{part}", cells) for part, cells in zip(parts, array.T, strict=True)]

    def _array(self, name: str, node: Any) -> Cells:
        cells, dim = self.cells(name, node), self._attribute(node, "dim")
        return cells if dim is None else cells.reshape(dim.value, order="F")

    def cells(self, name: str, node: Any) -> Cells:
        kind, classes = node.info.type.name, self.texts(node, "class")
        labels = self._attribute(node, "labels") if "labelled" in str(classes) else None
        if kind == "STR":
            meanings = dict(zip(self._strings(labels), self.texts(labels, "names"), strict=False))
            meanings |= dict.fromkeys(self.texts(node, "na_values"), "")
            return labelled_texts(self._strings(node), meanings)
        absent, values = np.ma.getmaskarray(node.value), np.ma.getdata(node.value)
        if kind == "LGL":
            return objects(["False", "True", ""])[np.where(absent, 2, values)]
        if "factor" in classes:
            self.categories.add(column_name(name))
            return objects(["", *self.texts(node, "levels")])[np.where(absent, 0, values)]
        if "integer64" in classes:
            values = values.view(np.int64)
            absent = values == np.iinfo(np.int64).min
        elif kind == "REAL":
            absent = np.isnan(values)
        # R's NA is a signalling NaN, on which arithmetic warns.
        numbers: Cells = np.where(absent, np.nan, values) if absent.any() else values
        for unit in set(classes) & set(_SECONDS):
            return iso_dates(numbers * float(_SECONDS[unit]), datetime(1970, 1, 1))
        if "difftime" in classes:
            unit = "".join(self.texts(node, "units"))
            self.notes.append(duration_note(name, _UNITS.get(unit, unit)))
        if labels is not None:
            return self._labelled(name, node, numbers.astype(np.float64), labels)
        return numbers

    def _labelled(self, name: str, node: Any, numbers: Cells, labels: Any) -> Cells:
        """A column that haven brought from SPSS or Stata."""
        if (codes := self._attribute(node, "na_values")) is not None:
            numbers[np.isin(numbers, codes.value)] = np.nan
        if (span := self._attribute(node, "na_range")) is not None:
            numbers[(numbers >= span.value[0]) & (numbers <= span.value[1])] = np.nan
        meanings = dict(zip(labels.value.tolist(), self.texts(labels, "names"), strict=True))
        cells = apply_value_labels(name, numbers, meanings, self.request, self.notes)
        if cells.dtype.hasobject:
            self.categories.add(column_name(name))
        return cells

    def texts(self, node: Any, attribute: str) -> list[str]:
        return self._strings(node and self._attribute(node, attribute))

    def _dimnames(self, node: Any) -> list[list[str]]:
        """The names of a matrix's rows, and of its columns."""
        names = self._attribute(node, "dimnames")
        return [[], []] if names is None else [self._strings(x) for x in names.value[:2]]

    def _attribute(self, node: Any, name: str) -> Any:
        return next((x for key, x in self._pairs(node.attributes) if key == name), None)

    def _pairs(self, node: Any) -> Iterator[tuple[str, Any]]:
        while node is not None and node.info.type.name == "LIST":
            symbol = node.tag and (node.tag.referenced_object or node.tag)
            yield self._string(symbol.value) if symbol else "", node.value[0]
            node = node.value[1]

    def _strings(self, node: Any) -> list[str]:
        is_text = node is not None and node.info.type.name == "STR"
        return [self._string(x) for x in node.value] if is_text else []

    def _string(self, node: Any) -> str:
        content: bytes = node.value or b""
        if node.info.gp & _LATIN1:
            return content.decode("cp1252", errors="replace")
        try:
            return content.decode("utf-8" if node.info.gp & _UTF8 else self.encoding or "utf-8")
        except (UnicodeDecodeError, LookupError):
            raise DataError(UNKNOWN_CODE_PAGE) from None
