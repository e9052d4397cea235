"""A folder of images with a subfolder for each class, or a zip of one."""

import os
import zipfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from medbench.core.errors import DataError, listing
from medbench.core.files import in_order
from medbench.core.findings import Finding
from medbench.data.limits import Limits
from medbench.data.readers.dicom import DICOM_SUFFIXES, has_pixels, is_dicom
from medbench.data.readers.pictures import PICTURE_SUFFIXES
from medbench.data.source import TESTING, TRAINING
from medbench.data.table import Table, counted_table, objects

IMAGE_SUFFIXES = (*PICTURE_SUFFIXES, *DICOM_SUFFIXES)
# Nobody takes these for images, so leaving them out needs no note.
_COMPANIONS = (".txt", ".md", ".csv", ".xlsx", ".json", ".xml", ".yaml", ".db", ".ini", "dicomdir")


def read_image_folder(folder: Path) -> Table:
    """The images and their classes, which may lie under train/ and test/."""
    files = in_order(path.relative_to(folder) for path in _files(folder))
    paths = [path for path in files if _is_image(folder / path)]
    if not paths:
        raise DataError("The folder holds no image that medbench reads, such as PNG or DICOM.")
    inner = [path for path in paths if len(path.parts) > 1]
    tops = [path.parts[0].lower() for path in inner]
    if depth := int(bool(tops) and set(tops) <= TRAINING | TESTING):
        paths = inner
    labels = [path.parts[depth] if len(path.parts) > depth + 1 else "" for path in paths]
    columns = {"image": objects([path.as_posix() for path in paths]), "label": objects(labels)}
    if depth and set(tops) & TRAINING and set(tops) & TESTING:
        columns["split"] = objects(tops)
    roles = {"id": "image", **{name: name for name in columns}}
    names, cells = list(columns), list(columns.values())
    table = counted_table(names, cells, roles=roles, line_word="image", folder=folder)
    if not (skipped := in_order(set(files) - set(paths))):
        return table
    named = listing([path.as_posix() for path in skipped], 3)
    note = (
        f"Of {len(files):,} files, {len(skipped):,} hold no image that medbench reads, or lie"
        f" outside the folder's parts, and are left out: {named}."
    )
    return table.noting(Finding("skipped_files", note))


def _files(folder: Path) -> Iterator[Path]:
    """Every visible file, also in linked folders."""
    for parent, folders, names in os.walk(folder, followlinks=True):
        real = Path(parent).resolve()
        # A link to a folder above it would repeat every image.
        folders[:] = [
            x for x in folders if x[0] != "." and not real.is_relative_to((real / x).resolve())
        ]
        yield from (
            Path(parent, x) for x in names if x[0] != "." and not x.lower().endswith(_COMPANIONS)
        )


def _is_image(path: Path) -> bool:
    return has_pixels(path) if is_dicom(path) else path.suffix.lower() in PICTURE_SUFFIXES


def holds_images(archive: zipfile.ZipFile) -> bool:
    return any(PurePosixPath(x.lower()).suffix in IMAGE_SUFFIXES for x in archive.namelist())


def unpacked(path: Path, limits: Limits) -> Path:
    """The zip's files, which stay unpacked for as long as the program runs."""
    return Path(_unpacked(path.resolve(), path.stat().st_mtime_ns, limits).name)


def unpacked_folder(path: Path, limits: Limits) -> Path:
    """The folder that holds the classes' folders, below any that merely wrap it."""
    folder = unpacked(path, limits)
    while len(inside := [x for x in folder.iterdir() if x.name[0] != "."]) == 1:
        if not (inside[0].is_dir() and any(x.is_dir() for x in inside[0].iterdir())):
            break
        folder = inside[0]
    return folder


@cache
def _unpacked(path: Path, modified: int, limits: Limits) -> "TemporaryDirectory[str]":
    folder = TemporaryDirectory(prefix="medbench-")
    with zipfile.ZipFile(path) as archive:
        for entry in archive.infolist():
            # Windows PowerShell writes its own separator.
            entry.filename = entry.filename.replace("\\", "/")
        entries = [x for x in archive.infolist() if not x.filename.startswith("__MACOSX/")]
        limits.check_bytes(sum(entry.file_size for entry in entries))
        archive.extractall(folder.name, entries)
    return folder
