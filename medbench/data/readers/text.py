"""CSV, TSV and their kin."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from medbench.core.errors import DataError
from medbench.data.limits import check_cells
from medbench.data.readers.grid import Line, Request, grid_table
from medbench.data.table import Table

# On a tie the earlier wins: commas also occur as decimal marks.
_SEPARATORS = "\t;|,"
_WIDE, _MAX_SHARED = 500, 20_000
_CODE_PAGES = ["utf_8", "utf_16", "cp1252", "gb18030"]


def decode_text(content: bytes, encoding: str | None) -> str:
    from charset_normalizer import from_bytes

    if encoding:
        return content.decode(encoding).removeprefix("\ufeff")
    matches = from_bytes(content, cp_isolation=_CODE_PAGES, threshold=1.0)
    # Accents in UTF-8 are also valid Chinese, which the library may rank higher.
    best = min(matches, key=lambda match: match.encoding != "utf_8", default=None)
    if best is None:
        raise DataError("It is not text in a usual code page. Add `encoding`, such as cp1251.")
    return str(best)


def read_delimited(content: bytes, request: Request) -> Table:
    text = decode_text(content, request.file.encoding)
    if "\0" in text:
        raise DataError("It holds NUL bytes, so it is damaged or needs an `encoding`.")
    comment = request.file.comment or ("!" if text.startswith(("!Series_", '"!Series_')) else None)
    separator = _separator(text[:4_000_000], comment)
    check_cells(text.count(separator))
    lines = list(_lines(text, separator, comment, strict=True))
    return grid_table(lines, request, "line", dotted=separator != ";")


def _lines(text: str, separator: str, comment: str | None, *, strict: bool) -> Iterator[Line]:
    source: Iterator[str] = io.StringIO(text, newline="")
    if comment:
        source = (
            "" if line.lstrip(separator + ' "').startswith(comment) else line for line in source
        )
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=strict)
    number, seen = 1, dict[str, str]()
    try:
        for cells in reader:
            # Clinical tables repeat a few values, and one copy of each keeps later passes in cache.
            if len(cells) < _WIDE:
                seen = seen if len(seen) < _MAX_SHARED else {}
                cells = list(map(seen.setdefault, cells, cells))
            yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise DataError(
                f"In line {number}, a value starts with a quote mark but does not end with one"
                f" ({error}). Remove the mark, or save the file again from a spreadsheet."
            ) from None


def _separator(text: str, comment: str | None) -> str:
    """The one that cuts the most lines into the same number of cells."""

    def agreeing_lines(separator: str) -> int:
        lines = (cells for _, cells in _lines(text, separator, comment, strict=False) if cells)
        widths = Counter(len(cells) for cells in islice(lines, 200))
        return max((count for width, count in widths.items() if width > 1), default=0)

    present = [separator for separator in _SEPARATORS if separator in text]
    return max(present, key=agreeing_lines) if len(present) > 1 else (*present, " ")[0]
