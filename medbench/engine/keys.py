"""Keys made from content, so that changed data or code never serves an old result."""

import hashlib
import sys
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import scipy

from medbench.core.beside import beside
from medbench.core.digests import digest
from medbench.core.errors import SpecError
from medbench.core.plugin_loading import plugin_class
from medbench.core.samples import Samples
from medbench.core.shipped import PACKAGE
from medbench.engine.embedding import weights_version
from medbench.spec.record import E, entry_record

_COMPUTING_LAYERS = ("core", "stats", "models", "reducers", "spec", "records", "engine")
# Each plug-in file's checksum when it was first used, since Python never imports it again.
_as_imported: dict[tuple[type, Path], str] = {}


def data_checksum(data: Samples) -> str:
    columns = data.columns
    return digest(
        data.X,
        data.y,
        data.n_classes,
        data.groups,
        columns.names,
        columns.levels,
        columns.image_shape,
        *([] if data.originals is None else [x.checksum for x in data.originals]),
    )


@cache
def code_version() -> str:
    files = sorted(path for layer in _COMPUTING_LAYERS for path in (PACKAGE / layer).rglob("*.py"))
    return digest(np.__version__, scipy.__version__, *(x.read_text("utf-8") for x in files))


def entry_digest(entry: E) -> str:
    plugins = []
    for step in entry.steps:
        if step.is_plugin:
            with beside(step.folder):
                plugins.append(plugin_version(step.name))
    return digest(entry_record(entry), *plugins, *filter(None, map(weights_version, entry.steps)))


def plugin_version(dotted: str) -> str:
    """The versions and source behind the class. A user's own is read with the files around it."""
    cls, parts = plugin_class(dotted), []
    loaded = {getattr(x, "__dict__", {}).get("__file__") for x in list(sys.modules.values())}
    for base in cls.__mro__:
        package = sys.modules.get(base.__module__.partition(".")[0])
        parts.append(str(getattr(package, "__version__", "")))
        for path in _source_files(base, package):
            parts.append(hashlib.sha256(path.read_bytes()).hexdigest())
            if str(path) in loaded and _as_imported.setdefault((cls, path), parts[-1]) != parts[-1]:
                raise SpecError(f"{path} has changed since Python imported it. Restart Python.")
    return digest(*parts)


def _source_files(base: type, package: Any) -> list[Path]:
    module, top = (
        getattr(x, "__file__", None) for x in (sys.modules.get(base.__module__), package)
    )
    if module is None or not Path(module).is_file():
        return []
    if top is None or any(map(Path(module).is_relative_to, (sys.prefix, sys.base_prefix))):
        return [Path(module)]
    return sorted(Path(top).parent.glob("**/*.py" if hasattr(package, "__path__") else "*.py"))
