"""Sizes past which a file is refused."""

from dataclasses import dataclass
from typing import IO
from zipfile import ZipFile

from medbench.core.errors import DataError

MAX_BYTES = 2**30
MAX_CELLS = 150_000_000
MAX_COLUMNS = 1_000_000
MAX_IMAGE_PIXELS = 50_000_000
MAX_CLASSES = 100

# Any file may expand to this much. Past it, real data pack far less tightly than these ratios.
_FREE_BYTES, _BYTES_A_BYTE = 2**24, 200
_FREE_CELLS, _CELLS_A_BYTE = 5_000_000, 50


def check_cells(count: int) -> None:
    if count > MAX_CELLS:
        raise DataError(f"It holds more than the limit of {MAX_CELLS:,} cells.")


def check_columns(count: int) -> None:
    if count > MAX_COLUMNS:
        raise DataError(f"It has more than the limit of {MAX_COLUMNS:,} columns.")


@dataclass(frozen=True)
class Limits:
    """The most that a file of `size` bytes may expand to."""

    size: int = MAX_BYTES
    # A factor on what it may expand to.
    slack: int = 1

    @property
    def cells(self) -> int:
        return min(MAX_CELLS, self.slack * max(_FREE_CELLS, _CELLS_A_BYTE * self.size))

    def check_cells(self, count: int) -> None:
        check_cells(count)
        if count > self.cells:
            raise self._expands(f"{self.cells:,} cells")

    def check_bytes(self, count: int) -> None:
        if count > MAX_BYTES:
            raise DataError(f"It is larger than the limit of {MAX_BYTES // 2**20:,} MiB, unpacked.")
        if count > (most := self.slack * max(_FREE_BYTES, _BYTES_A_BYTE * self.size)):
            raise self._expands(f"{most // 2**20:,} MiB")

    def check_archive(self, archive: ZipFile) -> None:
        self.check_bytes(sum(entry.file_size for entry in archive.infolist()))

    def read(self, stream: IO[bytes]) -> bytes:
        content = bytearray()
        while chunk := stream.read(2**22):
            self.check_bytes(len(content) + len(chunk))
            content += chunk
        return bytes(content)

    def _expands(self, limit: str) -> DataError:
        return DataError(
            f"Its {self.size:,} bytes expand to more than {limit}, the limit for a file of that"
            " size. If it is real data, save it without compression, or as a plain CSV file."
        )
