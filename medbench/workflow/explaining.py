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
from medbench.explaining.about_model import model_name
from medbench.explaining.additive import additive_form
from medbench.explaining.contributions import contributions
from medbench.explaining.page import Page
from medbench.report.blocks import Block
from medbench.report.document import Document
from medbench.report.figures.style import style
from medbench.report.ledger import export
from medbench.report.renderers.html import render_html
from medbench.report.sheet import Sheet
from medbench.storage.saved_model import load_model
from medbench.workflow.new_rows import model_input, name_of, open_new
from medbench.workflow.outputs import Tables

PAGE = "explanation.html"


class Explained(Tables):
    """The tables of `explain` as DataFrames: any terms, curves, points, rules, contributions."""

    def __init__(
        self,
        folder: Path,
        files: list[str],
        sheets: dict[str, Sheet],
        blocks: list[Block],
        findings: list[Finding],
    ) -> None:
        super().__init__(folder, sheets)
        self.files, self.blocks, self.findings = files, blocks, findings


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
    saved, document, findings = load_model(Path(file)), Document(), list[Finding]()
    with one_thread(), style():
        page = Page(saved, additive_form(saved))
        if data is not None:
            new = open_new(saved, data, missing, file_keys=file_keys)
            rows = model_input(saved, new, force=force, withhold=True)
            page.contributions = contributions(saved, page.additive, rows.X).without(rows.withheld)
            page.keys, findings = rows.keys | {"warning": rows.warnings}, rows.findings
        document.add(page.blocks())
        sheets = page.sheets()
    files = {PAGE: render_html(document.blocks, model_name(saved)).encode()}
    files |= {f"{name}.csv": sheet.csv() for name, sheet in sheets.items()}
    files |= page.texts(document.blocks) | document.files
    export(_Ledger(folder), files, saved.title, *(() if data is None else (name_of(data),)))
    return Explained(folder, list(files), sheets, document.blocks, findings)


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
