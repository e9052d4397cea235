"""A results folder's one store: an SQLite file of fits, by key, and the last finished run.

SQLite makes each write whole or absent, whenever the process dies, and its exclusive lock
keeps a second run out. The operating system frees that lock if the run is killed.
"""

import errno
import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import cast

from medbench.core.errors import MedbenchError, RunError
from medbench.core.state import Saved
from medbench.records.fits import Failure, TaskResult
from medbench.records.run import Run
from medbench.storage.codec import FormatError, decode, encode, is_intact
from medbench.storage.upgrades import upgrade_store

FORMAT = 3
STORE_NAME = "store.sqlite"

_APPLICATION_ID = int.from_bytes(b"medb")
_SCHEMA = f"""
BEGIN;
CREATE TABLE outcomes (key TEXT PRIMARY KEY, ok INTEGER NOT NULL, outcome BLOB NOT NULL);
CREATE TABLE run (id INTEGER PRIMARY KEY, run BLOB NOT NULL);
CREATE TABLE exports (name TEXT NOT NULL, sha256 TEXT NOT NULL, PRIMARY KEY (name, sha256));
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT};
COMMIT;
"""


class Store:
    def __init__(self, folder: Path, connection: sqlite3.Connection) -> None:
        self.folder, self._sql = folder, connection
        self._previewed: dict[tuple[str, ...], list[TaskResult]] = {}

    def finished_keys(self) -> set[str]:
        """The keys of intact fits. A damaged one reruns, and so does a failure, which may pass."""
        rows = self._sql.execute("SELECT key, CAST(outcome AS BLOB) FROM outcomes WHERE ok")
        return {key for key, blob in rows if blob and is_intact(blob)}

    def begin_run(self) -> None:
        """Drops the last run's record, which is out of date whether or not this one finishes."""
        with self._sql:
            self._sql.execute("DELETE FROM run")

    def add(self, results: Mapping[str, TaskResult]) -> None:
        with self._sql:
            self._insert(results)

    def _insert(self, results: Mapping[str, TaskResult]) -> None:
        rows = [(key, not isinstance(x, Failure), encode(x)) for key, x in results.items()]
        self._sql.executemany("INSERT OR REPLACE INTO outcomes VALUES (?, ?, ?)", rows)

    def preview(self, keys: list[str]) -> list[TaskResult]:
        """Reads results, and keeps them decoded for the next `results` call with these keys."""
        self._previewed[tuple(keys)] = decoded = self.results(keys)
        return decoded

    def results(self, keys: list[str]) -> list[TaskResult]:
        if (decoded := self._previewed.pop(tuple(keys), None)) is not None:
            return decoded
        query = "SELECT CAST(outcome AS BLOB) FROM outcomes WHERE key = ?"
        rows = [self._sql.execute(query, (key,)).fetchone() for key in keys]
        if not all(row and row[0] for row in rows):
            raise FormatError("a fit is missing")
        return [cast(TaskResult, decode(blob, Saved)) for (blob,) in rows]

    def save_run(self, run: Run, results: Mapping[str, TaskResult] | None = None) -> None:
        """Saves the record and any of its results together, or neither."""
        with self._sql:
            self._insert(results or {})
            self._sql.execute("INSERT OR REPLACE INTO run VALUES (0, ?)", (encode(run),))

    def run(self) -> Run:
        if (row := self._sql.execute("SELECT CAST(run AS BLOB) FROM run").fetchone()) is None:
            raise MedbenchError(
                f"The last run in {self.folder} has not finished. Run its spec again."
            )
        return decode(row[0] or b"", Run)

    def last_run(self) -> Run | None:
        """The record of the last run, unless that is unfinished or damaged."""
        try:
            return self.run()
        except (MedbenchError, FormatError):
            return None

    def exports(self) -> set[tuple[str, str]]:
        """The name and checksum of each file that medbench may have left in the folder."""
        return set(self._sql.execute("SELECT name, sha256 FROM exports"))

    def set_exports(self, exports: Iterable[tuple[str, str]]) -> None:
        with self._sql:
            self._sql.execute("DELETE FROM exports")
            self._sql.executemany("INSERT INTO exports VALUES (?, ?)", exports)


@contextmanager
def open_store(folder: Path, *, create: bool = False) -> Iterator[Store]:
    path = folder / STORE_NAME
    if not create and not path.is_file():
        raise MedbenchError(f"{folder} is not a results folder: it has no {STORE_NAME}.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        if error.errno in (errno.EACCES, errno.EROFS):
            raise _read_only(next(x for x in folder.absolute().parents if x.exists())) from None
        raise MedbenchError(f"Cannot make the folder {folder}: {error.strerror}.") from None
    if not os.access(folder, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
        raise _read_only(folder)
    try:
        with closing(sqlite3.connect(path, timeout=0.2)) as connection:
            _claim(connection, path)
            yield Store(folder, connection)
    except FormatError as error:
        raise MedbenchError(f"{path} is damaged: {error}. Run its spec again.") from None
    except sqlite3.Error as error:
        raise _explained(error, path) from None


def _claim(connection: sqlite3.Connection, path: Path) -> None:
    connection.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; ROLLBACK;")
    owner, version, tables = connection.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master)"
        " FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if tables and owner != _APPLICATION_ID:
        raise MedbenchError(f"{path} was not written by medbench. Choose another --out.")
    if version > FORMAT:
        raise MedbenchError(f"{path} has format {version}, from a newer medbench. Upgrade it.")
    connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;")
    if not tables:
        connection.executescript(_SCHEMA)
    elif version < FORMAT:
        upgrade_store(connection, version, FORMAT)


def _read_only(folder: Path) -> MedbenchError:
    return MedbenchError(f"{folder} is read-only. Make it writable, or use a folder that is.")


def _explained(error: sqlite3.Error, path: Path) -> MedbenchError:
    name = getattr(error, "sqlite_errorname", "")
    if name.startswith("SQLITE_BUSY"):
        return MedbenchError(
            f"Another run is writing to {path.parent}. Wait, or choose another --out."
        )
    if name.startswith(("SQLITE_READONLY", "SQLITE_PERM")):
        return _read_only(path.parent)
    if name in ("", "SQLITE_ERROR") or name.startswith(("SQLITE_NOTADB", "SQLITE_CORRUPT")):
        return MedbenchError(f"{path} is damaged, or was not written by medbench. Move it away.")
    return RunError(
        f"Cannot write to {path} ({error}). If the disk is full, free some space and run again:"
        " the finished tasks are kept."
    )
