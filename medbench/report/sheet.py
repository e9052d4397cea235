"""A table on its way to CSV or to a DataFrame. The command line never waits for pandas."""

import io
import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import chain, groupby, islice, repeat
from typing import TYPE_CHECKING, Any

import numpy as np

from medbench.core.arrays import CACHED_CELLS, Floats, Ints, row_blocks
from medbench.report.wording import printable

if TYPE_CHECKING:
    from pandas import DataFrame

# Column → a sequence with a value for each of the block's rows, or one value for them all.
SheetRows = dict[str, object]

_FORMULA = re.compile(r"\s*[=@]|\s*[+-](?![\d.,]*\Z|[+-]+\Z)")
_NEEDS_QUOTES = re.compile('[,"\n]')


def spreadsheet_text(text: str) -> str:
    """Text for a CSV field. A leading apostrophe stops a spreadsheet running it as a formula."""
    text = printable(text)
    return f"'{text}" if _FORMULA.match(text) else text


class Sheet:
    def __init__(self, blocks: Iterable[Mapping[str, object]], columns: Iterable[str] = ()) -> None:
        """Collects blocks of rows. `columns` come first, even if there are no rows."""
        self.blocks = list(blocks)
        self.columns = list(dict.fromkeys(chain(columns, *self.blocks)))

    def _values(self, block: Mapping[str, object]) -> tuple[list[Any], int]:
        """A block's value for each column, and its number of rows."""
        values: list[Any] = [block.get(name, np.nan) for name in self.columns]
        return values, max((len(x) for x in values if _kind(x) != "constant"), default=1)

    def frame(self) -> "DataFrame":
        from pandas import DataFrame

        columns: dict[str, list[Any]] = {name: [] for name in self.columns}
        for values, count in map(self._values, self.blocks):
            for column, value in zip(columns.values(), values, strict=True):
                column += [_plain(value)] * count if _kind(value) == "constant" else _plain(value)
        return DataFrame(columns)

    def csv(self) -> bytes:
        # Names and codes repeat. Told apart by type, 1 is not 1.0 or True.
        stream, field = io.BytesIO(), lru_cache(maxsize=None, typed=True)(_field)
        stream.write(b",".join(map(_field, self.columns)) + b"\n")
        for values, count in map(self._values, self.blocks):
            parts = list[Iterable[bytes]]()
            # Neighbouring columns of one kind are written together, which saves most of the work.
            for kind, run in groupby(values, _kind):
                if kind == "constant":
                    parts.append(repeat(b",".join(_field(_plain(x)) for x in run), count))
                elif kind == "other":
                    parts += [map(field, _plain(column)) for column in run]
                else:
                    parts.append(_number_lines(np.array([*run], kind).T))
            lines = map(b",".join, zip(*parts, strict=True))
            while some := list(islice(lines, 1_000)):
                stream.write(b"\n".join([*some, b""]))
        content = stream.getvalue()
        # Without this mark, Excel reads any other letter in the local code page.
        return content if content.isascii() else BOM_UTF8 + content


def _kind(value: object) -> str:
    """A column's kind: the type of an array of numbers, "constant" for one value, or "other"."""
    if isinstance(value, np.ndarray):
        return {"f": "float64", "i": "int64"}.get(value.dtype.kind, "other")
    return "other" if isinstance(value, list | tuple) else "constant"


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def _number_lines(table: Floats | Ints) -> Iterator[bytes]:
    """Writes numbers by a compiled JSON writer, which is exact and ten times as fast as Python."""
    from pydantic_core import to_json

    for rows in row_blocks(len(table), table.shape[1], CACHED_CELLS):
        text = to_json(table[rows].tolist(), inf_nan_mode="constants")
        yield from text[2:-2].replace(b"NaN", b"").replace(b"Infinity", b"inf").split(b"],[")


def _field(value: object) -> bytes:
    if not isinstance(value, str):
        return b"" if value is None or value != value else str(value).encode()
    if value.isalnum():
        return value.encode()
    text = spreadsheet_text(value)
    return ('"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text).encode()
