"""The page and the files of `explain`."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from medbench.core.protocols import Describes
from medbench.core.reducer import Selector
from medbench.engine.embedding import without_network
from medbench.explaining import effect_figures
from medbench.explaining.about_model import (
    class_names,
    decision_text,
    model_name,
    origin_text,
    ratio_name,
    sum_name,
)
from medbench.explaining.additive import Additive, Curved, Linear, Stated
from medbench.explaining.background import background_text
from medbench.explaining.contributions import Contributions, scorer
from medbench.explaining.curves_figure import curves_figure
from medbench.explaining.equation_entry import equation_entry
from medbench.explaining.equation_text import equation_blocks
from medbench.explaining.feature_curves import (
    Curve,
    curves_sheet,
    feature_curves,
    named,
)
from medbench.explaining.influences import influences
from medbench.explaining.nomogram import MAX_RULERS, nomogram
from medbench.explaining.partial_dependence import partial_dependence
from medbench.explaining.points import NoPoints, Score
from medbench.explaining.points_page import accuracy_text, method_text, points_page
from medbench.explaining.predictors import Predictor
from medbench.explaining.ratios import MAX_ROWS, ratio_tables
from medbench.explaining.terms import (
    Term,
    equation_terms,
    terms_sheet,
    why_no_intervals,
)
from medbench.reducers.impute import Impute
from medbench.reducers.one_hot import OneHot
from medbench.reducers.sparing import bare
from medbench.report.blocks import Block, Figure, Heading, Paragraph, Picture, Table
from medbench.report.rules import Rule, box_rules, main_rules
from medbench.report.sheet import Sheet, SheetRows
from medbench.report.wording import counted, percent, printable
from medbench.spec.entries import options_text
from medbench.storage.saved_model import SavedModel

_MAX_RULES_A_CLASS = 10
_NOT_CAUSES = "This page describes the model, and not what a change would do to a patient."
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
        return equation_terms(self.additive) if isinstance(self.additive, Linear | Stated) else []

    @cached_property
    def _all_curves(self) -> list[Curve]:
        additive, summary = self.additive, self.saved.training
        return feature_curves(additive, summary) if additive and not summary.is_blank else []

    @property
    def _has_products(self) -> bool:
        """Whether a predictor's own terms would give a wrong idea of its effect."""
        return isinstance(self.additive, Stated) and self.additive.interacts

    @property
    def curves(self) -> list[Curve]:
        """The curves, unless every one is straight."""
        is_bent = any(x.kind in ("spline", "stated") for x in self.terms) and not self._has_products
        return self._all_curves if is_bent or isinstance(self.additive, Curved) else []

    @cached_property
    def entry(self) -> str | None:
        return equation_entry(self.additive) if isinstance(self.additive, Linear | Stated) else None

    @cached_property
    def score(self) -> Score | NoPoints | None:
        """The equation's score of points, or why it has none."""
        try:
            return Score(self.additive) if isinstance(self.additive, Linear | Stated) else None
        except NoPoints as reason:
            return reason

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
        if isinstance(additive, Linear | Stated):
            sheets["terms"] = terms_sheet(additive, self.terms)
        if additive and self.curves:
            sheets["curves"] = curves_sheet(self.curves, additive.target_names)
        if isinstance(self.score, Score):
            sheets |= self.score.sheets()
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

    def texts(self, drawn: list[Block]) -> dict[str, bytes]:
        """Its other files, given its blocks once their figures are drawn."""
        texts = {} if self.tree is None else {"tree.txt": printable(self.tree + "\n")}
        if self.entry:
            texts["equation.yaml"] = self.entry
        if isinstance(self.score, Score):
            pictures = (x for x in drawn if isinstance(x, Picture) and x.path.endswith("nomogram"))
            texts["points.html"] = points_page(self.score, next(pictures, None))
        return {name: text.encode() for name, text in texts.items()}

    def blocks(self) -> Iterator[Block | Figure]:
        about = self.saved.provenance
        chosen = f" The fit chose {options_text(about.chosen)}." if about.chosen else ""
        yield Heading(f"{about.dataset}: {model_name(self.saved)}", 1)
        yield from self._opening()
        yield Paragraph(decision_text(self.saved), "verdict")
        yield Paragraph(f"Model: {origin_text(self.saved)}{chosen} {_NOT_CAUSES}", "quiet")
        for note in (*(x for x in about.findings if x.code == "fit"), *self.saved.caveats):
            yield Paragraph(f"Note: {note.message}", "warning")
        if isinstance(self.additive, Linear) and (tables := ratio_tables(self.additive)):
            yield Heading(f"{ratio_name(self.saved)}s", 2)
            yield from tables
            if (no_intervals := why_no_intervals(self.additive)) and no_intervals.advice:
                yield Paragraph(no_intervals.advice, "quiet")
            yield from filter(None, [effect_figures.ratio_figure(self.additive)])
        if self.additive and self.curves:
            yield Heading("Curves", 2)
            if isinstance(self.additive, Curved):
                yield Paragraph(
                    f"A constant, a curve for each predictor and their interactions, which no"
                    f" curve shows, add up to the {sum_name(self.saved)}."
                )
            curves = [named(x, Predictor(self.saved, x.source)) for x in self.curves]
            yield curves_figure(curves, self.additive.shown_targets, self.additive.quantity())
        if isinstance(self.additive, Linear | Stated):
            yield Heading("The equation", 2)
            yield from equation_blocks(self.additive)
            typed = " equation.yaml has them as a model for a spec." * bool(self.entry)
            yield Paragraph(f"terms.csv has every term, with all its digits.{typed}", "quiet")
        yield from self._points()
        yield from self._rules()
        if self.contributions:
            yield from self._contributions(self.contributions)
        elif without_network(self.saved.pipeline)[0] is not None:
            yield Paragraph(
                "This model reads a pretrained network's description of each image, whose numbers"
                " have no meaning of their own. So it has no equation and no contributions."
            )
        elif not (self.terms or self.curves or self.rules or self.tree):
            yield Paragraph(
                "This model has no equation, curves or rules. Give `explain` a file of patients"
                " for each one's contributions, or fit `logistic`, `lasso` or `auto` on a table's"
                " own columns.",
                "warning",
            )

    def _opening(self) -> Iterator[Block]:
        if self.additive is None or self._has_products:
            split = scorer(self.saved)
            yield from influences(self.saved, partial_dependence(self.saved, split), split.targets)
        else:
            yield from influences(self.saved, self._all_curves, self.additive.targets)

    def _points(self) -> Iterator[Block | Figure]:
        if isinstance(self.score, NoPoints):
            yield Paragraph(f"This equation has no score of points: {self.score}.", "quiet")
        elif self.score is not None:
            yield Heading("Points and a nomogram", 2)
            yield Paragraph(
                "points.html has a score of whole points and the risk for each total, to print on"
                f" one page. {accuracy_text(self.score)} {method_text(self.score)}"
            )
            too_many = f"A nomogram would need over {MAX_RULERS} rulers, so there is none."
            yield nomogram(self.score) or Paragraph(too_many, "quiet")

    def _rules(self) -> Iterator[Block]:
        if not self.rules and self.tree is None:
            return
        yield Heading("Rules", 2)
        steps = self.saved.pipeline.reducer.steps
        if not all(isinstance(bare(step), Selector | Impute | OneHot) for step in steps):
            label = self.saved.provenance.reducer.label
            yield Paragraph(f"The values are those after `{label}`, not the file's.", "warning")
        if self.tree is not None:
            lines = self.tree.splitlines()
            caption = (
                "A leaf shows its class, then (training rows/those that it gets wrong). tree.txt"
                f" has all {counted(len(lines), 'line')}. A small leaf {_SINGLE_PATIENTS}"
            )
            rows = [(x.replace("|   ", "│\u2003"),) for x in lines[:MAX_ROWS]]
            yield Table(("Branch",), rows, caption, title="The tree")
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
        yield Table(header, shown, caption, text_columns=3, title="The main rules")

    def _contributions(self, contributions: Contributions) -> Iterator[Block | Figure]:
        yield Heading("Contributions", 2)
        total, how = sum_name(self.saved), "They are exact."
        if not contributions.is_exact:
            total, how = "score", "They are sampled Shapley values, so small ones are uncertain."
        yield Paragraph(
            f"contributions.csv splits the {total} of {counted(len(contributions.scores), 'row')}"
            f" into a baseline and a contribution from each predictor. {how} The baseline is the"
            f" mean for {background_text(self.saved)}."
        )
        if contributions.features and contributions.given.any():
            yield effect_figures.contributions_figure(contributions, total, self.saved.glossary)
