"""The rows after a text file's head. Arrow parses each clean block, and our own rules the others.

A column whose head is plain numbers is held as numbers. If a later cell is anything else, the
rows are read once more with that column as text, so no cell's spelling is lost to a guess.
"""

import re
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from medbench.core.arrays import Floats, Ints
from medbench.data.columns.numbers import UNDECIDED, plain_numbers
from medbench.data.columns.text_values import missing_spellings
from medbench.data.readers.blocks import Blocks
from medbench.data.readers.grid import Grid, rectangle
from medbench.data.readers.request import Request
from medbench.data.table import Cells, objects

_MISSING = missing_spellings()
# Codes and ids that a number would spell otherwise: 007, or more digits than a float holds.
_CODE = re.compile(r"\0(?:0\d|\d{16,}\0)")
# Arrow spends microseconds on each column of each block, so wide blocks are larger.
_CHARACTERS_A_COLUMN, _MAX_BLOCKS_AT_ONCE = 1024, 32


class _Rows(NamedTuple):
    lines: Ints
    # Columns × rows.
    numbers: Floats
    texts: list[Cells]


def with_bulk(head: Grid, blocks: Blocks, request: Request) -> Grid:
    start = blocks.tell()
    if not (remaining := _count_lines(blocks)):
        return head
    bulk = _Bulk(head, blocks, request)
    while True:
        blocks.seek(start)
        if (grid := bulk.read(len(head.lines) + remaining)) is not None:
            return grid


def _count_lines(blocks: Blocks) -> int:
    """At least as many as are left."""
    count = 0
    while chunk := blocks.text.read(2**18).encode():
        count += 1 + int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == ord("\n")))
    return count


class _Bulk:
    def __init__(self, head: Grid, blocks: Blocks, request: Request) -> None:
        self.head, self.blocks, self.request = head, blocks, request
        self.mark = "." if head.decimal == UNDECIDED and head.dotted else head.decimal
        if head.decimal == UNDECIDED and request.file.usual_decimal == ",":
            self.mark = UNDECIDED
        self.first = {
            index: values
            for index, name in enumerate(head.header)
            if not (index == 0 if request.transpose else request.wants_text(name))
            and (values := self._numbers(head.columns[index], codes=False)) is not None
        }
        self._divide()

    def _divide(self) -> None:
        self.numeric = list(self.first)
        self.textual = [x for x in range(len(self.head.header)) if x not in self.first]
        self._options: Any = None

    def _numbers(self, cells: Cells, *, codes: bool) -> Floats | None:
        texts: list[str] = cells.tolist()
        if not codes and _CODE.search("\0".join(["", *texts, ""])):
            return None
        if self.mark != ".":
            texts = ["" if text == "." else text for text in texts]
        return plain_numbers(texts, self.mark, _MISSING)

    def read(self, most_rows: int) -> Grid | None:
        """None if a column turned out not to be numbers."""
        head, limits, width = self.head, self.request.limits, len(self.head.header)
        self._divide()
        numeric, count = self.numeric, len(head.lines)
        numbers = np.empty((len(numeric), min(most_rows, limits.cells // width)))
        numbers[:, :count] = np.reshape(list(self.first.values()), (-1, count))
        lines, texts = [head.lines], [[head.columns[x] for x in self.textual]]
        size = self.blocks.size
        size *= min(1 + width * _CHARACTERS_A_COLUMN // 2**20, _MAX_BLOCKS_AT_ONCE)
        while block := self.blocks.read(size):
            rows = self._by_arrow(block) or self._by_rules(block)
            count += len(rows.lines)
            limits.check_cells(count * width)
            if self.numeric is numeric:
                numbers[:, count - len(rows.lines) : count] = rows.numbers
                lines.append(rows.lines)
                texts.append(rows.texts)
        if self.numeric is not numeric:
            return None
        columns = dict(zip(numeric, numbers[:, :count], strict=True))
        columns.update(
            zip(self.textual, map(np.concatenate, zip(*texts, strict=True)), strict=True)
        )
        return replace(
            head, columns=[columns[x] for x in range(width)], lines=np.concatenate(lines)
        )

    def _by_rules(self, block: str) -> _Rows:
        body = self.blocks.split(block)
        cells = rectangle(self.head.header, body, self.head.line_word, self.request).T
        numbers = np.empty((len(self.numeric), len(body)))
        for row, index in enumerate(self.numeric):
            if (values := self._numbers(cells[index], codes=True)) is None:
                del self.first[index]
            else:
                numbers[row] = values
        if len(self.first) < len(self.numeric):
            self._divide()
        lines = np.array([number for number, _ in body], dtype=np.intp)
        return _Rows(lines, numbers, [cells[x].copy() for x in self.textual])

    def _by_arrow(self, block: str) -> _Rows | None:
        """None unless each line is a row that `_by_rules` would read alike."""
        import pyarrow as pa
        from pyarrow import csv

        separator, comment = self.blocks.dialect
        content = block.encode() if block.endswith("\n") else block.encode() + b"\n"
        if (comment and comment in block) or not _is_plain(content, separator):
            return None
        self._options = self._options or self._arrow_options()
        try:
            table = csv.read_csv(pa.py_buffer(content), *self._options)
        except pa.ArrowInvalid:
            return None
        (batch,) = table.to_batches()
        numbers = np.empty((0, len(batch)))
        if self.numeric:
            tensor = batch.select(self.numeric).to_tensor(null_to_nan=True, row_major=False)
            numbers = np.asarray(tensor).T
        blank, texts = np.isnan(numbers).all(axis=0), []
        for index in self.textual:
            column = batch.column(index)
            levels = [text.lstrip(" ") for text in column.dictionary.to_pylist()]
            if "\n" in "".join(levels):
                return None
            # Arrow's own `to_numpy` would load pandas.
            codes = np.from_dlpack(column.indices).astype(np.intp)
            if blank.any():
                name = self.head.header[index]
                blank &= np.array([text.strip() in ("", name) for text in levels])[codes]
            texts.append(objects(levels)[codes])
        if blank.any():  # An empty row, or the header again.
            return None
        first = self.blocks.next_line
        self.blocks.next_line += len(batch)
        return _Rows(np.arange(first, first + len(batch)), numbers, texts)

    def _arrow_options(self) -> tuple[Any, ...]:
        import pyarrow as pa
        from pyarrow import csv

        names = [str(index) for index in range(len(self.head.header))]
        types = dict.fromkeys(names, pa.float64())
        types.update((names[x], pa.dictionary(pa.int32(), pa.string())) for x in self.textual)
        return (
            csv.ReadOptions(column_names=names, use_threads=False, block_size=2**31 - 1),
            csv.ParseOptions(
                delimiter=self.blocks.dialect.separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
            ),
            csv.ConvertOptions(
                column_types=types,
                null_values=sorted(_MISSING),
                # With no mark known, only whole numbers are safe.
                decimal_point="\x01" if self.mark == UNDECIDED else self.mark,
                check_utf8=False,
            ),
        )


def _is_plain(content: bytes, separator: str) -> bool:
    """Quote marks only enclose whole values, and no run of spaces is one separator."""
    if b"\0" in content or content.startswith(b"\xef\xbb\xbf"):
        return False
    if separator == " " and (b"  " in content or b"\n " in b"\n" + content):
        return False
    if b'"' not in content:
        return True
    characters = np.frombuffer(content, np.uint8)
    quotes = np.flatnonzero(characters == ord('"'))
    # Before the first character comes the last, which ends a line.
    neighbours = characters[np.concatenate([quotes[::2] - 1, quotes[1::2] + 1])]
    return len(quotes) % 2 == 0 and bool(
        np.isin(neighbours, list(f'{separator}\n"'.encode())).all()
    )
