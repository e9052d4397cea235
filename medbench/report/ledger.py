"""Writes output files without ever replacing or deleting a file that is not medbench's."""

import hashlib
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath
from typing import Protocol

from medbench.core.errors import MedbenchError, RunError, listing
from medbench.core.files import PARTIAL_SUFFIX, write_atomically

_ABOUT = "about:"


class Ledger(Protocol):
    """Remembers the name and checksum of each file that medbench wrote in `folder`."""

    folder: Path

    def exports(self) -> set[tuple[str, str]]: ...

    def set_exports(self, exports: Iterable[tuple[str, str]]) -> None: ...


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _ours(path: Path, name: str, known: set[tuple[str, str]]) -> bool:
    return path.is_file() and (name, checksum(path.read_bytes())) in known


def check_writable(ledger: Ledger, names: Iterable[str]) -> None:
    known, folder = ledger.exports(), ledger.folder
    foreign = [x for x in names if (folder / x).exists() and not _ours(folder / x, x, known)]
    if foreign:
        raise MedbenchError(
            f"In {folder}, medbench did not write {listing(foreign)}, or someone has changed that"
            " since. It will not overwrite it: move it away, or choose another --out."
        )


def _claimed(ledger: Ledger, name: str, subjects: Iterable[str]) -> set[tuple[str, str]]:
    """The entries that say what a file is about. Refuses one that is about something else."""
    marks = {(name, _ABOUT + checksum(subject.encode())) for subject in subjects}
    others = {x for x in ledger.exports() - marks if x[1].startswith(_ABOUT)}
    if others and (ledger.folder / name).exists():
        raise MedbenchError(
            f"{ledger.folder / name} is of another model, or of other patients. Move it away, or"
            " choose another --out."
        )
    return marks


def export(ledger: Ledger, files: Mapping[str, bytes], *subjects: str, prune: bool = True) -> None:
    """Writes the files, which are about the `subjects`: a model, and any rows.

    `prune` removes earlier exports that no longer apply, unless they were edited.
    """
    check_writable(ledger, files)
    known, folder = ledger.exports(), ledger.folder
    written = {(name, checksum(content)) for name, content in files.items()}
    written |= _claimed(ledger, next(iter(files), ""), subjects)
    # Both versions count as ours until the last file is in place, in case of a crash.
    ledger.set_exports(known | written)
    others = {(name, digest) for name, digest in known if name not in files}
    try:
        for parent in {(folder / name).parent for name in files}:
            for leftover in parent.glob(f".*{PARTIAL_SUFFIX}"):
                leftover.unlink()
        for name, content in files.items():
            write_atomically(folder / name, content)
        for name, _ in others if prune else ():
            inside = ".." not in PurePosixPath(name).parts and not Path(name).is_absolute()
            if inside and _ours(folder / name, name, known):
                (folder / name).unlink()
    except OSError as error:
        raise RunError(
            f"Cannot write in {folder} ({error.strerror}). The finished tasks are kept: put that"
            " right and run again."
        ) from None
    ledger.set_exports(written if prune else written | others)


class _LedgerBeside:
    """A ledger in a hidden file beside one output, since a CSV has no place for a checksum."""

    def __init__(self, path: Path) -> None:
        self.folder, self._name = path.parent, path.name
        self._path = path.with_name(f".{path.name}.medbench")

    def exports(self) -> set[tuple[str, str]]:
        text = self._path.read_text("ascii", "replace") if self._path.is_file() else ""
        return {(self._name, checksum) for checksum in text.split()}

    def set_exports(self, exports: Iterable[tuple[str, str]]) -> None:
        write_atomically(self._path, "".join(f"{x}\n" for _, x in sorted(exports)).encode())


def write_own_file(path: Path, content: bytes, *subjects: str) -> None:
    path = path.resolve()
    if path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content:
        return
    ledger = _LedgerBeside(path)
    check_writable(ledger, [path.name])
    entries = {(path.name, checksum(content)), *_claimed(ledger, path.name, subjects)}
    # Both versions count as ours until the file is in place, in case of a crash.
    ledger.set_exports(ledger.exports() | entries)
    write_atomically(path, content)
    ledger.set_exports(entries)
