"""An equation as a paper prints it: as ratios, and as coefficients to work out a risk by hand.

A ratio is named, and is for a round step or against a reference.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from medbench.core.arrays import Floats
from medbench.explaining.additive import Linear, Stated
from medbench.explaining.predictors import Predictor, number
from medbench.explaining.terms import Term, equation_terms, interval_text, odds_ratios
from medbench.report.blocks import Block, Interval, Paragraph, Table
from medbench.report.wording import ABSENT

# Of more terms than this, those of so many predictors are shown.
MAX_ROWS, _MAIN_PREDICTORS = 200, 30


class Ratio(NamedTuple):
    name: str
    # Such as "per 10 years" or "male v. female".
    comparison: str
    # The log of the ratio, its low end and its high end, for each target.
    logs: Floats


def ratios(linear: Linear) -> list[Ratio]:
    """Each predictor's ratios or, of very many, those of the ones that move the risk most."""
    by_feature: dict[str, list[Term]] = defaultdict(list)
    for term in _main_terms(linear, equation_terms(linear)):
        by_feature[term.feature].append(term)
    by_column = {x.column: x for x in linear.predictors}
    in_order = linear.saved.glossary.in_order([*by_column])
    return [ratio for x in in_order for ratio in _ratios_of(linear, by_column[x], by_feature[x])]


def _main_terms(linear: Linear | Stated, terms: list[Term]) -> list[Term]:
    if len(terms) <= MAX_ROWS or isinstance(linear, Stated):
        return terms
    order = np.argsort(-linear.sizes, kind="stable")[:_MAIN_PREDICTORS]
    kept = {"", *linear.saved.columns.names[linear.features[order]].tolist()}
    return [term for term in terms if term.feature in kept]


def _ratios_of(linear: Linear, predictor: Predictor, terms: list[Term]) -> Iterator[Ratio]:
    def level(term: Term) -> str:
        return linear.saved.glossary.level(term.feature, term.level)

    is_bent = any(term.kind == "spline" for term in terms)
    if is_bent and not (linear.reads_whole_row or linear.saved.training.is_blank):
        yield from _along_a_curve(linear, predictor, terms)
    for term in terms:
        if term.kind == "level":
            yield Ratio(predictor.name, f"{level(term)} v. {level(terms[0])}", term.logs)
        elif term.kind == "missing":
            fill = linear.fill(predictor.source)
            known = "known" if linear.reads_whole_row else predictor.text(fill, 3)
            yield Ratio(predictor.name, f"missing v. {known}", term.logs)
        elif term.kind == "number" and not is_bent:
            step, comparison = _step(linear, predictor, term)
            yield Ratio(predictor.name, comparison, step * term.logs)


def _step(linear: Linear, predictor: Predictor, term: Term) -> tuple[float, str]:
    """A round change in a term, of up to its interquartile range, and its description."""
    if len(values := predictor.few_values) == 2 and not linear.reads_whole_row:
        step = _changes(linear, predictor, values)[0].sum()
        return step, f"{predictor.text(values[1])} v. {predictor.text(values[0])}"
    if term.name != term.feature:
        is_doubling = term.name == f"log2({term.feature})"
        return 1, "per doubling" if is_doubling else f"per unit of {term.name}"
    first, q1, q3, last = map(predictor.quantile, (0.01, 0.25, 0.75, 0.99))
    spread, step = (q3 - q1) or (last - first) / 4, 1.0
    if spread > 0 and not values:
        power = 10 ** np.floor(np.log10(spread) + 1e-9)
        step = 5 * power if spread >= 5 * power else power
    return step, f"per {number(step)} {predictor.unit}".strip()


def _changes(linear: Linear, predictor: Predictor, values: list[float]) -> Floats:
    """How each of the equation's terms changes, from a predictor's first value to each other."""
    X = np.full((len(values), len(linear.saved.columns)), np.nan)
    X[:, predictor.source] = values
    terms = linear.terms(linear.values(X))
    return np.asarray(terms[1:] - terms[0])


def _along_a_curve(linear: Linear, predictor: Predictor, terms: list[Term]) -> Iterator[Ratio]:
    """A spline's two quartiles against its median, so that a U shows."""
    for shares in ((0.5, 0.25, 0.75), (0.5, 0.01, 0.99)):
        values = [float(f"{predictor.quantile(x):.3g}") for x in shares]
        if len(set(values)) > 1:
            break
    # The terms' own multiples of a standard error: Wald's, or Rubin's after imputation.
    multiple = np.fmax.reduce([x.margins / x.errors for x in terms if x.kind != "missing"])
    for value, changes in zip(values[1:], _changes(linear, predictor, values), strict=True):
        if value != values[0]:
            effect = linear.coefficients @ changes
            margin = multiple if np.isnan(multiple).all() else multiple * linear.errors_of(changes)
            comparison = f"{predictor.text(value, unit=False)} v. {predictor.text(values[0])}"
            logs = np.array([effect, effect - margin, effect + margin])
            yield Ratio(predictor.name, comparison, logs)


def _ratio_cell(logs: Floats) -> Interval:
    """A ratio and its interval, to two decimals unless it is very near 0 or 1."""
    value, low, high = odds_ratios(logs)
    spread = np.fmin(np.fmin(low, value), np.fmax(high - low, abs(value - 1)))
    places = int(np.clip(np.ceil(0.3 - np.log10(spread + 1e-12)), 2, 5))

    def text(x: float) -> str:
        return f"{x:.{places}f}" if 1e-5 <= x < 1e4 else f"{x:.2g}"

    return Interval(text(value), "" if np.isnan(low) else f"{text(low)}–{text(high)}")


def ratio_tables(linear: Linear) -> list[Table]:
    """A table for each class that has an equation."""
    found, note, tables = ratios(linear), interval_text(linear), []
    has_intervals = any(not np.isnan(x.logs[1]).all() for x in found)
    header = ("Predictor", "Comparison", linear.about.ratio_name + " (95% CI)" * has_intervals)
    if linear.equation.splines:
        note += " A spline is shown by values on each side of its median."
    if len(equation_terms(linear)) > MAX_ROWS and len(linear.features) > _MAIN_PREDICTORS:
        note += f" These are the main {_MAIN_PREDICTORS} of {len(linear.features):,} predictors."
    for at in range(len(linear.targets) if found else 0):
        rows = [(x.name, x.comparison, _ratio_cell(x.logs[:, at])) for x in found]
        tables.append(Table(header, rows, note, text_columns=2, title=subject(linear, at)))
    return tables


def subject(linear: Linear, at: int) -> str:
    about = linear.about
    against = f" against {linear.against}" if len(linear.targets) > 1 else ""
    when = "" if about.is_hazard else about.by_when
    adjusted = ", each adjusted for the other predictors" if len(linear.features) > 1 else ""
    outcome = linear.shown_targets[at].removesuffix(": yes")
    return f"{about.ratio_name}s{adjusted} (outcome: {outcome}{against}{when})"


def equation_blocks(equation: Linear | Stated) -> Iterator[Block]:
    saved, about, is_stated = equation.saved, equation.about, isinstance(equation, Stated)
    terms = _main_terms(equation, all_terms := equation_terms(equation))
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
    return *row, ABSENT if term.kind == "intercept" else _ratio_cell(term.logs[:, at])
