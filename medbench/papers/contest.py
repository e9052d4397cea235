"""The stroke paper's one kind of result: its method and the rivals, on the same splits."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from medbench.analysis.cells import CellResult
from medbench.analysis.cohorts import CohortResult
from medbench.core.arrays import Floats
from medbench.papers.claims import ClaimResult, leads
from medbench.papers.values import Value, in_percent, one_test_row
from medbench.stats.comparison import compare, compare_by
from medbench.stats.counts import Confusion, ratio
from medbench.stats.evaluation import Estimate, Evaluation, deviation
from medbench.stats.intervals import interval
from medbench.stats.measures import CountMeasure
from medbench.stats.risks import Linearised
from medbench.stats.sampling_variance import variance_of

# They take the place of the paper's private stroke data.
STAND_INS = ("stroke_ist", "stroke_carotid")


class Measure(NamedTuple):
    """A figure as a function of confusion matrices."""

    name: str
    formula: Callable[[Confusion], Floats]

    def of(self, matrices: Floats) -> Floats:
        return self.formula(Confusion(matrices))

    def _linearised(self, evaluation: Evaluation) -> Linearised:
        measure = CountMeasure(name="", title="", formula=self.formula, by_class=False)
        return measure.linearised(evaluation.predictions)

    def estimate(self, cell: CellResult) -> Estimate:
        evaluation, factor = cell.evaluation, cell.evaluation.inflation("accuracy")
        (value, influence, _), design = self._linearised(evaluation), evaluation.design
        variance = variance_of(influence, design, factor, design.n_patients).value
        low, high = interval(value, variance, design.n_patients / factor)
        return Estimate(value, deviation(self.of(cell.predictions.confusion)), low, high)

    def gap(self, cell: CellResult, rival: CellResult) -> Estimate:
        pair = cell.evaluation, rival.evaluation
        is_accuracy = self.formula is _accuracy
        gap = compare(*pair, "accuracy") if is_accuracy else compare_by(*pair, self._linearised)
        by_split = self.of(cell.predictions.confusion) - self.of(rival.predictions.confusion)
        return Estimate(gap.difference, deviation(by_split), gap.lo, gap.hi)

    def gain(self, cell: CellResult, rival: CellResult) -> Estimate:
        """The gap as a share of the rival's figure, which is the paper's "improved by"."""
        return Estimate(*np.array(self.gap(cell, rival)) / self.estimate(rival).value)


def _accuracy(counts: Confusion) -> Floats:
    return ratio(counts.tp.sum(axis=-1), counts.n_rows)


def _precision(counts: Confusion) -> Floats:
    """Precision weighted by class size. A class that is never predicted counts as 0."""
    by_class = np.nan_to_num(ratio(counts.tp, counts.tp + counts.fp))
    return ratio(np.vecdot(by_class, counts.tp + counts.fn), counts.n_rows)


ACCURACY = Measure("accuracy", _accuracy)
PRECISION = Measure("weighted precision", _precision)
# Weighting each class's recall by its size gives the accuracy.
RECALL = Measure("weighted recall", _accuracy)


@dataclass(frozen=True)
class Contest:
    cohort: CohortResult
    # By the paper's name for each. Its own method is last.
    cells: dict[str, CellResult]
    # Its own method, on which every printed level and gain rests.
    subject: str

    def values(
        self, keys: dict[str, str], measure: Measure, printed: dict[str, Any]
    ) -> Iterator[Value]:
        """Each method's figure, then the gains that the paper prints."""
        *_, proposed = self.cells
        one_row = one_test_row(self.cohort)
        figure = partial(
            Value,
            finding=f"{self.subject} on {self.cohort.name}",
            stand_in=self.cohort.name in STAND_INS,
        )
        for name, cell in self.cells.items():
            yield figure(
                keys | {"method": name, "measure": f"{measure.name} (%)"},
                *in_percent(measure.estimate(cell)),
                printed=printed.get("level", "lost") if name == proposed else "lost",
                one_row=one_row,
                baseline=100 * self.cohort.baseline_accuracy,
                quantity="accuracy or precision (%)",
            )
        for name, gain in printed.get("gains", {}).items():
            pair = self.cells[proposed], self.cells[name]
            value = figure(
                keys | {"method": proposed, "measure": f"relative gain over {name} (%)"},
                *in_percent(measure.gain(*pair)),
                printed=gain,
                one_row=one_row / measure.estimate(self.cells[name]).value,
                baseline=0,
                quantity="relative gain (%)",
            )
            ours, theirs = (measure.of(x.predictions.confusion_by_repeat) for x in pair)
            yield value.among("single runs", 100 * (ratio(ours, theirs) - 1))

    def own_method_leads(self, *excused: str) -> ClaimResult:
        *rivals, proposed = (cell for name, cell in self.cells.items() if name not in excused)
        return leads(self.cohort, proposed, rivals)
