"""Bytes as text, and text as numbered lines of cells."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import IO, NamedTuple, TextIO

from medbench.core.errors import DataError
from medbench.data.cells.numbers import readings

Line = tuple[int, list[str]]

# On a tie the earlier wins: commas also occur as decimal marks.
_SEPARATORS = "\t;|,"
_WIDE, _MAX_SHARED = 500, 20_000
_CODE_PAGES = ["utf_16", "cp1252", "gb18030"]
UNKNOWN_CODE_PAGE = "Its text is in an unknown code page. Add `encoding`, such as cp1252 or cp1251."


class Dialect(NamedTuple):
    separator: str
    comment: str | None


class OpenQuoteError(DataError):
    """The text ends inside a quoted value, which the text that follows may close."""


def open_text(stream: IO[bytes], encoding: str | None, usual: str | None = None) -> TextIO:
    """The stream as text whose lines end in \\n. `usual` is the training file's code page."""
    encoding = encoding or _encoding(stream, ["utf_16", usual] if usual else _CODE_PAGES)
    stream.seek(0)
    return io.TextIOWrapper(stream, encoding)


def _encoding(stream: IO[bytes], code_pages: list[str]) -> str:
    # Valid UTF-8 is UTF-8. The library would need the whole file in memory, and may prefer Chinese.
    try:
        for _ in codecs.iterdecode(iter(lambda: stream.read(2**18), b""), "utf-8"):
            pass
    except UnicodeDecodeError:
        from charset_normalizer import from_bytes

        stream.seek(0)
        if best := from_bytes(stream.read(), cp_isolation=code_pages, threshold=1.0).best():
            return best.encoding
        raise DataError(UNKNOWN_CODE_PAGE) from None
    return "utf-8"


def find_dialect(text: str, comment: str | None) -> Dialect:
    """The separator that cuts the most lines into the same number of cells."""

    def agreeing_lines(separator: str) -> int:
        lines = split_lines(text, Dialect(separator, comment), strict=False)
        widths = Counter(len(cells) for _, cells in islice(lines, 200))
        return max((count for width, count in widths.items() if width > 1), default=0)

    present = [separator for separator in _SEPARATORS + " " if separator in text]
    if len(present) < 2:
        return Dialect((*present, " ")[0], comment)
    scores = {separator: agreeing_lines(separator) for separator in present}
    # Spaces also occur in values, and in titles, so they must do far better.
    if " " in scores:
        scores[" "] //= 4
    return Dialect(max(present, key=scores.__getitem__), comment)


def split_lines(
    text: str, dialect: Dialect, first: int = 1, *, strict: bool = True
) -> Iterator[Line]:
    """The lines that hold anything, numbered from `first`."""
    separator, comment = dialect
    if "\0" in text:
        raise DataError("It holds NUL bytes, so it is damaged or needs an `encoding`.")
    if '" ' in text:  # Padding after a closing quote.
        ending = "$" if separator == " " else f"[{separator}]|$"
        text = re.sub(f'" ++(?={ending})', '"', text, flags=re.MULTILINE)
    source: Iterator[str] = io.StringIO(text)
    if comment:
        source = ("" if x.lstrip(separator + ' "').startswith(comment) else x for x in source)
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=strict)
    number, seen = first, dict[str, str]()
    try:
        for cells in reader:
            following = first + reader.line_num
            if strict and following > number + 1 and _swallows_rows(cells, separator):
                raise DataError(
                    f"A stray quote mark in line {number} and another in line {following - 1}"
                    " would turn the rows between them into one value. Remove the marks, or save"
                    " the file again from a spreadsheet."
                )
            if any(map(str.strip, cells)):
                # Equal cells share one string, which saves memory where values repeat.
                if len(cells) < _WIDE:
                    seen = seen if len(seen) < _MAX_SHARED else {}
                    cells = list(map(seen.setdefault, cells, cells))
                yield number, cells
            number = following
    except csv.Error as error:
        if strict:
            raise (OpenQuoteError if "end of data" in str(error) else DataError)(
                f"In line {number}, a value starts with a quote mark but does not end with one"
                f" ({error}). Remove the mark, or save the file again from a spreadsheet."
            ) from None


def _swallows_rows(cells: list[str], separator: str) -> bool:
    """Whether a value's line breaks cut its row into whole rows, whose numbers line up."""
    for index, cell in enumerate(cells):
        if "\n" not in cell:
            continue
        first, *middle, last = (piece.split(separator) for piece in cell.split("\n"))
        top, bottom = cells[:index] + first, last + cells[index + 1 :]
        rows = [top, *(row for row in middle if any(row)), bottom]
        if len(cells) > 1 and all(len(row) == len(cells) for row in rows):
            numeric = [
                (bool(readings(x)), bool(readings(y))) for x, y in zip(top, bottom, strict=True)
            ]
            if len(rows) > 2 or (True, True) in numeric or not any(map(any, numeric)):
                return True
    return False
