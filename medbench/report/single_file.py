"""Writes one output file without ever replacing one that is not medbench's own, unchanged."""

from collections.abc import Iterable
from pathlib import Path

from medbench.core.files import write_atomically
from medbench.report.ledger import check_writable, checksum


class _LedgerBeside:
    """A hidden file beside the output holds its checksum, since a CSV has no place for one."""

    def __init__(self, path: Path) -> None:
        self.folder, self._name = path.parent, path.name
        self._path = path.with_name(f".{path.name}.medbench")

    def exports(self) -> set[tuple[str, str]]:
        text = self._path.read_text("ascii", "replace") if self._path.is_file() else ""
        return {(self._name, checksum) for checksum in text.split()}

    def set_exports(self, exports: Iterable[tuple[str, str]]) -> None:
        write_atomically(self._path, "".join(f"{x}\n" for _, x in sorted(exports)).encode())


def write_own_file(path: Path, content: bytes) -> None:
    path = path.resolve()
    if path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content:
        return
    ledger = _LedgerBeside(path)
    check_writable(ledger, [path.name])
    write_atomically(path, content)
    ledger.set_exports([(path.name, checksum(content))])
