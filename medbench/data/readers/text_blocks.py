"""A text file as numbered lines of cells, in blocks, so that it is never in memory at once."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import IO

from medbench.core.errors import DataError
from medbench.data.cells.numbers import readings
from medbench.data.cells.text_values import MISSING
from medbench.data.limits import Limits

Line = tuple[int, list[str]]

# Characters. A file that ends within its first block never loads the compiled parser.
BLOCK_SIZE = 2**20
_MIN_HEAD_LINES, _MAX_REMARKS = 4, 10
# On a tie the earlier wins: commas also occur as decimal marks.
_SEPARATORS = "\t;|, "
_WIDE, _MAX_SHARED = 500, 20_000


class _OpenQuoteError(DataError):
    """The text ends inside a quoted value, which the text that follows may close."""


class Blocks:
    """A text's blocks. `head` comes first, and each block that is split moves `next_line` on."""

    def __init__(self, text: IO[str], limits: Limits) -> None:
        self.text, self.limits = text, limits
        self.separator, self.comment, self.next_line = ",", "", 1
        # The numbers of the lines that were set aside, and the kinds of character that start rows.
        self.remarks: set[int] = set()
        self._row_starts: set[str] | None = None

    @property
    def is_dotted(self) -> bool:
        """Whether to expect decimal points. Semicolons go with decimal commas."""
        return self.separator != ";"

    def rest(self, size: int = 0) -> Iterator[str]:
        while block := self.text.read(size or BLOCK_SIZE) + self.text.readline():
            yield block

    def head(self, comment: str | None) -> list[Line]:
        """The first lines, from which the header and the columns' kinds are told."""
        size, self.comment = BLOCK_SIZE, comment or ""
        while True:
            self.next_line = 1
            self.text.seek(0)
            block = next(rest := self.rest(size), "")
            self.limits.check_cells(max(map(block.count, _SEPARATORS)))
            self.separator = self._find_separator(block)
            lines = self.split(block.removeprefix("\ufeff"), rest)
            if len(lines) >= _MIN_HEAD_LINES or len(block) < size:
                return lines
            size *= 2

    def split(self, block: str, following: Iterator[str]) -> list[Line]:
        """The block's lines. A quoted value that runs on takes in the `following` block."""
        while True:
            self.limits.check_cells(block.count(self.separator))
            try:
                lines = list(self._lines(block, self.separator)) if block.strip() else []
            except _OpenQuoteError:
                # The csv module's limit on a value's length ends this.
                if not (more := next(following, "")):
                    raise
                block += more
            else:
                self.next_line += block.count("\n")
                return lines

    def without_remarks(self, lines: list[Line]) -> list[Line]:
        """A block's lines, less any last ones of one cell of text, such as "(640 rows affected)".

        A row that was cut short has only kinds of character that start the first block's rows too.
        """
        if self._row_starts is None:
            firsts = [cells[0].strip() for _, cells in lines if len(cells) > 1]
            if 2 * len(firsts) <= len(lines):
                return lines
            # The later half is clear of the titles and the header.
            self._row_starts = _kinds("".join(firsts[len(firsts) // 2 :]))
        end = len(lines)
        for number, (text, *others) in reversed(lines[-_MAX_REMARKS:]):
            is_text = text.strip() not in MISSING and "a" in _kinds(text) and not readings(text)
            if others or not is_text or _kinds(text) <= self._row_starts:
                break
            self.remarks.add(number)
            end -= 1
        return lines[:end]

    def _find_separator(self, text: str) -> str:
        """The separator that cuts the most lines into the same number of cells."""

        def score(separator: str) -> int:
            lines = islice(self._lines(text, separator, strict=False), 200)
            widths = Counter(len(cells) for _, cells in lines if len(cells) > 1)
            # Spaces also occur in values, and in titles, so they must do far better.
            return max(widths.values(), default=0) // (4 if separator == " " else 1)

        present = [separator for separator in _SEPARATORS if separator in text] or [" "]
        return max(present, key=score) if len(present) > 1 else present[0]

    def _lines(self, text: str, separator: str, *, strict: bool = True) -> Iterator[Line]:
        """The lines that hold anything, numbered from `next_line`."""
        first, comment = self.next_line, self.comment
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
                        " would turn the rows between them into one value. Remove the marks, or"
                        " save the file again from a spreadsheet."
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
                raise (_OpenQuoteError if "end of data" in str(error) else DataError)(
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


def _kinds(text: str) -> set[str]:
    return {"a" if x.isalpha() else x for x in set(text.strip()) if not x.isdigit()}
