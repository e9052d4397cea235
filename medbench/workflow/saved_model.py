"""A whole fitted pipeline in one file of arrays and JSON."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from medbench.core.errors import MedbenchError
from medbench.core.files import write_atomically
from medbench.core.samples import Columns
from medbench.core.state import Saved, decode, encode
from medbench.engine.pipeline import Pipeline

FORMAT = 1

_MAGIC = b"medbench model "
_DIGEST_BYTES = 32


@dataclass(frozen=True, kw_only=True, eq=False)
class SavedModel(Saved):
    pipeline: Pipeline
    columns: Columns
    classes: tuple[str, ...]
    # How the training file was read, so that new files are read the same way.
    reading: dict[str, Any]
    # The dataset, the entries, what tuning chose, and the software.
    about: dict[str, Any]


def is_saved_model(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(len(_MAGIC)) == _MAGIC


def save_model(model: SavedModel, path: Path) -> None:
    content = encode(model)
    write_atomically(
        path, b"%s%d\n" % (_MAGIC, FORMAT) + hashlib.sha256(content).digest() + content
    )


def load_model(path: Path) -> SavedModel:
    if not path.is_file() or not is_saved_model(path):
        raise MedbenchError(f"{path} is not a model that `medbench fit` saved.")
    heading, _, rest = path.read_bytes().partition(b"\n")
    if (found := heading.removeprefix(_MAGIC)).isdigit() and int(found) > FORMAT:
        raise MedbenchError(f"{path} has format {int(found)}, from a newer medbench. Upgrade it.")
    content = rest[_DIGEST_BYTES:]
    if hashlib.sha256(content).digest() != rest[:_DIGEST_BYTES]:
        raise MedbenchError(f"{path} is damaged: its checksum does not match.")
    try:
        model = decode(content)
    except (KeyError, ValueError, TypeError) as error:
        raise MedbenchError(f"{path} holds what this medbench does not know: {error}.") from None
    if not isinstance(model, SavedModel):
        raise MedbenchError(f"{path} is damaged: it holds no model.")
    return model
