"""Arrow's parser, for the blocks of a text file that our own rules would read alike."""

from typing import Any, NamedTuple

import numpy as np

from medbench.core.arrays import Floats
from medbench.data.cells.numbers import UNDECIDED
from medbench.data.cells.text_values import MISSING
from medbench.data.readers.text_blocks import Blocks
from medbench.data.table import Cells, objects

# Past this many columns, Arrow spends longer on each column than on its cells.
_WIDE = 500


class Block(NamedTuple):
    # Rows × columns.
    numbers: Floats
    texts: list[Cells]


class ArrowParser:
    def __init__(self, header: list[str], numeric: list[int], blocks: Blocks, mark: str) -> None:
        self.header, self.numeric, self.blocks, self.mark = header, numeric, blocks, mark
        self.textual = sorted(set(range(len(header))) - set(numeric))

    def parse(self, text: str) -> Block | None:
        """The block's cells; None unless each line is a row whose `numeric` cells are plain."""
        import pyarrow as pa

        separator, comment = self.blocks.separator, self.blocks.comment
        content = (text if text.endswith("\n") else text + "\n").encode()
        if (comment and comment in text) or not _is_plain(content, separator):
            return None
        try:
            block = self._wide(content) if len(self.header) > _WIDE else self._tall(content)
        except pa.ArrowInvalid:
            return None
        return None if block is None or self._has_other_rows(block) else block

    def _tall(self, content: bytes) -> Block | None:
        batch = self._read(content, len(self.header), self.textual)
        numbers = _matrix(batch.select(self.numeric)) if self.numeric else np.empty((len(batch), 0))
        texts = []
        for column in map(batch.column, self.textual):
            levels = [text.lstrip(" ") for text in column.dictionary.to_pylist()]
            if "\n" in "".join(levels):
                return None
            texts.append(objects(levels)[np.from_dlpack(column.indices).astype(np.intp)])
        return Block(numbers, texts)

    def _wide(self, content: bytes) -> Block | None:
        """Reads the numbers as one long column, if text is only at the ends of each line."""
        count, separator = len(self.numeric), self.blocks.separator.encode()
        if not count or self.numeric[-1] - self.numeric[0] + 1 != count:
            return None
        before, after = self.numeric[0], len(self.header) - 1 - self.numeric[-1]
        ends, middles = [], []
        for line in content.split(b"\n")[:-1]:
            *first, rest = line.split(separator, before)
            middle, *last = rest.rsplit(separator, after)
            if line.count(separator) != len(self.header) - 1:
                return None
            ends.append(separator.join([*first, b"0", *last]) + b"\n")
            middles.append(middle.replace(separator, b"\n") + b"\n")
        narrow = ArrowParser([""] * (before + 1 + after), [before], self.blocks, self.mark)
        if (outer := narrow._tall(b"".join(ends))) is None:
            return None
        numbers = _matrix(self._read(b"".join(middles), 1, []))
        return Block(numbers.reshape(len(middles), count), outer.texts)

    def _read(self, content: bytes, width: int, textual: list[int]) -> Any:
        import pyarrow as pa
        from pyarrow import csv

        names = [str(index) for index in range(width)]
        types = dict.fromkeys(names, pa.float64())
        types.update((names[index], pa.dictionary(pa.int32(), pa.string())) for index in textual)
        table = csv.read_csv(
            pa.py_buffer(content),
            csv.ReadOptions(column_names=names, use_threads=False, block_size=len(content) + 1),
            csv.ParseOptions(
                delimiter=self.blocks.separator,
                newlines_in_values=b'"' in content,
                ignore_empty_lines=False,
            ),
            csv.ConvertOptions(
                column_types=types,
                null_values=sorted(MISSING),
                # With no mark known, only whole numbers are safe.
                decimal_point="\x01" if self.mark == UNDECIDED else self.mark,
                check_utf8=False,
            ),
            memory_pool=pa.system_memory_pool(),
        )
        return table.to_batches()[0]

    def _has_other_rows(self, block: Block) -> bool:
        """Whether a row may be empty, or the header again."""
        rows = np.flatnonzero(np.isnan(block.numbers[:, :1]).all(axis=1))
        rows = rows[np.isnan(block.numbers[rows]).all(axis=1)]
        for index, cells in zip(self.textual, block.texts, strict=True):
            unusual = {x for x in set(cells[rows]) if x.strip() in ("", self.header[index])}
            if not unusual:
                return False
            rows = rows[[text in unusual for text in cells[rows]]]
        return len(rows) > 0


def _matrix(batch: Any) -> Floats:
    # Arrow's own `to_numpy` would load pandas.
    return np.asarray(batch.to_tensor(null_to_nan=True, row_major=True))


def _is_plain(content: bytes, separator: str) -> bool:
    """Whether quote marks only enclose whole values, and no run of spaces is one separator."""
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
    expected = list(f'{separator}\n"'.encode())
    return len(quotes) % 2 == 0 and bool(np.isin(neighbours, expected).all())
