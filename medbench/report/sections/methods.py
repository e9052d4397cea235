"""The methods for a paper, the settings behind them, and the works that they cite."""

import tomllib
from collections.abc import Iterator
from pathlib import Path

from medbench.analysis.cohorts import CohortResult
from medbench.analysis.memo import remembered
from medbench.analysis.runs import Analysis
from medbench.report.blocks import Block, Bullets, Heading, Paragraph, Table
from medbench.report.document import section
from medbench.report.methods.inference import comparison_sentences, measure_sentences
from medbench.report.methods.models import ModelProse
from medbench.report.methods.settings import settings_rows
from medbench.report.methods.study import study_sentences
from medbench.spec.entries import options_text

# Each work in full, by the words that cite it, in the order of their authors.
_REFERENCES = Path(__file__).parents[1] / "methods" / "references.toml"


@section(50, "closing", only="files")
def methods(analysis: Analysis) -> Iterator[Block]:
    if paragraphs := _paragraphs(analysis):
        yield Heading("Methods", 2)
        yield from (Paragraph(" ".join(sentences)) for sentences in paragraphs)


@section(5, "end", only="files")
def settings(analysis: Analysis) -> Iterator[Block]:
    cohorts = _with_results(analysis)
    cells = [x.cell for cohort in cohorts for x in cohort.cells if x.ok]
    if rows := settings_rows([*(x.model for x in cells), *(x.reducer for x in cells)]):
        frozen = cohorts[0].record.frozen
        note = f"Training chose {options_text(frozen.chosen)}." if frozen and frozen.chosen else ""
        title = "Settings of each method, as medbench names them."
        yield Heading("Settings")
        yield Table(["Name", "Method", "Settings"], rows, note, text_columns=3, title=title)


@section(90, "end", only="files")
def references(analysis: Analysis) -> Iterator[Block]:
    text = " ".join(methods_sentences(analysis))
    works = tomllib.loads(_REFERENCES.read_text("utf-8"))
    if cited := [Paragraph(work) for words, work in works.items() if words in text]:
        yield Heading("References", 2)
        yield Bullets(cited)


def methods_sentences(analysis: Analysis) -> list[str]:
    return [sentence for paragraph in _paragraphs(analysis) for sentence in paragraph]


def _with_results(analysis: Analysis) -> list[CohortResult]:
    return [cohort for cohort in analysis.cohorts if any(cell.ok for cell in cohort.cells)]


@remembered
def _paragraphs(analysis: Analysis) -> list[list[str]]:
    if not (cohorts := _with_results(analysis)):
        return []
    versions = analysis.run.environment.versions
    software = (
        f"Analyses used medbench {versions['medbench']} (Python {versions['python']}, NumPy"
        f" {versions['numpy']}, SciPy {versions['scipy']}) with seed {analysis.run.seed}; the"
        " supplement lists each method's settings."
    )
    return [
        [*study_sentences(cohorts)],
        [*ModelProse(analysis.run, cohorts).sentences()],
        [*measure_sentences(cohorts)],
        [*comparison_sentences(analysis, cohorts), software],
    ]
