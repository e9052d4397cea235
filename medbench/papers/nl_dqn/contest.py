"""The paper's one kind of result: its method and the rivals, on the same splits."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from medbench.analysis.cells import CellResult
from medbench.analysis.cohorts import CohortResult
from medbench.core.arrays import Floats
from medbench.papers.claims import ClaimResult, leads
from medbench.papers.nl_dqn.data import STAND_INS
from medbench.papers.values import Value, in_percent, one_test_row
from medbench.stats.comparison import LEVEL
from medbench.stats.counts import Confusion, ratio
from medbench.stats.evaluation import Estimate, deviation
from medbench.stats.intervals import interval


class Measure(NamedTuple):
    """A figure as a function of confusion matrices."""

    name: str
    of: Callable[[Floats], Floats]

    def estimate(self, cell: CellResult) -> Estimate:
        evaluation = cell.evaluation
        if self.of is _accuracy:
            return evaluation.estimate("accuracy")
        value, splits = (
            float(self.of(evaluation.confusion_by_repeat).mean()),
            self.of(evaluation.confusion),
        )
        variance = evaluation.design.corrected_variance(splits)
        low, high = interval(value, variance, evaluation.design.n_patients)
        return Estimate(value, deviation(splits), low, high)

    def gap(self, cell: CellResult, rival: CellResult) -> Estimate:
        """The difference, with a corrected resampled t interval."""
        gaps = self.of(cell.evaluation.confusion) - self.of(rival.evaluation.confusion)
        error = np.sqrt(cell.evaluation.design.corrected_variance(gaps))
        half_width = stdtrit(len(gaps) - 1, 1 - LEVEL / 2) * error
        value = self.estimate(cell).value - self.estimate(rival).value
        return Estimate(value, deviation(gaps), value - half_width, value + half_width)

    def gain(self, cell: CellResult, rival: CellResult) -> Estimate:
        """The gap as a share of the rival's figure, which is the paper's "improved by"."""
        return Estimate(*np.array(self.gap(cell, rival)) / self.estimate(rival).value)


def _accuracy(confusion: Floats) -> Floats:
    return np.asarray(np.trace(confusion, axis1=1, axis2=2) / confusion.sum(axis=(1, 2)))


def _precision(confusion: Floats) -> Floats:
    """A class that is never predicted counts as 0."""
    counts = Confusion(confusion)
    by_class = np.nan_to_num(ratio(counts.tp, counts.tp + counts.fp))
    return np.asarray(np.average(by_class, axis=1, weights=confusion.sum(axis=2)))


ACCURACY = Measure("accuracy", _accuracy)
PRECISION = Measure("weighted precision", _precision)
# Weighting each class's recall by its size gives the accuracy.
RECALL = Measure("weighted recall", _accuracy)


@dataclass(frozen=True)
class Contest:
    cohort: CohortResult
    # By the paper's name for each. Its own method is last.
    cells: dict[str, CellResult]

    def values(
        self, keys: dict[str, str], measure: Measure, printed: dict[str, Any]
    ) -> Iterator[Value]:
        """Each method's figure, then the gains that the paper prints."""
        *_, own = self.cells
        stand_in, one_row = self.cohort.name in STAND_INS, one_test_row(self.cohort)
        for name, cell in self.cells.items():
            yield Value(
                keys | {"method": name, "measure": f"{measure.name} (%)"},
                *in_percent(measure.estimate(cell)),
                printed=printed.get("level", "lost") if name == own else "lost",
                one_row=one_row,
                baseline=100 * self.cohort.baseline_accuracy,
                quantity="accuracy or precision (%)",
                stand_in=stand_in,
            )
        for name, gain in printed.get("gains", {}).items():
            pair = self.cells[own], self.cells[name]
            value = Value(
                keys | {"method": own, "measure": f"relative gain over {name} (%)"},
                *in_percent(measure.gain(*pair)),
                printed=gain,
                one_row=one_row / measure.estimate(self.cells[name]).value,
                baseline=0,
                quantity="relative gain (%)",
                stand_in=stand_in,
            )
            ours, theirs = (measure.of(x.evaluation.confusion_by_repeat) for x in pair)
            runs = 100 * (ratio(ours, theirs) - 1)
            yield replace(value, reasons=(value.among("single runs", runs.min(), runs.max()),))

    def own_method_leads(self, *excused: str) -> ClaimResult:
        *rivals, own = (cell for name, cell in self.cells.items() if name not in excused)
        return leads(self.cohort, own, rivals)
