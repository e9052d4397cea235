"""One reader a format, chosen by the file's ending. Each gives a Table."""

import gzip
import io
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import BinaryIO, cast

from medbench.core.errors import DataError, MedbenchError, listing, suggestion
from medbench.data.limits import check_bytes, read_within_limit
from medbench.data.readers.arrays import read_mat, read_npz
from medbench.data.readers.folder import IMAGE_SUFFIXES, read_image_folder
from medbench.data.readers.frames import frame_table, read_arff, read_parquet
from medbench.data.readers.grid import Request
from medbench.data.readers.r import read_r
from medbench.data.readers.text import read_delimited
from medbench.data.readers.workbook import read_workbook
from medbench.data.source import File
from medbench.data.table import Table

READERS = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".txt", ".dat", ".data"), read_delimited),
    **dict.fromkeys((".xlsx", ".xlsm"), read_workbook),
    **dict.fromkeys((".rda", ".rdata", ".rds"), read_r),
    **dict.fromkeys((".parquet", ".pq"), read_parquet),
    ".arff": read_arff,
    ".mat": read_mat,
    ".npz": read_npz,
}


def read_table(file: File, hints: Sequence[str] = (), *, transpose: bool = False) -> Table:
    """`hints` are names that the header is expected to hold."""
    request = Request(file, hints, transpose)
    origin = "The DataFrame" if file.path is None else file.path.name
    try:
        if file.path is None:
            return replace(frame_table(file.frame, request), origin=origin)
        if file.path.is_dir():
            return replace(read_image_folder(file.path), origin=origin, folder=file.path)
        suffix, content = _unpack(file.path, file.member)
        table = READERS[suffix](content, request)
        return replace(table, origin=origin, folder=file.path.parent)
    except MedbenchError as error:
        raise DataError(f"{origin}: {error}") from None
    except FileNotFoundError:
        raise DataError(f"There is no file {file.path}.") from None
    except Exception as error:
        # Each library has its own ways of failing on a damaged file.
        raise DataError(f"Cannot read {origin}: {error or type(error).__name__}") from error


def _unpack(path: Path, member: str | None) -> tuple[str, bytes]:
    check_bytes(path.stat().st_size)
    with path.open("rb") as stream:
        name, content = PurePosixPath(path.name.lower()), read_within_limit(stream)
    if name.suffix == ".zip":
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            entry = _member(archive, member)
            check_bytes(entry.file_size)
            name, content = PurePosixPath(entry.filename.lower()), archive.read(entry)
    if name.suffix == ".gz":
        name = PurePosixPath(name.stem)
        content = read_within_limit(cast(BinaryIO, gzip.open(io.BytesIO(content))))  # noqa: SIM115
    if name.suffix in IMAGE_SUFFIXES:
        raise DataError("It is one image. Give the folder that holds it.")
    if name.suffix not in READERS:
        raise DataError(f"medbench cannot read this format. Save it as one of {' '.join(READERS)}")
    if name.suffix in (".xlsx", ".xlsm", ".npz"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            check_bytes(sum(entry.file_size for entry in archive.infolist()))
    return name.suffix, content


def zip_members(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    """The tables in a zip, without the hidden copies that macOS adds."""
    return [
        entry
        for entry in archive.infolist()
        if (name := PurePosixPath(entry.filename.lower().removesuffix(".gz"))).suffix in READERS
        and not name.name.startswith(".")
    ]


def _member(archive: zipfile.ZipFile, wanted: str | None) -> zipfile.ZipInfo:
    entries = zip_members(archive)
    names = [entry.filename for entry in entries]
    if wanted is not None:
        entries = [x for x in entries if wanted in (x.filename, PurePosixPath(x.filename).name)]
        if not entries:
            raise DataError(f"It has no member '{wanted}'. {suggestion(wanted, names)}")
    if len(entries) != 1:
        raise DataError(f"Add `member`: one of {listing(names)}." if names else "It has no table.")
    return entries[0]
