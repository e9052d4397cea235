"""Keys made from content, so that changed data or code never serves an old result."""

import hashlib
import json
import sys
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import scipy

from medbench.core.plugin import plugin_class
from medbench.core.samples import Samples
from medbench.core.shipped import PACKAGE

_COMPUTING_LAYERS = ("core", "stats", "models", "reducers", "spec", "engine")


def digest(*parts: Any) -> str:
    """Of arrays and of anything that JSON holds."""
    state = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            state.update(f"{part.dtype.str}{part.shape}".encode())
            state.update(np.ascontiguousarray(part).view(np.uint8).data)
        else:
            state.update((part if isinstance(part, str) else json.dumps(part)).encode() + b"\0")
    return state.hexdigest()[:32]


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
    )


@cache
def code_version() -> str:
    files = sorted(path for layer in _COMPUTING_LAYERS for path in (PACKAGE / layer).rglob("*.py"))
    return digest(np.__version__, scipy.__version__, *(x.read_text("utf-8") for x in files))


def plugin_version(dotted: str) -> str:
    """The source of the class and its bases, and the versions of their packages."""
    parts = []
    for base in plugin_class(dotted).__mro__:
        package = sys.modules.get(base.__module__.partition(".")[0])
        file = getattr(sys.modules.get(base.__module__), "__file__", None)
        content = Path(file).read_bytes() if file and Path(file).is_file() else b""
        parts += [str(getattr(package, "__version__", "")), hashlib.sha256(content).hexdigest()]
    return digest(*parts)
