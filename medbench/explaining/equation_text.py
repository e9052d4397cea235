"""An equation set out for a reader, so that a risk can be worked out by hand."""

from collections.abc import Iterator

import numpy as np

from medbench.explaining.additive import Linear, Stated
from medbench.explaining.ratios import main_terms, ratio_cell
from medbench.explaining.terms import Term, equation_terms
from medbench.report.blocks import Block, Interval, Paragraph, Table
from medbench.report.wording import ABSENT


def equation_blocks(equation: Linear | Stated) -> Iterator[Block]:
    saved, about, is_stated = equation.saved, equation.about, isinstance(equation, Stated)
    terms = all_terms = equation_terms(equation)
    if isinstance(equation, Linear):
        terms = main_terms(equation, terms)
    yield Paragraph(f"Multiply each term by its coefficient and add them up. {_link(equation)}")
    units = "the file's own units" if saved.alignment is None else "training's units, once aligned"
    note = f"Numbers are in {units}. A level or a condition is 1 if it holds, and otherwise 0."
    if not is_stated:
        note += " A level that is not listed counts as missing."
    if len(terms) < len(all_terms):
        note += f" These are the main terms of {len(all_terms):,}."
    named = saved.glossary.with_unit
    header = ("Term", "Coefficient", "Term if missing", *[about.ratio_name] * is_stated)
    for at, name in enumerate(equation.shown_targets):
        rows = [(named(x.name), *_figures(x, at, ratio=is_stated)) for x in terms]
        yield Table(header, rows, note, title=f"The equation for '{name}'{about.by_when}")
    if derived := [(named(x.name), x.formula) for x in terms if x.formula not in ("", "1", "x")]:
        title = "The terms that are worked out from x, their predictor's value"
        yield Table(("Term", "Formula"), derived, text_columns=2, title=title)


def _link(equation: Linear | Stated) -> str:
    """How the sum becomes a risk."""
    outcome = f"'{equation.shown_targets[0]}'{equation.about.by_when}"
    if equation.about.is_hazard:
        return (
            f"The sum s is the log cumulative hazard of {outcome}, and the risk by then is"
            " 1 − exp(−exp(s)). The intercept is the log of the baseline hazard."
        )
    if len(equation.targets) == 1:
        return f"The sum s is the log odds of {outcome}, and the risk is 1/(1 + exp(−s))."
    return (
        f"A class's sum s is its log odds against {equation.against}, whose own s is 0. Its risk"
        " is exp(s) over the total of exp(s) for all the classes."
    )


def _figures(term: Term, at: int, *, ratio: bool) -> tuple[str | Interval, ...]:
    fill = "" if np.isnan(term.if_missing) else f"{term.if_missing:.6g}"
    row = f"{term.coefficients[at]:z.6g}", fill
    if not ratio:
        return row
    return *row, ABSENT if term.kind == "intercept" else ratio_cell(term.logs[:, at])
