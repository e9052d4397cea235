"""A table on its way to CSV or to a DataFrame. The command line never waits for pandas."""

import csv
import io
import re
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from medbench.report.wording import printable

if TYPE_CHECKING:
    from pandas import DataFrame

# Column → a sequence with a value for each of the block's rows, or one value for them all.
Rows = dict[str, object]

_FORMULA = re.compile(r"\s*[=@]|\s*[+-](?![\d.,]*\Z|[+-]+\Z)")


def spreadsheet_text(text: str) -> str:
    """A leading apostrophe stops a spreadsheet from running the cell as a formula."""
    text = printable(text)
    return f"'{text}" if _FORMULA.match(text) else text


class Sheet:
    def __init__(self, blocks: Iterable[Mapping[str, object]], columns: Iterable[str] = ()) -> None:
        """`columns` come first, and are there even if there are no rows."""
        self.blocks = list(blocks)
        self.columns = list(dict.fromkeys(chain(columns, *self.blocks)))

    def _cells(self, block: Mapping[str, object]) -> list[list[Any]]:
        values = [block.get(name, np.nan) for name in self.columns]
        listed = [x.tolist() if isinstance(x, np.ndarray | np.generic) else x for x in values]
        count = max((len(x) for x in listed if isinstance(x, list | tuple)), default=1)
        return [list(x) if isinstance(x, list | tuple) else [x] * count for x in listed]

    def frame(self) -> "DataFrame":
        from pandas import DataFrame

        parts = [self._cells(block) for block in self.blocks]
        return DataFrame(
            {name: list(chain(*(x[at] for x in parts))) for at, name in enumerate(self.columns)}
        )

    def csv(self) -> bytes:
        writer = csv.writer(stream := io.StringIO(), lineterminator="\n")
        writer.writerow(map(spreadsheet_text, self.columns))
        for block in self.blocks:
            writer.writerows(zip(*map(_written, self._cells(block)), strict=True))
        return stream.getvalue().encode()


def _written(column: list[Any]) -> list[Any]:
    if column and isinstance(column[0], str):
        safe = {text: spreadsheet_text(text) for text in set(column)}
        return [safe[text] for text in column]
    return [value if value == value else "" for value in column]
