"""The `export` command: a saved model as a calculator that needs only a browser."""

import os
from pathlib import Path

from medbench.core.errors import MedbenchError
from medbench.core.findings import Finding
from medbench.explaining.calculator import calculator
from medbench.report.ledger import write_own_file
from medbench.storage.saved_model import load_model


def export(file: str | os.PathLike[str], out: str | os.PathLike[str]) -> list[Finding]:
    """Write the calculator of a `logistic`, `lasso` or `auto` model. Returns any notes on it."""
    path = Path(out)
    if path.suffix.lower() not in (".html", ".htm"):
        raise MedbenchError(f"A browser opens a calculator by its ending. Try {path.stem}.html.")
    if (saved := load_model(Path(file))).alignment is not None:
        raise MedbenchError(
            "This model was fitted with `align`, which needs a whole cohort's values, and a"
            " calculator takes one patient's. Use `medbench predict`, or fit without `align`."
        )
    page, findings = calculator(saved)
    write_own_file(path, page.encode(), saved.title)
    return findings
