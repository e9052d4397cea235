"""A text file in blocks of whole lines, so that it is never in memory at once."""

from collections import deque
from itertools import count
from typing import IO

from medbench.data.limits import Limits
from medbench.data.readers.lines import Dialect, Line, OpenQuoteError, find_dialect, split_lines

# Characters. A file that ends within its first block never loads the compiled parser.
BLOCK_SIZE = 2**20
_MIN_HEAD_LINES = 4


class Blocks:
    """`head` comes first. Each block that is then read moves `next_line` on."""

    def __init__(self, text: IO[str], limits: Limits) -> None:
        self.text, self.limits = text, limits
        self.dialect = Dialect(",", None)
        self.size, self.next_line = BLOCK_SIZE, 1
        self._ahead, self._numbers = deque[tuple[int, str]](), count()

    def head(self, comment: str | None) -> list[Line]:
        """The first lines, from which the header and the columns' kinds are told."""
        size = self.size
        while True:
            self.seek((0, 1))
            block = self.read(size)
            self.limits.check_cells(max(map(block.count, "\t;|, ")))
            self.dialect = find_dialect(block, comment)
            lines = self.split(block.removeprefix("\ufeff"))
            if len(lines) >= _MIN_HEAD_LINES or len(block) < size:
                return lines
            size *= 2

    def read(self, size: int) -> str:
        return self._ahead.popleft()[1] if self._ahead else self._next(size)

    def ahead(self, most: int) -> list[tuple[int, str]]:
        """The blocks that `read` will give next, each with a number of its own."""
        while len(self._ahead) < most and (block := self._next(self.size)):
            self._ahead.append((next(self._numbers), block))
        return list(self._ahead)

    def _next(self, size: int) -> str:
        return self.text.read(size) + self.text.readline()

    def split(self, block: str) -> list[Line]:
        while True:
            self.limits.check_cells(block.count(self.dialect.separator))
            try:
                lines = (
                    list(split_lines(block, self.dialect, self.next_line)) if block.strip() else []
                )
            except OpenQuoteError:
                # The csv module's limit on a value's length ends this.
                if not (more := self.read(self.size // 16)):
                    raise
                block += more
            else:
                self.next_line += block.count("\n")
                return lines

    def tell(self) -> tuple[int, int]:
        return self.text.tell(), self.next_line

    def seek(self, position: tuple[int, int]) -> None:
        self._ahead.clear()
        self.text.seek(position[0])
        self.next_line = position[1]
