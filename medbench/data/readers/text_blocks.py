"""A text file in blocks of whole lines, so that it is never in memory at once."""

from collections.abc import Iterator
from typing import IO

from medbench.data.limits import Limits
from medbench.data.readers.lines import Dialect, Line, OpenQuoteError, find_dialect, split_lines

# Characters. A file that ends within its first block never loads the compiled parser.
BLOCK_SIZE = 2**20
_MIN_HEAD_LINES = 4


class Blocks:
    """A text's blocks. `head` comes first, and each block that is split moves `next_line` on."""

    def __init__(self, text: IO[str], limits: Limits) -> None:
        self.text, self.limits = text, limits
        self.dialect, self.next_line = Dialect(",", None), 1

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
