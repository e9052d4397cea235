"""`export`: a saved model as a calculator that needs only a browser."""

import hashlib
import os
from pathlib import Path

from medbench.core.errors import MedbenchError
from medbench.core.files import write_atomically
from medbench.core.findings import Finding
from medbench.explaining.calculator import calculator
from medbench.storage.saved_model import load_model


def export(file: str | os.PathLike[str], out: str | os.PathLike[str]) -> list[Finding]:
    """Write the calculator of a `logistic`, `lasso` or `auto` model. Returns any notes on it."""
    path = Path(out)
    if path.suffix.lower() not in (".html", ".htm"):
        raise MedbenchError(f"A browser opens a calculator by its ending. Try {path.stem}.html.")
    if path.exists() and not (path.is_file() and _is_untouched(path.read_bytes())):
        raise MedbenchError(
            f"{path} is not a calculator that medbench wrote, or someone has changed it since."
            " Move it away, or choose another --out."
        )
    page, findings = calculator(load_model(Path(file)))
    write_atomically(path, page.encode() + _seal(page.encode()))
    return findings


def _seal(page: bytes) -> bytes:
    return f"\n<!-- medbench calculator {hashlib.sha256(page).hexdigest()} -->\n".encode()


def _is_untouched(content: bytes) -> bool:
    return content.endswith(_seal(content[: -len(_seal(b""))]))
