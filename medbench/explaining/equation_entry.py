"""An equation as an entry for a spec, so that it can be tested or updated on other patients."""

import re

import numpy as np
import yaml

from medbench.core.formulas import quoted
from medbench.explaining.additive import Linear, Stated
from medbench.explaining.background import background
from medbench.explaining.terms import Term, equation_terms
from medbench.models.published.equation import MAX_TERMS
from medbench.report.wording import one_line


def equation_entry(equation: Linear | Stated) -> str | None:
    """The text of equation.yaml, if an `equation` model can hold this one."""
    saved, (first, *terms) = equation.saved, equation_terms(equation)
    if len(equation.targets) > 1 or equation.reads_whole_row or not 0 < len(terms) <= MAX_TERMS:
        return None
    intercept, stated, if_missing = float(first.coefficients[0]), {}, {}
    notes = [f"{equation.about.title()}. Put this in a spec, beside its `dataset`."]
    # Rare levels have no names here, so theirs is the effect of any level that is not listed.
    unlisted: dict[str, float] = {}
    for predictor in equation.predictors:
        fill, column = equation.fill(predictor.source), predictor.column
        if not predictor.is_category:
            if_missing[column] = f"{fill:.15g}"
            continue
        levels = saved.columns.levels[predictor.source]
        rare = [x for x in terms if x.feature == column and x.level and x.level not in levels]
        if rare:
            unlisted[column] = float(np.mean([x.coefficients[0] for x in rare]))
            notes.append(f"Any level of '{column}' that is not listed counts as a rare one.")
        if predictor.levels[int(fill)] == levels[int(fill)]:
            if_missing[column] = levels[int(fill)]
        terms = [x for x in terms if x not in rare]
    for term in terms:
        if coefficient := term.coefficients[0] - unlisted.get(term.feature, 0) * bool(term.level):
            stated[_text(term)] = float(coefficient)
    intercept += sum(unlisted.values())
    entry: dict[str, object] = {"name": "equation", "intercept": intercept}
    if equation.about.is_hazard:
        # That of a typical patient, since one at a sum of 0 may be too near 1 to write down.
        typical = equation.sums(background(saved, 1))[0, 0].clip(-6, 2)
        entry["baseline_survival"] = survival = float(f"{np.exp(-np.exp(typical)):.4g}")
        entry["intercept"] = float(intercept - np.log(-np.log(survival)))
    read = {x.feature for x in terms if _text(x) in stated}
    if isinstance(equation, Linear):
        if_missing = {column: value for column, value in if_missing.items() if column in read}
    entry |= {"terms": stated, "if_missing": if_missing}
    text = yaml.safe_dump({"model": [entry]}, allow_unicode=True, sort_keys=False, width=10_000)
    return "".join(f"# {one_line(note)}\n" for note in notes) + text


def _text(term: Term) -> str:
    column = quoted(term.feature)
    if term.kind == "stated":
        return term.name
    if term.formula:
        return re.sub(r"\bx\b", lambda _: column, term.formula)
    return f"{column}={'missing' if term.kind == 'missing' else quoted(term.level)}"
