"""One reader a format, chosen by the file's ending. Each gives a Table."""

import bz2
import gzip
import io
import lzma
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath
from typing import IO, Any

from medbench.core.errors import DataError, MedbenchError, listing, suggestion
from medbench.core.findings import StopError
from medbench.data.limits import Limits, check_columns
from medbench.data.readers.arff import read_arff
from medbench.data.readers.dicom import with_patients
from medbench.data.readers.frames import frame_table, read_parquet
from medbench.data.readers.gct import read_cls, read_gct
from medbench.data.readers.h5ad import read_h5ad
from medbench.data.readers.image_folder import (
    IMAGE_SUFFIXES,
    holds_images,
    read_image_folder,
    unpacked,
    unpacked_folder,
)
from medbench.data.readers.named_arrays import read_mat, read_npz
from medbench.data.readers.r import read_r
from medbench.data.readers.request import UNKNOWN_CODE_PAGE, Reader, Request
from medbench.data.readers.statistical import read_statistical
from medbench.data.readers.text import read_delimited
from medbench.data.readers.workbook import read_workbook
from medbench.data.source import File
from medbench.data.table import Table, column_name

_UNPACKERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}

READERS: dict[str, Reader] = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".txt", ".dat", ".data", ".all-data"), read_delimited),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), read_workbook),
    **dict.fromkeys((".rda", ".rdata", ".rds"), read_r),
    **dict.fromkeys((".parquet", ".pq"), read_parquet),
    **dict.fromkeys((".sav", ".zsav"), partial(read_statistical, "sav")),
    ".por": partial(read_statistical, "por"),
    ".dta": partial(read_statistical, "dta"),
    ".sas7bdat": partial(read_statistical, "sas7bdat"),
    ".xpt": partial(read_statistical, "xport"),
    ".arff": read_arff,
    ".mat": read_mat,
    ".npz": read_npz,
    ".gct": read_gct,
    ".cls": read_cls,
    ".h5ad": read_h5ad,
}


def read_table(
    file: File,
    hints: Sequence[str] = (),
    *,
    transpose: bool = False,
    verbatim: Sequence[str] = (),
    numeric: Sequence[str] = (),
) -> Table:
    """The file's table, by the reader of its format.

    `hints` are names that the header is expected to hold. The `verbatim` columns keep their
    spelling, and the `numeric` ones ignore their value labels.
    """
    verbatim, numeric = ([column_name(x).casefold() for x in xs] for xs in (verbatim, numeric))
    request = Request(file, hints, transpose, verbatim, numeric)
    try:
        table = replace(_read(request), origin=request.origin, colour=file.channels == "colour")
        check_columns(len(table.names))
        return with_patients(table)
    except StopError:
        raise
    except MedbenchError as error:
        raise DataError(f"{request.origin}: {error}") from None
    except UnicodeError:
        raise DataError(f"{request.origin}: {UNKNOWN_CODE_PAGE}") from None
    except FileNotFoundError:
        raise DataError(f"There is no file {file.path}.") from None
    except Exception as error:
        # Each library has its own ways of failing on a damaged file.
        reason = str(error) or type(error).__name__
        raise DataError(f"Cannot read {request.origin}: {reason}") from error


def _read(request: Request) -> Table:
    path = request.file.path
    if path is None:
        return frame_table(request.file.frame, request)
    if path.is_dir():
        return read_image_folder(path)
    name, folder, member = PurePosixPath(path.name.lower()), path.parent, request.file.member
    # Stacks of masks are mostly black, and pack more tightly than any table.
    limits = Limits(path.stat().st_size, 3 if name.suffix in (".npz", ".mat") else 1)
    limits.check_bytes(limits.size)
    stream: IO[bytes]
    with path.open("rb") as stream:
        if name.suffix == ".zip":
            archive = zipfile.ZipFile(stream)
            if holds_images(archive) and member is None and not _tables(archive):
                return read_image_folder(unpacked_folder(path, limits))
            entry = _member(archive, member)
            if holds_images(archive):
                # The table's paths lead to the images that were packed with it.
                inner = entry.filename.replace("\\", "/").lstrip("/")
                folder = (unpacked(path, limits) / inner).parent
            limits.check_bytes(entry.file_size)
            name = PurePosixPath(entry.filename.lower())
            stream = io.BytesIO(limits.read(archive.open(entry)))
        if unpack := _UNPACKERS.get(name.suffix):
            name, stream = PurePosixPath(name.stem), io.BytesIO(limits.read(unpack(stream)))
        table = _reader(name.suffix)(stream, request._replace(limits=limits))
    return replace(table, folder=folder)


def _reader(suffix: str) -> Reader:
    if suffix in IMAGE_SUFFIXES:
        raise DataError("It is one image. Give the folder that holds it.")
    if suffix not in READERS:
        raise DataError(f"medbench cannot read this format. Save it as one of {' '.join(READERS)}")
    return READERS[suffix]


def _tables(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    """The tables in a zip, without the hidden copies that macOS adds."""
    return [
        entry
        for entry in archive.infolist()
        if (name := PurePosixPath(entry.filename.lower().removesuffix(".gz"))).suffix in READERS
        and not name.name.startswith(".")
    ]


def _member(archive: zipfile.ZipFile, wanted: str | None) -> zipfile.ZipInfo:
    entries = _tables(archive)
    names = [entry.filename for entry in entries]
    if wanted is not None:
        entries = [x for x in entries if wanted in (x.filename, PurePosixPath(x.filename).name)]
        if not entries:
            raise DataError(f"It has no member '{wanted}'. {suggestion(wanted, names)}")
    if len(entries) != 1:
        raise DataError(f"Add `member`: one of {listing(names)}." if names else "It has no table.")
    return entries[0]
