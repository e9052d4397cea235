"""Bundled and downloadable datasets, as tables with their usual roles."""

import hashlib
import io
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from medbench.core.downloads import cache_folder
from medbench.core.files import write_atomically
from medbench.core.shipped import shipped
from medbench.data.catalogue import parsers
from medbench.data.catalogue.datasets import CATALOGUE
from medbench.data.catalogue.download import fetch_files, remotes
from medbench.data.readers import read_table
from medbench.data.source import File
from medbench.data.table import Table, counted_table

__all__ = ["CATALOGUE", "catalogue_table"]


def catalogue_table(name: str) -> Table:
    if not CATALOGUE[name].bundled:
        return replace(_downloaded(name), origin=name)
    path = next(shipped("datasets").glob(f"{name}.*"))
    table = read_table(File(path=path, encoding="utf-8", decimal="."))
    return replace(table, origin=name, roles={**table.roles, "label": CATALOGUE[name].label})


def _downloaded(name: str) -> Table:
    """The parsed table. R files take seconds, so it is cached, under the code and the files."""
    version = hashlib.sha256(Path(parsers.__file__).read_bytes() + repr(remotes(name)).encode())
    cached = cache_folder() / "parsed" / f"{name}-{version.hexdigest()[:16]}.npz"
    with suppress(OSError, ValueError, EOFError, BadZipFile):
        return _unpacked(cached.read_bytes())
    table = parsers.PARSERS.get(name, parsers.parse_shape_set)(fetch_files(remotes(name)))
    content = _packed(table)
    with suppress(OSError):  # A read-only home costs time, not the run.
        write_atomically(cached, content)
    return _unpacked(content)


def _packed(table: Table) -> bytes:
    texts = {
        f"text{at}": x.astype(np.str_) for at, x in enumerate(table.cells) if x.dtype.hasobject
    }
    numbers = np.array([x for x in table.cells if not x.dtype.hasobject], dtype=np.float64)
    arrays: dict[str, Any] = {"names": table.names, "roles": list(table.roles.items()), **texts}
    np.savez(stream := io.BytesIO(), numbers=numbers, **arrays)
    return stream.getvalue()


def _unpacked(content: bytes) -> Table:
    arrays = dict(np.load(io.BytesIO(content)))
    names, numbers = arrays["names"].tolist(), iter(arrays["numbers"])
    texts = (arrays.get(f"text{at}") for at in range(len(names)))
    cells = [next(numbers) if text is None else text.astype(object) for text in texts]
    return counted_table(names, cells, roles=dict(arrays["roles"].tolist()))
