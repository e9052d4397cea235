"""Keys made from content, so that changed data or code never serves an old result."""

from functools import cache

import numpy as np
import scipy

from medbench.core.beside import beside
from medbench.core.content import code_checksum
from medbench.core.digests import digest
from medbench.core.files import in_order
from medbench.core.plugin_loading import plugin_class
from medbench.core.samples import Samples
from medbench.core.shipped import PACKAGE
from medbench.engine.embedding import weights_version
from medbench.spec.record import E, entry_record

_COMPUTING_LAYERS = ("core", "stats", "models", "reducers", "spec", "records", "engine")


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
        *([] if columns.always is None else [columns.always]),
        *([] if data.originals is None else [x.checksum for x in data.originals]),
    )


@cache
def code_version() -> str:
    files = in_order(
        path for layer in _COMPUTING_LAYERS for path in (PACKAGE / layer).rglob("*.py")
    )
    return digest(np.__version__, scipy.__version__, *(x.read_text("utf-8") for x in files))


def entry_digest(entry: E) -> str:
    plugins = []
    for step in entry.steps:
        if step.is_plugin and step.given is None:
            with beside(step.folder):
                plugins.append(code_checksum(plugin_class(step.name)))
    return digest(entry_record(entry), *plugins, *filter(None, map(weights_version, entry.steps)))
