"""The page and the files of `explain`."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from medbench.core.protocols import Describes
from medbench.core.reducer import Selector
from medbench.explaining import effect_figures
from medbench.explaining.about_model import (
    by_when,
    class_names,
    decision_text,
    model_name,
    origin_text,
    ratio_name,
    sum_name,
)
from medbench.explaining.additive import Additive, Curved, Linear
from medbench.explaining.background import background_text
from medbench.explaining.contributions import Contributions
from medbench.explaining.curves_figure import curves_figure
from medbench.explaining.feature_curves import Curve, curves_sheet, feature_curves
from medbench.explaining.terms import (
    Term,
    equation_terms,
    odds_ratios,
    terms_sheet,
    why_no_intervals,
)
from medbench.reducers.impute import Impute
from medbench.reducers.one_hot import OneHot
from medbench.report.blocks import Block, Figure, Heading, Interval, Paragraph, Table
from medbench.report.rules import Rule, box_rules, main_rules
from medbench.report.sheet import Sheet, SheetRows
from medbench.report.wording import ABSENT, counted, percent, printable
from medbench.spec.entries import options_text
from medbench.storage.saved_model import SavedModel

_MAX_ROWS, _MAX_RULES_A_CLASS = 200, 10
_NOT_CAUSES = "These describe the model, and not what a change would do to a patient."
_SINGLE_PATIENTS = "describes single patients: share this only as you would share the data."


@dataclass(eq=False)
class Page:
    saved: SavedModel
    additive: Additive | None
    contributions: Contributions | None = None
    # The `row`, `id` and `warning` of each patient in `contributions`.
    keys: SheetRows = field(default_factory=dict)

    @cached_property
    def terms(self) -> list[Term]:
        return equation_terms(self.additive) if isinstance(self.additive, Linear) else []

    @cached_property
    def curves(self) -> list[Curve]:
        additive, summary = self.additive, self.saved.training
        is_bent = isinstance(additive, Curved) or any(x.kind == "spline" for x in self.terms)
        return (
            feature_curves(additive, summary)
            if additive and is_bent and not summary.is_blank
            else []
        )

    @cached_property
    def rules(self) -> list[Rule]:
        names, rules = class_names(self.saved), self.saved.rules
        return (
            box_rules(rules, [names[x] for x in self.saved.pipeline.model.present_])
            if rules
            else []
        )

    @property
    def _has_support(self) -> bool:
        return any(rule.train_support or rule.train_unlabelled for rule in self.rules)

    @cached_property
    def tree(self) -> str | None:
        model = self.saved.pipeline.model
        return model.describe(class_names(self.saved)) if isinstance(model, Describes) else None

    def sheets(self) -> dict[str, Sheet]:
        sheets, additive = {}, self.additive
        if isinstance(additive, Linear):
            sheets["terms"] = terms_sheet(additive, self.terms)
        if additive and self.curves:
            sheets["curves"] = curves_sheet(self.curves, additive.target_names)
        if self.rules:
            counts = (
                ()
                if self._has_support
                else ("train_support", "train_precision", "train_unlabelled")
            )
            sheets["rules"] = Sheet(
                {"rule": n} | {x: y for x, y in rule._asdict().items() if x not in counts}
                for n, rule in enumerate(self.rules, start=1)
            )
        if self.contributions:
            sheets["contributions"] = self.contributions.sheet(self.keys)
        return sheets

    def texts(self) -> dict[str, bytes]:
        return {} if self.tree is None else {"tree.txt": printable(self.tree + "\n").encode()}

    def blocks(self) -> Iterator[Block | Figure]:
        about = self.saved.provenance
        chosen = f" The fit chose {options_text(about.chosen)}." if about.chosen else ""
        yield Heading(f"{about.dataset}: {model_name(self.saved)}", 1)
        yield Paragraph(origin_text(self.saved) + chosen)
        yield Paragraph(decision_text(self.saved), "verdict")
        for note in (*(x for x in about.findings if x.code == "fit"), *self.saved.caveats):
            yield Paragraph(f"Note: {note.message}", "warning")
        if isinstance(self.additive, Linear):
            yield from self._equation(self.additive)
        if self.additive and self.curves:
            yield Heading("Curves", 2)
            if isinstance(self.additive, Curved):
                yield Paragraph(
                    f"A constant, a curve for each feature and the features' interactions, which no"
                    f" curve shows, add up to the {sum_name(self.saved)}. {_NOT_CAUSES}"
                )
            yield curves_figure(self.curves, self.additive.target_names, self.additive.quantity())
        yield from self._rules()
        if self.contributions:
            yield from self._contributions(self.contributions)
        elif not (self.terms or self.curves or self.rules or self.tree):
            yield Paragraph(
                "This model has no equation, curves or rules. Give `explain` a file of patients"
                " for each one's contributions, or fit `logistic`, `lasso` or `auto` on a table's"
                " own columns.",
                "warning",
            )

    def _equation(self, linear: Linear) -> Iterator[Block | Figure]:
        terms, names, reason = (
            self._main_terms(linear),
            linear.target_names,
            why_no_intervals(linear),
        )
        yield Heading("The equation", 2)
        if self.saved.pipeline.model.models_hazard:
            yield Paragraph(
                "Multiply each term by its coefficient and add them up. The sum s is the log"
                f" cumulative hazard of '{names[0]}'{by_when(self.saved)}, and the risk by then is"
                " 1 − exp(−exp(s)). The intercept is the log of the baseline hazard."
            )
        elif len(linear.classes) == 2:
            yield Paragraph(
                f"Multiply each term by its coefficient and add them up. The sum s is the log odds"
                f" of '{names[0]}'{by_when(self.saved)}, and the risk is 1/(1 + exp(−s))."
            )
        else:
            yield Paragraph(
                "Multiply each term by its coefficient and add them up. A class's sum s is its log"
                f" odds against {linear.against()}, whose own s is 0. Its risk is exp(s) over the"
                " total of exp(s) for all the classes."
            )
        yield Paragraph(
            "Numbers are in the file's own units. A term with “=” is 1 if it holds, and otherwise"
            f" 0. A level that is not listed counts as a gap. {_NOT_CAUSES}",
            "quiet",
        )
        errors = (
            ", from sandwich errors for weights or repeated patients"
            if linear.form.is_robust
            else ""
        )
        caption = reason or f"95% Wald intervals{errors}."
        if len(terms) < len(self.terms):
            caption += f" These are the main terms; terms.csv has all {len(self.terms):,}."
        for at, name in enumerate(names):
            if len(names) > 1:
                yield Heading(f"'{name}' against {linear.against()}")
            ratio = ratio_name(self.saved) + ("" if reason else " (95% CI)")
            header = ("Term", "Coefficient", ratio, "Term at a gap")
            yield Table(header, [_term_row(x, at, self._is_bent(x)) for x in terms], caption)
        if derived := [x for x in terms if x.formula not in ("", "1", "x")]:
            rows = [(x.name, x.formula) for x in derived]
            yield Table(("Term", "Formula"), rows, "x is the column's value.", text_columns=2)
        straight = [x for x in terms[1:] if not self._is_bent(x)]
        if len(names) == 1 and 0 < len(straight) <= 2 * effect_figures.MAX_LINES:
            yield effect_figures.odds_ratio_figure(
                straight, names[0], self._spreads(linear), ratio_name(self.saved)
            )

    def _spreads(self, linear: Linear) -> dict[str, float]:
        """Each measurement's interquartile range, to one significant digit."""
        summary = self.saved.training
        names, spreads = self.saved.columns.names, summary.quantile(0.75) - summary.quantile(0.25)
        measured = (x for x in linear.features if x not in summary.levels and spreads[x] > 0)
        return {str(names[x]): float(f"{spreads[x]:.1g}") for x in measured}

    def _is_bent(self, term: Term) -> bool:
        return term.kind in ("number", "spline") and term.feature in self._bent_features

    @cached_property
    def _bent_features(self) -> set[str]:
        return {term.feature for term in self.terms if term.kind == "spline"}

    def _main_terms(self, linear: Linear) -> list[Term]:
        """All the terms or, if very many, those of the features that move the log odds most."""
        if len(self.terms) <= _MAX_ROWS:
            return self.terms
        order = np.argsort(-linear.sizes, kind="stable")[: effect_figures.MAX_LINES]
        kept = {"", *self.saved.columns.names[linear.features[order]].tolist()}
        return [term for term in self.terms if term.feature in kept]

    def _rules(self) -> Iterator[Block]:
        if not self.rules and self.tree is None:
            return
        yield Heading("Rules", 2)
        steps = self.saved.pipeline.reducer.steps
        if not all(isinstance(step, Selector | Impute | OneHot) for step in steps):
            label = self.saved.provenance.reducer.label
            yield Paragraph(f"The values are those after `{label}`, not the file's.", "warning")
        if self.tree is not None:
            lines = self.tree.splitlines()
            caption = (
                "A leaf shows its class, then (training rows/those that it gets wrong). tree.txt"
                f" has all {counted(len(lines), 'line')}. A small leaf {_SINGLE_PATIENTS}"
            )
            rows = [(x.replace("|   ", "│\u2003"),) for x in lines[:_MAX_ROWS]]
            yield Table(("The tree",), rows, caption)
            return
        width = 5 if self._has_support else 3
        header = ("Rule", "If", "Then", "Training support", "Training precision (%)")[:width]
        shown = [
            (str(n), x.in_units, x.then, str(x.train_support), percent(x.train_precision))[:width]
            for n, x in main_rules(self.rules, _MAX_RULES_A_CLASS)
        ]
        caption = (
            f"Each class's main rules; rules.csv has all {len(self.rules):,}. A rule is a box,"
            " widened to whole levels of up to 30 columns, and the model goes by the nearest box."
            f" Training figures flatter a rule. A small box {_SINGLE_PATIENTS}"
        )
        yield Table(header, shown, caption, text_columns=3)

    def _contributions(self, contributions: Contributions) -> Iterator[Block | Figure]:
        yield Heading("Contributions", 2)
        total, how = sum_name(self.saved), "They are exact."
        if not contributions.is_exact:
            total, how = "score", "They are sampled Shapley values, so small ones are uncertain."
        yield Paragraph(
            f"contributions.csv splits the {total} of {counted(len(contributions.scores), 'row')}"
            f" into a baseline and a contribution from each feature. {how} The baseline is the mean"
            f" for {background_text(self.saved)}. {_NOT_CAUSES}"
        )
        if contributions.features and contributions.given.any():
            yield effect_figures.contributions_figure(contributions, total)


def _term_row(term: Term, at: int, is_bent: bool) -> tuple[str | Interval, ...]:
    value, low, high = odds_ratios(np.append(term.coefficients[at], term.limits[:, at]))
    # An odds ratio for one small unit lies very near 1.
    digits = int(np.clip(2.7 - np.log10(abs(value - 1) + 1e-12), 3, 7))
    limits = "" if np.isnan(low) else f"{low:.{digits}g}–{high:.{digits}g}"
    ratio: str | Interval = Interval(f"{value:.{digits}g}", limits)
    if term.kind == "reference":
        ratio = "reference"
    elif is_bent:
        ratio = "see its curve"
    elif term.kind == "intercept":
        ratio = ABSENT
    fill = "" if np.isnan(term.if_missing) else f"{term.if_missing:.6g}"
    return term.name, f"{term.coefficients[at]:z.6g}", ratio, fill
