"""A run's equations in its report and in terms.csv. They are those that `explain` gives."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from medbench.analysis.cells import CellResult
from medbench.analysis.cohorts import CohortResult
from medbench.analysis.memo import remembered
from medbench.analysis.runs import Analysis
from medbench.explaining.additive import Linear, Stated, additive_form
from medbench.explaining.equation_tables import equation_blocks, ratio_tables
from medbench.explaining.terms import terms_sheet
from medbench.report.blocks import Block, Heading, Paragraph, Table
from medbench.report.cohort_words import model_name, row_noun
from medbench.report.document import section
from medbench.report.result_tables import cell_keys
from medbench.report.sheet import Sheet
from medbench.report.wording import counted
from medbench.storage.saved_model import SavedModel

# Longer tables of ratios go to the supplement.
_MAX_ROWS = 25


def _equations(cohort: CohortResult) -> Iterator[tuple[CellResult, Linear | Stated]]:
    """The cells that have an equation, best first."""
    for cell in cohort.ordered:
        for saved in cell.explained(SavedModel):
            if isinstance(form := additive_form(saved), Linear | Stated):
                yield cell, form


def terms_table(analysis: Analysis) -> dict[str, Sheet]:
    blocks = [
        cell_keys(cohort, cell) | dict(block)
        for cohort in analysis.cohorts
        for cell, form in _equations(cohort)
        for block in terms_sheet(form).blocks
    ]
    return {"terms": Sheet(blocks)} if blocks else {}


@remembered
def _best(cohort: CohortResult) -> list[tuple[CellResult, Linear | Stated, list[Table]]]:
    """The report's one equation, with its ratios. A comparison of datasets shows none."""
    found = []
    for cell, form in islice(_equations(cohort), int(cohort.is_whole_study)):
        trained = counted(form.saved.provenance.n_rows, row_noun(cohort))
        origin = f"one fit of {model_name(cohort, cell)} to the {trained} of development"
        origin += ", later recalibrated" * bool(form.saved.recalibrated_on)
        which = f", from {cell.label}" * (len(cohort.cells) > 1)
        tables = [
            replace(x, title=x.title + which, caption=f"Estimates are from {origin}. {x.caption}")
            for x in (ratio_tables(form) if isinstance(form, Linear) else ())
        ]
        found.append((cell, form, tables))
    return found


def _are_long(tables: list[Table]) -> bool:
    return sum(len(table.rows) for table in tables) > _MAX_ROWS


@section(50, only="files")
def ratios(cohort: CohortResult) -> Iterator[Block]:
    for cell, form, tables in _best(cohort):
        if tables:
            elsewhere = f"The supplement has the {form.about.ratio_name.lower()}s of {cell.label}."
            yield Heading("Predictors")
            yield from [Paragraph(elsewhere)] if _are_long(tables) else tables


@section(50, "supplement", only="files")
def equation(cohort: CohortResult) -> Iterator[Block]:
    for cell, form, tables in _best(cohort):
        yield Heading(f"The equation of {model_name(cohort, cell)}")
        yield from tables if _are_long(tables) else ()
        yield from equation_blocks(form)
