"""A zip of images, which is unpacked for as long as the program runs."""

import zipfile
from functools import cache
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from medbench.data.limits import Limits
from medbench.data.readers.image_folder import IMAGE_SUFFIXES


def holds_images(archive: zipfile.ZipFile) -> bool:
    return any(PurePosixPath(x.lower()).suffix in IMAGE_SUFFIXES for x in archive.namelist())


def unpacked(path: Path, limits: Limits) -> Path:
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
