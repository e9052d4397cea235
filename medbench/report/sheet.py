"""A table on its way to CSV or to a DataFrame. The command line never waits for pandas."""

import io
import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import chain, groupby, islice
from typing import TYPE_CHECKING, Any

import numpy as np

from medbench.core.arrays import CACHED_CELLS, row_blocks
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

    def _cells(self, block: Mapping[str, object]) -> list[list[Any]]:
        values = [block.get(name, np.nan) for name in self.columns]
        count = _height(values)
        return [_listed(x, count) for x in values]

    def frame(self) -> "DataFrame":
        from pandas import DataFrame

        parts = [self._cells(block) for block in self.blocks]
        return DataFrame(
            {name: list(chain(*(x[at] for x in parts))) for at, name in enumerate(self.columns)}
        )

    def csv(self) -> bytes:
        # Names and codes repeat. Told apart by type, 1 is not 1.0 or True.
        stream, field = io.BytesIO(), lru_cache(maxsize=None, typed=True)(_field)
        stream.write(b",".join(map(_field, self.columns)) + b"\n")
        for block in self.blocks:
            values = [block.get(name, np.nan) for name in self.columns]
            count, parts = _height(values), list[Iterable[bytes]]()
            for are_numbers, run in groupby(values, _is_numbers):
                columns = list(run)
                if are_numbers:
                    parts.append(_number_lines(columns))
                else:
                    parts += [_fields(x, count, field) for x in columns]
            lines = map(b",".join, zip(*parts, strict=True))
            while some := list(islice(lines, 1_000)):
                stream.write(b"\n".join([*some, b""]))
        content = stream.getvalue()
        # Without this mark, Excel reads any other letter in the local code page.
        return content if content.isascii() else BOM_UTF8 + content


def _is_sequence(value: Any) -> bool:
    return isinstance(value, list | tuple | np.ndarray)


def _height(values: list[Any]) -> int:
    return max((len(x) for x in values if _is_sequence(x)), default=1)


def _is_numbers(value: object) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind == "f"


def _listed(value: Any, count: int) -> list[Any]:
    plain = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    return list(plain) if _is_sequence(plain) else [plain] * count


def _number_lines(columns: list[Any]) -> Iterator[bytes]:
    """Writes floats by a compiled JSON writer, which is exact and ten times as fast as Python."""
    from pydantic_core import to_json

    table = np.array(columns, dtype=np.float64).T
    for rows in row_blocks(len(table), len(columns), CACHED_CELLS):
        text = to_json(table[rows].tolist(), inf_nan_mode="constants")
        yield from text[2:-2].replace(b"NaN", b"").replace(b"Infinity", b"inf").split(b"],[")


def _fields(value: object, count: int, field: Callable[[Any], bytes]) -> Iterable[bytes]:
    if not _is_sequence(value):
        return [_field(*_listed(value, 1))] * count
    is_whole = isinstance(value, np.ndarray) and value.dtype.kind in "iu"
    return map(b"%d".__mod__ if is_whole else field, _listed(value, count))


def _field(value: object) -> bytes:
    if not isinstance(value, str):
        return b"" if value is None or value != value else str(value).encode()
    text = spreadsheet_text(value)
    return ('"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text).encode()
