"""The equation of `logistic`, `cox` or `lasso`: s = Σ coefficient·term, on raw values."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from medbench.core.arrays import Floats
from medbench.core.reducer import Selector
from medbench.explaining.additive import Linear, Stated, value_name
from medbench.reducers.sparing import bare
from medbench.reducers.tracing import Derivation
from medbench.report.sheet import Sheet, SheetRows

Kind = Literal["intercept", "number", "spline", "reference", "level", "missing", "stated"]


@dataclass(frozen=True, eq=False)
class Term:
    name: str
    kind: Kind
    # For each target. A standard error is NaN where none would be valid.
    coefficients: Floats
    errors: Floats
    # Half the width of the 95% interval.
    margins: Floats
    feature: str = ""
    level: str = ""
    # A number's or a spline's term, from the feature's value x, as a spreadsheet writes it.
    formula: str = ""
    # What the term is when the feature has a gap.
    if_missing: float = np.nan

    @property
    def logs(self) -> Floats:
        """The coefficients, the low ends of their 95% Wald intervals, and the high ends."""
        middle = self.coefficients
        return np.array([middle, middle - self.margins, middle + self.margins])


class NoIntervals(NamedTuple):
    reason: str
    advice: str = ""


def why_no_intervals(linear: Linear) -> NoIntervals | None:
    pipeline, cohort = linear.saved.pipeline, linear.saved.recalibrated_on
    if (calibrator := pipeline.calibrator) is not None and (cohort or calibrator.slope != 1):
        step = f"Recalibration in {cohort}" if cohort else "Calibration"
        which = "penalised" if linear.form.covariance is None else "fitted"
        return NoIntervals(
            f"{step} multiplied the {which} coefficients by {calibrator.slope:.3g}. The figures"
            " here include that, so no interval would be valid."
        )
    if linear.form.covariance is None:
        name = "cox" if linear.about.is_hazard else "logistic"
        return NoIntervals(
            "A penalty shrinks these coefficients, so no interval would be valid.",
            f"`{name}` with `penalty: none` gives Wald intervals.",
        )
    if linear.has_components:
        return NoIntervals(
            "The coefficients are carried back from principal components, and have no intervals."
        )
    steps = map(bare, pipeline.reducer.steps)
    if any(isinstance(x, Selector) and not x.needs.unlabelled for x in steps):
        return NoIntervals(
            "The predictors were selected by these same outcomes, so Wald intervals would be too"
            " narrow.",
            "For intervals, name the predictors in `features` instead of selecting them.",
        )
    return None


def interval_text(linear: Linear) -> str:
    """What the intervals are, or why there are none."""
    robust = ", from sandwich errors for weights or repeated patients" * linear.form.is_robust
    why, pooling = why_no_intervals(linear), linear.form.pooling
    text = why.reason if why else f"CI, confidence interval, by Wald's method{robust}."
    if pooling is not None:
        text += f" Missing values were imputed {pooling.count} times, and pooled by Rubin's rules."
    return text


def equation_terms(linear: Linear | Stated) -> list[Term]:
    """The intercept, then each feature's terms. Without intervals, those of 0 are left out."""
    if isinstance(linear, Stated):
        return _stated_terms(linear)
    errors = np.array([linear.equation.standard_errors, linear.equation.margins()])
    if is_brief := why_no_intervals(linear) is not None:
        errors = np.full(errors.shape, np.nan)
    at_gap, columns = linear.terms(linear.values_at_levels[-1:])[0], linear.saved.columns
    splines = [(x, j) for x in linear.equation.splines for j in range(len(x.knots) - 2)]
    by_feature: dict[int, list[int]] = defaultdict(list)
    for index, column in enumerate(linear.term_columns.tolist()):
        by_feature[linear.derivations[column].source].append(index)

    def term(index: int) -> Term:
        derivation = linear.derivations[linear.term_columns[index]]
        feature, formula = str(columns.names[derivation.source]), _formula(derivation)
        figures = linear.coefficients[:, index], errors[0, :, index], errors[1, :, index], feature
        if derivation.kind == "missing":
            return Term(f"{feature}=missing", "missing", *figures, if_missing=1.0)
        # Scaling and undoing it leave an error in the last digits.
        name, fill = value_name(linear.saved, derivation), float(f"{at_gap[index].round(14):z.12g}")
        if index < len(linear.derivations):
            return Term(name, "number", *figures, formula=formula, if_missing=fill)
        spline, j = splines[index - len(linear.derivations)]
        formula = _spline_formula(formula, spline.knots, j)
        return Term(name + "'" * (j + 1), "spline", *figures, formula=formula, if_missing=fill)

    intercept, terms = linear.intercept, []
    for source in linear.features.tolist() if is_brief else sorted(by_feature):
        kinds = {x: linear.derivations[linear.term_columns[x]].kind for x in by_feature[source]}
        if coded := [x for x in kinds if kinds[x] == "level"]:
            levels, shift = _levels(linear, coded, errors)
            intercept = intercept + shift
            terms += levels
        others = [term(x) for kind in ("value", "missing") for x in kinds if kinds[x] == kind]
        terms += [x for x in others if x.coefficients.any() or not is_brief]
    error, margin = errors[:, :, -1]
    return [Term("intercept", "intercept", intercept, error, margin, formula="1"), *terms]


def _stated_terms(stated: Stated) -> list[Term]:
    names, unknown = stated.saved.columns.names, np.array([np.nan])
    terms = [Term("intercept", "intercept", stated.intercept, unknown, unknown, formula="1")]
    at_gap = stated.terms.values(np.full((1, len(names)), np.nan))[0]
    for at, (text, read) in enumerate(zip(stated.terms.texts, stated.columns_read, strict=True)):
        feature, fill = (str(names[read[0]]), at_gap[at]) if len(read) == 1 else ("", np.nan)
        figures = stated.coefficients[[at]], unknown, unknown
        terms.append(Term(text, "stated", *figures, feature, if_missing=fill))
    return terms


def _levels(linear: Linear, coded: list[int], errors: Floats) -> tuple[list[Term], Floats]:
    """A category's terms against a reference level, and that level's share of the intercept."""
    first, columns = linear.derivations[coded[0]], linear.saved.columns
    feature, names = str(columns.names[first.source]), linear.saved.level_names(first.source)
    indicators = linear.values_at_levels[np.ix_(first.seen, coded)].round(12)
    effects = indicators @ linear.coefficients[:, coded].T
    # A level that the fit left at 0 keeps a sparse model sparse.
    shift = effects[effects.any(axis=1).argmin()]
    error_of = {linear.derivations[x].code: errors[:, :, x] for x in coded}
    terms = []
    for code, effect in zip(first.seen, effects - shift, strict=True):
        error, margin = error_of.get(code, np.full((2, len(effect)), np.nan))
        kind: Kind = "level" if effect.any() else "reference"
        name, fill = f"{feature}={names[code]}", float(code == first.fill)
        terms.append(Term(name, kind, effect, error, margin, feature, names[code], if_missing=fill))
    return sorted(terms, key=lambda term: term.kind != "reference"), shift


def _formula(derivation: Derivation) -> str:
    text = "x"
    for kind, a, b in derivation.operations:
        text = {
            "scale": f"(({_less(text, a)})*{b:.12g})",
            "clip": f"min(max({text}, {a:.12g}), {b:.12g})",
            "log2": f"log(max({text}, {a:.12g}), 2)",
        }.get(kind, f"{kind}({text})")
    return text


def _less(text: str, value: float) -> str:
    return f"{text} {'+' if value < 0 else '-'} {abs(value):.12g}"


def _spline_formula(x: str, t: Floats, j: int) -> str:
    cube, before_last, last = (f"max({_less(x, knot)}, 0)^3" for knot in (t[j], t[-2], t[-1]))
    a, b = (t[-1] - t[j]) / (t[-1] - t[-2]), (t[-2] - t[j]) / (t[-1] - t[-2])
    return f"({cube} - {a:.15g}*{before_last} + {b:.15g}*{last})/{(t[-1] - t[0]) ** 2:.15g}"


def odds_ratios(log_odds: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return np.exp(log_odds)


def terms_sheet(linear: Linear | Stated) -> Sheet:
    """The table of terms.csv."""
    terms = equation_terms(linear)
    ratio, blocks = "hazard_ratio" if linear.about.is_hazard else "odds_ratio", []
    facts = ("feature", "kind", "level", "formula", "if_missing")
    for target, logs in zip(linear.target_names, np.array([x.logs for x in terms]).T, strict=True):
        block: SheetRows = {"term": [x.name for x in terms], "coefficient": logs[0]}
        block |= dict(zip((ratio, "lo", "hi"), odds_ratios(logs), strict=True))
        block |= {"coefficient_lo": logs[1], "coefficient_hi": logs[2], "class": target}
        blocks.append(block | {name: [getattr(x, name) for x in terms] for name in facts})
    return Sheet(blocks)
