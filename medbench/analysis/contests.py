"""The leading cell, and its tests against rivals and chance, allowing for the number of cells."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from medbench.analysis.cells import CellResult
from medbench.stats.bootstrap import corrected_best
from medbench.stats.comparison import Comparison, compare, holm
from medbench.stats.evaluation import Estimate
from medbench.stats.intervals import LEVEL
from medbench.stats.measures import MEASURES
from medbench.stats.multiplicity import JointErrors

# A rival that trails the leader at this p would lead in none of the bootstrap's draws.
_NEVER_PICKED = 1e-5


class Contrast(NamedTuple):
    """A comparison of two cells. The difference is `a` less `b`."""

    a: CellResult
    b: CellResult
    comparison: Comparison
    p_adjusted: float

    @property
    def differs(self) -> bool:
        return bool(self.p_adjusted < LEVEL)


class Contest:
    """Cells that compete on one measure, best first."""

    def __init__(self, cells: list[CellResult], measure: str, reference: str | None = None) -> None:
        self.cells, self.measure, self.leader = cells, measure, cells[0]
        self.reference = next((cell for cell in cells if cell.cell.name == reference), None)

    @cached_property
    def _errors(self) -> JointErrors:
        return JointErrors([cell.evaluation for cell in self.cells], self.measure)

    @cached_property
    def with_leader(self) -> list[Contrast]:
        leader, rivals = self.leader, self.cells[1:]
        if not rivals:
            return []
        tests = [compare(leader.evaluation, x.evaluation, self.measure) for x in rivals]
        adjusted = self._errors.adjusted_for_leader(np.array([x.p for x in tests]))
        return [Contrast(leader, *x) for x in zip(rivals, tests, adjusted, strict=True)]

    @cached_property
    def with_reference(self) -> list[Contrast]:
        """Each cell against the reference. That was fixed beforehand, so Holm is enough."""
        if (reference := self.reference) is None:
            return []
        others = [cell for cell in self.cells if cell is not reference]
        tests = [compare(x.evaluation, reference.evaluation, self.measure) for x in others]
        adjusted = holm(np.array([x.p for x in tests]))
        return [
            Contrast(a, reference, x, p) for a, x, p in zip(others, tests, adjusted, strict=True)
        ]

    @cached_property
    def corrected_estimate(self) -> Estimate:
        """The leader's estimate, less the optimism of having picked it, and never above its own."""
        own = self.leader.estimate(self.measure)
        rivals = [x.b.predictions for x in self.with_leader if not x.comparison.p < _NEVER_PICKED]
        if not rivals:
            return own
        found = corrected_best([self.leader.predictions, *rivals], MEASURES[self.measure])
        value = min(found.value, own.value)
        # The bootstrap takes the predictions as given, but choosing cannot make a figure surer.
        low, high = value - (own.value - own.lo), value + (own.hi - own.value)
        return found._replace(value=value, lo=min(found.lo, low), hi=max(found.hi, high))

    @cached_property
    def level_for_each(self) -> float:
        return self._errors.level_for_each() if len(self.cells) > 1 else LEVEL
