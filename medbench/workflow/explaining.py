"""The `explain` command: what a saved model is, and why it gives each patient their score."""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from medbench.core.errors import MedbenchError
from medbench.core.files import write_atomically
from medbench.core.findings import Finding
from medbench.data.source import Codes
from medbench.engine.task import one_thread
from medbench.explaining.additive import additive_form
from medbench.explaining.contributions import Contributions
from medbench.explaining.page import Page
from medbench.report.figures.style import style
from medbench.report.ledger import export
from medbench.report.renderers.html import render_html
from medbench.storage.saved_model import load_model
from medbench.workflow.new_rows import model_input, name_of, open_new
from medbench.workflow.outputs import Tables

PAGE = "explanation.html"


class Explained(Tables):
    """The tables of `explain` as DataFrames: any terms, curves, points, rules, contributions."""

    def __init__(self, folder: Path, page: Page, files: list[str], findings: list[Finding]) -> None:
        super().__init__(folder, page.sheets)
        self.files, self.blocks, self.findings = files, page.document.blocks, findings


def explain(
    file: str | os.PathLike[str],
    data: Any = None,
    out: str | os.PathLike[str] | None = None,
    *,
    missing: Codes = (),
    force: bool = False,
    **file_keys: Any,
) -> Explained:
    """Write a saved model's equation, curves or rules and, given rows, their contributions.

    The rows and the other keys are those of `predict`. `out` defaults to results/MODEL-explained.
    """
    folder = Path("results", f"{Path(file).stem}-explained") if out is None else Path(out)
    if folder.exists() and not folder.is_dir():
        raise MedbenchError(f"{folder} is a file, and `explain` writes a folder.")
    saved, findings = load_model(Path(file)), list[Finding]()
    with one_thread(), style():
        additive = additive_form(saved)
        if data is None:
            page = Page(saved, additive)
            page.end_without_patients()
        else:
            new = open_new(saved, data, missing, file_keys=file_keys)
            rows = model_input(saved, new, force=force, withhold=True)
            found, findings = Contributions(saved, additive, rows.X), rows.findings
            found.withhold(rows.withheld)
            page = Page(saved, additive)
            page.add_contributions(found, rows.keys | {"warning": rows.warnings})
    files = {PAGE: render_html(page.document.blocks, page.about.name).encode()}
    files |= {f"{name}.csv": sheet.csv() for name, sheet in page.sheets.items()}
    files |= {name: text.encode() for name, text in page.texts.items()} | page.document.files
    export(_Ledger(folder), files, saved.title, *(() if data is None else (name_of(data),)))
    return Explained(folder, page, list(files), findings)


class _Ledger:
    """The ledger of the files that `explain` wrote in a folder, as a store keeps for a run."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._path = folder, folder / ".medbench-explain.json"

    def exports(self) -> set[tuple[str, str]]:
        # Without a readable ledger every file counts as the user's, which is the safe side.
        with suppress(OSError, ValueError, TypeError):
            return {(str(x), str(y)) for x, y in json.loads(self._path.read_bytes())}
        return set()

    def set_exports(self, exports: Iterable[tuple[str, str]]) -> None:
        write_atomically(self._path, json.dumps(sorted(exports)).encode())
