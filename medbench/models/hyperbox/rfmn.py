"""The reflex fuzzy min-max network (Nandedkar and Biswas 2008)."""

from dataclasses import dataclass

import numpy as np

from medbench.core.arrays import Floats, row_blocks
from medbench.core.samples import UNLABELLED
from medbench.models.hyperbox.boxes import Boxes
from medbench.models.hyperbox.fmnn import GFMM
from medbench.models.hyperbox.network import Network


class _ReflexNetwork(Network):
    def _settle(self, box: int) -> list[int]:
        """Spreads a label to the floating boxes that its box reaches. Nothing contracts."""
        labels = self.labels
        if labels[box] == UNLABELLED:
            others = self.touching(box)
            others = others[labels[others] != UNLABELLED]
            if not len(others):
                return []
            centre = (self.low[box] + self.high[box]) / 2
            labels[box] = labels[others[self.shortfall(others, centre).argmin()]]
        reached = [box]
        for source in reached:
            others = self.touching(source)
            floating = others[labels[others] == UNLABELLED]
            labels[floating] = labels[box]
            reached.extend(floating.tolist())
        return reached[1:]


@dataclass(kw_only=True, eq=False)
class RFMN(GFMM, tag="rfmn"):
    """Reflex fuzzy min-max network: boxes never contract, and overlaps are compensated.

    A class's score is its best membership plus its most negative compensation.
    """

    bound = "mean side"
    network_class = _ReflexNetwork

    def _shortfalls(self, X: Floats) -> Floats:
        boxes, shortfalls = self.boxes_, super()._shortfalls(X)
        starts = boxes.class_starts
        for block in row_blocks(len(X), boxes.low.size):
            rows = X[block, None]
            inside = np.logical_and.reduce((boxes.low <= rows) & (rows <= boxes.high), axis=2)
            classes = np.logical_or.reduceat(inside, starts, axis=1).sum(axis=1)
            for row in np.flatnonzero(classes > 1):
                holders = boxes.take(inside[row])
                worst = np.maximum.reduceat(_penalties(holders, rows[row, 0]), holders.class_starts)
                shortfalls[block.start + row, holders.labels[holders.class_starts]] += worst
        return shortfalls


def _penalties(holders: Boxes, x: Floats) -> Floats:
    """The penalty, or negative compensation, of each box that holds x.

    It is 1 for a box that contains a rival, and 1 − mean of max(x/w, v/x) in a partial overlap.
    """
    low, high = holders.low, holders.high
    rivals = holders.labels[:, None] != holders.labels
    covers = np.array(
        [((v <= low) & (high <= w)).all(axis=1) for v, w in zip(low, high, strict=True)]
    )
    contains = rivals & covers & ~covers.T
    partial = rivals & (covers == covers.T)
    nearness = np.maximum(_ratio(x, high), _ratio(low, x)).mean(axis=1)
    return np.where(contains.any(axis=1), 1, partial.any(axis=1) * (1 - nearness))


def _ratio(smaller: Floats, larger: Floats) -> Floats:
    """A ratio held within [0, 1], for rows on any scale, with 0/0 as 1."""
    ones = np.ones(np.broadcast_shapes(smaller.shape, larger.shape))
    ratio: Floats = np.divide(smaller, larger, out=ones, where=larger != 0)
    return ratio.clip(0, 1)
