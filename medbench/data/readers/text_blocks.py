"""A text file in blocks of whole lines, so that it is never in memory at once."""

from collections.abc import Iterator
from typing import IO

from medbench.data.limits import Limits
from medbench.data.readers.lines import Dialect, Line, OpenQuoteError, find_dialect, split_lines
from medbench.data.readers.stray_rows import count_remarks

# Characters. A file that ends within its first block never loads the compiled parser.
BLOCK_SIZE = 2**20
_MIN_HEAD_LINES = 4


class Blocks:
    """A text's blocks. `head` comes first, and each block that is split moves `next_line` on."""

    def __init__(self, text: IO[str], limits: Limits) -> None:
        self.text, self.limits = text, limits
        self.dialect, self.next_line = Dialect(",", None), 1
        # The numbers of the lines that were set aside, and how rows begin.
        self.remarks, self._first_cells = set[int](), set[str]()

    def rest(self, size: int = 0) -> Iterator[str]:
        while block := self.text.read(size or BLOCK_SIZE) + self.text.readline():
            yield block

    def head(self, comment: str | None) -> list[Line]:
        """The first lines, from which the header and the columns' kinds are told."""
        size = BLOCK_SIZE
        while True:
            self.next_line = 1
            self.text.seek(0)
            block = next(rest := self.rest(size), "")
            self.limits.check_cells(max(map(block.count, "\t;|, ")))
            self.dialect = find_dialect(block, comment)
            lines = self.split(block.removeprefix("\ufeff"), rest)
            if len(lines) >= _MIN_HEAD_LINES or len(block) < size:
                return lines
            size *= 2

    def without_remarks(self, lines: list[Line]) -> list[Line]:
        """A block's lines, less the remarks at its end. The first block shows how rows begin."""
        if not self._first_cells:
            # The later half is clear of the titles and the header.
            firsts = [cells[0].strip() for _, cells in lines if len(cells) > 1]
            if 2 * len(firsts) <= len(lines):
                return lines
            self._first_cells = set(firsts[len(firsts) // 2 :])
        end = len(lines) - count_remarks(lines, self._first_cells)
        self.remarks.update(number for number, _ in lines[end:])
        return lines[:end]

    def split(self, block: str, following: Iterator[str]) -> list[Line]:
        """The block's lines. A quoted value that runs on takes in the `following` block."""
        while True:
            self.limits.check_cells(block.count(self.dialect.separator))
            try:
                lines = (
                    list(split_lines(block, self.dialect, self.next_line)) if block.strip() else []
                )
            except OpenQuoteError:
                # The csv module's limit on a value's length ends this.
                if not (more := next(following, "")):
                    raise
                block += more
            else:
                self.next_line += block.count("\n")
                return lines
