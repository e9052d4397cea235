"""Sizes past which a file is refused."""

from typing import BinaryIO

from medbench.core.errors import DataError

MAX_BYTES = 2**30
MAX_CELLS = 150_000_000
MAX_CLASSES = 100


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise DataError(f"It is larger than the limit of {MAX_BYTES // 2**20:,} MiB, unpacked.")


def check_cells(count: int) -> None:
    if count > MAX_CELLS:
        raise DataError(f"It holds more than the limit of {MAX_CELLS:,} cells.")


def read_within_limit(stream: BinaryIO) -> bytes:
    chunks, size = [], 0
    while chunk := stream.read(2**24):
        size += len(chunk)
        check_bytes(size)
        chunks.append(chunk)
    return b"".join(chunks)
