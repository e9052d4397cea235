"""The rows after a text file's head. Arrow parses each clean block, and our own rules the others.

A column whose head is plain numbers is held as numbers. If a later cell is anything else, the
rows are read once more with that column as text, so no cell's spelling is lost to a guess.
"""

import re
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from medbench.core.arrays import Floats, Ints, row_blocks
from medbench.data.cells.numbers import UNDECIDED, plain_numbers
from medbench.data.cells.text_values import MISSING
from medbench.data.readers.arrow import ArrowParser, Block
from medbench.data.readers.grid import rectangle
from medbench.data.readers.request import Request
from medbench.data.readers.text_blocks import Blocks, Line
from medbench.data.table import Cells, Table

# With more, the rest of the reading could not keep up.
_MAX_THREADS = 4
# Codes and ids that a number would spell otherwise: 007, or more digits than a float holds.
_CODE = re.compile(r"\0(?:0\d|\d{16,}\0)")


def with_bulk(head: Table, blocks: Blocks, request: Request) -> Table:
    """The head's grid, with all the rows that follow it."""
    start, first_line = blocks.text.tell(), blocks.next_line
    if not (remaining := _count_lines(blocks)):
        return head
    dotted = blocks.is_dotted and request.file.usual_decimal != ","
    mark = "." if head.decimal == UNDECIDED and dotted else head.decimal
    wanted = [
        index
        for index, name in enumerate(head.names)
        if not (index == 0 if request.transpose else request.wants_text(name))
    ]
    numeric, values = _plain_columns(np.array(head.cells), wanted, mark, codes=False)
    bulk = _Bulk(ArrowParser(head.names, numeric, blocks, mark), blocks)
    while True:
        blocks.text.seek(start)
        blocks.next_line = first_line
        head_numbers = values[np.isin(numeric, bulk.parser.numeric)].T
        if (grid := bulk.read(head, head_numbers, len(head) + remaining)) is not None:
            return grid


def _count_lines(blocks: Blocks) -> int:
    count = unended = 0
    while chunk := blocks.text.read(2**16).encode():
        count += int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == ord("\n")))
        unended = int(not chunk.endswith(b"\n"))
    return count + unended


@dataclass
class _Bulk:
    # Replaced whenever a column turns out not to be numbers.
    parser: ArrowParser
    blocks: Blocks

    def read(self, head: Table, head_numbers: Floats, most_rows: int) -> Table | None:
        """The whole grid, or None if the parser was replaced on the way."""
        parser, limits = self.parser, self.blocks.limits
        count, width = len(head), len(head.names)
        numbers = np.empty((min(most_rows, limits.cells // width), len(parser.numeric)))
        numbers[:count] = head_numbers
        lines, texts = [head.lines], [[head.cells[x] for x in parser.textual]]
        for block_lines, block in self._parsed():
            count += len(block_lines)
            limits.check_cells(count * width)
            if self.parser is parser:
                numbers[count - len(block_lines) : count] = block.numbers
                lines.append(block_lines)
                texts.append(block.texts)
        if self.parser is not parser:
            return None
        columns = dict(zip(parser.numeric, numbers[:count].T, strict=True))
        for index, parts in zip(parser.textual, zip(*texts, strict=True), strict=True):
            columns[index] = np.concatenate(parts)
        return replace(head, cells=[columns[x] for x in range(width)], lines=np.concatenate(lines))

    def _parsed(self) -> Iterator[tuple[Ints, Block]]:
        """Each block with its line numbers."""
        blocks, started = self.blocks, self._started()
        for text, parsing in started:
            if (block := parsing.result()) is None:
                yield self._by_our_rules(blocks.split(text, (x for x, _ in started)))
            else:
                blocks.next_line += len(block.numbers)
                yield np.arange(blocks.next_line - len(block.numbers), blocks.next_line), block

    def _started(self) -> Iterator[tuple[str, Future[Block | None]]]:
        """Each block's text and Arrow's parse of it, which runs ahead on other threads."""
        import pyarrow as pa

        ahead: deque[tuple[str, Future[Block | None]]] = deque()
        with ThreadPoolExecutor(n_threads := min(pa.cpu_count(), _MAX_THREADS)) as pool:
            for text in self.blocks.rest():
                ahead.append((text, pool.submit(self.parser.parse, text)))
                if len(ahead) == 2 * n_threads:
                    yield ahead.popleft()
            yield from ahead

    def _by_our_rules(self, body: list[Line]) -> tuple[Ints, Block]:
        parser, body = self.parser, self.blocks.without_remarks(body)
        cells = rectangle(parser.header, body, "line", self.blocks.limits).T
        numeric, numbers = _plain_columns(cells, parser.numeric, parser.mark)
        if numeric != parser.numeric:
            self.parser = ArrowParser(parser.header, numeric, self.blocks, parser.mark)
        lines = np.array([number for number, _ in body], dtype=np.intp)
        return lines, Block(numbers.T, list(cells[self.parser.textual]))


def _plain_columns(
    cells: Cells, indices: list[int], mark: str, *, codes: bool = True
) -> tuple[list[int], Floats]:
    """The columns among `indices` that are plain numbers, and their values."""
    numeric: list[int] = []
    parts: list[Floats] = [np.empty((0, cells.shape[1]))]
    # A short column costs more to visit than to convert, so runs of them are tried first.
    runs = [indices[x] for x in row_blocks(len(indices), max(cells.shape[1], 1), 1000)][::-1]
    while runs:
        run = runs.pop()
        texts: list[str] = cells[run].ravel().tolist()
        if mark != ".":
            texts = ["" if text == "." else text for text in texts]
        coded = not codes and _CODE.search("\0".join(["", *texts, ""]))
        if not coded and (values := plain_numbers(texts, mark, MISSING)) is not None:
            numeric += run
            parts.append(values.reshape(len(run), cells.shape[1]))
        elif len(run) > 1:
            runs += [[index] for index in run[::-1]]
    return numeric, np.concatenate(parts)
