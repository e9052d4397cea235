"""The page and the files of `explain`."""

import numpy as np

from medbench.core.protocols import Describes
from medbench.core.reducer import Selector
from medbench.engine.embedding import without_network
from medbench.explaining.about_model import About
from medbench.explaining.additive import Additive, Curved, Linear, Stated
from medbench.explaining.contributions import Contributions, Scorer
from medbench.explaining.curves_figure import curves_figure
from medbench.explaining.effect_figures import contributions_figure, ratio_figure
from medbench.explaining.equation_entry import equation_entry
from medbench.explaining.equation_tables import MAX_ROWS, equation_blocks, ratio_tables
from medbench.explaining.feature_curves import Curve, curves_sheet, feature_curves
from medbench.explaining.influences import influences
from medbench.explaining.nomogram import MAX_RULERS, nomogram
from medbench.explaining.partial_dependence import partial_dependence
from medbench.explaining.points import NoPoints, Score
from medbench.explaining.points_page import method_text, points_page
from medbench.explaining.terms import equation_terms, terms_sheet, why_no_intervals
from medbench.reducers.impute import Impute
from medbench.reducers.one_hot import OneHot
from medbench.reducers.sparing import bare
from medbench.report.blocks import Block, Figure, Heading, Paragraph, Picture, Table
from medbench.report.document import Document
from medbench.report.rules import Rule, box_rules, main_rules
from medbench.report.sheet import Sheet, SheetRows
from medbench.report.wording import counted, percent, printable
from medbench.spec.entries import options_text
from medbench.storage.saved_model import SavedModel

_MAX_RULES_A_CLASS = 10
_NOT_CAUSES = "This page describes the model, and not what a change would do to a patient."
_SINGLE_PATIENTS = "describes single patients: share this only as you would share the data."
_READS_A_NETWORK = (
    "This model reads a pretrained network's description of each image, whose numbers have no"
    " meaning of their own. So it has no equation and no contributions."
)
_NOTHING_TO_SHOW = (
    "This model has no equation, curves or rules. Give `explain` a file of patients for each one's"
    " contributions, or fit `logistic`, `lasso` or `auto` on a table's own columns."
)


class Page:
    """An explanation. Each section adds its blocks to the `document`, and its tables and files."""

    def __init__(self, saved: SavedModel, additive: Additive | None) -> None:
        self.saved, self.about, self.document = saved, About(saved), Document()
        self.sheets, self.texts = dict[str, Sheet](), dict[str, str]()
        # Under a stated product, a predictor's own terms would give a wrong idea of its effect.
        if additive is None or (isinstance(additive, Stated) and additive.interacts):
            scorer = Scorer(saved)
            self._opening(partial_dependence(scorer), scorer.targets)
            curves = []
        else:
            joint = float(additive.sizes[-1]) if additive.interacts else 0.0
            self._opening(curves := feature_curves(additive), additive.targets, joint)
        if isinstance(additive, Linear | Stated):
            self._equation(additive, curves)
            self._points(additive)
        elif additive is not None:
            self._curves(additive, curves)
        self._rules()

    def _add(self, *blocks: Block | Figure | None) -> None:
        self.document.add(x for x in blocks if x is not None)

    def _opening(self, curves: list[Curve], targets: list[int], interactions: float = 0) -> None:
        about, source = self.about, self.saved.provenance
        chosen = f" The fit chose {options_text(source.chosen)}." if source.chosen else ""
        self._add(Heading(f"{source.dataset}: {about.name}", 1))
        self._add(*influences(about, curves, targets, interactions))
        self._add(Paragraph(about.decision(), "verdict"))
        self._add(Paragraph(f"Model: {about.origin()}{chosen} {_NOT_CAUSES}", "quiet"))
        for note in (*(x for x in source.findings if x.code == "fit"), *self.saved.caveats):
            self._add(Paragraph(f"Note: {note.message}", "warning"))

    def _curves(self, additive: Additive, curves: list[Curve]) -> None:
        if not curves:
            return
        self.sheets["curves"] = curves_sheet(curves, additive.target_names)
        self._add(Heading("Curves", 2))
        if isinstance(additive, Curved):
            parts = "A constant, a curve for each predictor and their interactions, which no curve"
            self._add(Paragraph(f"{parts} shows, add up to the {self.about.sum_name}."))
        self._add(curves_figure(additive, curves))

    def _equation(self, equation: Linear | Stated, curves: list[Curve]) -> None:
        self.sheets["terms"] = terms_sheet(equation)
        if isinstance(equation, Linear) and (tables := ratio_tables(equation)):
            self._add(Heading(f"{self.about.ratio_name}s", 2), *tables)
            if (no_intervals := why_no_intervals(equation)) and no_intervals.advice:
                self._add(Paragraph(no_intervals.advice, "quiet"))
            self._add(ratio_figure(equation))
        # Straight lines would add nothing to the ratios.
        if any(x.kind in ("spline", "stated") for x in equation_terms(equation)):
            self._curves(equation, curves)
        note = "terms.csv has every term, with all its digits."
        if entry := equation_entry(equation):
            self.texts["equation.yaml"] = entry
            note += " equation.yaml has them as a model for a spec."
        self._add(Heading("The equation", 2), *equation_blocks(equation), Paragraph(note, "quiet"))

    def _points(self, equation: Linear | Stated) -> None:
        try:
            score = Score(equation)
        except NoPoints as reason:
            self._add(Paragraph(f"This equation has no score of points: {reason}.", "quiet"))
            return
        text = (
            "points.html has a score of whole points and the risk for each total, to print on one"
            f" page. {method_text(score)}"
        )
        too_many = f"A nomogram would need over {MAX_RULERS} rulers, so there is none."
        self._add(Heading("Points and a nomogram", 2), Paragraph(text))
        self._add(nomogram(score) or Paragraph(too_many, "quiet"))
        drawn = self.document.blocks[-1]
        self.texts["points.html"] = points_page(
            score, drawn if isinstance(drawn, Picture) else None
        )
        self.sheets |= score.sheets()

    def _rules(self) -> None:
        saved, model, names = self.saved, self.saved.pipeline.model, self.about.classes
        if isinstance(model, Describes):
            table = self._tree(model.describe(names))
        elif saved.rules and (rules := box_rules(saved.rules, [names[x] for x in model.present_])):
            table = self._boxes(rules)
        else:
            return
        self._add(Heading("Rules", 2))
        steps = saved.pipeline.reducer.steps
        if not all(isinstance(bare(step), Selector | Impute | OneHot) for step in steps):
            label = saved.provenance.reducer.label
            self._add(
                Paragraph(f"The values are those after `{label}`, not the file's.", "warning")
            )
        self._add(table)

    def _tree(self, tree: str) -> Table:
        self.texts["tree.txt"], lines = printable(tree + "\n"), tree.splitlines()
        caption = (
            "A leaf shows its class, then (training rows/those that it gets wrong). tree.txt has"
            f" all {counted(len(lines), 'line')}. A small leaf {_SINGLE_PATIENTS}"
        )
        rows = [(x.replace("|   ", "│\u2003"),) for x in lines[:MAX_ROWS]]
        return Table(("Branch",), rows, caption, title="The tree")

    def _boxes(self, rules: list[Rule]) -> Table:
        # A model of format 1 has no counts of its training rows.
        has_counts = any(rule.train_support or rule.train_unlabelled for rule in rules)
        fields = [x for x in Rule._fields if has_counts or not x.startswith("train_")]
        self.sheets["rules"] = Sheet(
            {"rule": n} | {x: getattr(rule, x) for x in fields} for n, rule in enumerate(rules, 1)
        )
        width = 5 if has_counts else 3
        header = ("Rule", "If", "Then", "Training support", "Training precision (%)")[:width]
        shown = [
            (str(n), x.in_units, x.then, str(x.train_support), percent(x.train_precision))[:width]
            for n, x in main_rules(rules, _MAX_RULES_A_CLASS)
        ]
        caption = (
            f"Each class's main rules; rules.csv has all {len(rules):,}. A rule is a box,"
            " widened to whole levels of up to 30 columns, and the model goes by the nearest box."
            f" Training figures flatter a rule. A small box {_SINGLE_PATIENTS}"
        )
        return Table(header, shown, caption, text_columns=3, title="The main rules")

    def add_contributions(self, contributions: Contributions, keys: SheetRows) -> None:
        """Ends the page with some patients. `keys` has their `row`, `id` and `warning`."""
        self.sheets["contributions"] = contributions.sheet(keys)
        total, how = self.about.sum_name, "They are exact."
        if not contributions.is_exact:
            total, how = "score", "They are sampled Shapley values, so small ones are uncertain."
        text = (
            f"contributions.csv splits the {total} of {counted(len(contributions.scores), 'row')}"
            f" into a baseline and a contribution from each predictor. {how} The baseline is the"
            f" mean for {self.about.background}."
        )
        self._add(Heading("Contributions", 2), Paragraph(text))
        if contributions.features and not np.isnan(contributions.scores[:, 0]).all():
            self._add(contributions_figure(contributions, total, self.saved.glossary))

    def end_without_patients(self) -> None:
        """Says why the page has no sections, if it has none."""
        if without_network(self.saved.pipeline)[0] is not None:
            self._add(Paragraph(_READS_A_NETWORK))
        elif not (self.sheets or self.texts):
            self._add(Paragraph(_NOTHING_TO_SHOW, "warning"))
