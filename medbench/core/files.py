"""Files and paths, treated alike on every system."""

import os
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path, PurePath
from typing import TypeVar

P = TypeVar("P", bound=PurePath)

PARTIAL_SUFFIX = ".medbench-partial"


def write_atomically(path: Path, content: bytes) -> None:
    """Writes a file so that nobody ever sees half of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}{PARTIAL_SUFFIX}")
    try:
        partial.write_bytes(content)
        try:
            partial.replace(path)
        except PermissionError as error:
            # Windows lets no one replace a file that a program such as Excel has open.
            reason = f"{path.name} is open in another program, or is read-only"
            raise PermissionError(error.errno, reason) from None
    finally:
        partial.unlink(missing_ok=True)


def in_order(paths: Iterable[P]) -> list[P]:
    """Sorts paths. Their own order ignores case on Windows, and macOS may spell accents apart."""
    return sorted(paths, key=lambda path: [unicodedata.normalize("NFC", x) for x in path.parts])


def path_from(folder: Path, path: Path) -> str:
    """The path as a spec in `folder` must give it. A full path stays as it is."""
    if path.is_absolute():
        return path.as_posix()
    # On Windows, no relative path leads to another drive.
    with suppress(ValueError):
        return Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix()
    return path.resolve().as_posix()


def stem_of(path: Path) -> str:
    """The name of a file or folder, without an ending such as .csv or .csv.gz."""
    return Path(path.name.removesuffix(".gz")).stem or path.resolve().name
