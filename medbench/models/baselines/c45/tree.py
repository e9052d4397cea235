"""The fitted tree as flat arrays: its predictions, and its outline for people."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Self

import numpy as np

from medbench.core.arrays import Floats, Ints
from medbench.core.samples import Columns
from medbench.core.state import Saved

if TYPE_CHECKING:
    from medbench.models.baselines.c45.growth import Node

_LEAF = -1
# A node's key is its parent times this, plus its branch, so the keys are in sorted order.
_STRIDE = 1 << 32


@dataclass(frozen=True)
class Branch(Saved, tag="branch"):
    depth: int
    condition: str
    # At a leaf, the training rows of each class.
    counts: list[float] | None


@dataclass(frozen=True, eq=False)
class Tree(Saved, tag="tree"):
    """A decision tree, as arrays of nodes in breadth-first order from the root."""

    key: Annotated[Ints, "nodes"]
    column: Annotated[Ints, "nodes"]
    # NaN where the column is a category.
    threshold: Annotated[Floats, "nodes"]
    counts: Annotated[Floats, "nodes × classes"]

    @classmethod
    def of(cls, root: "Node") -> tuple[Self, Ints]:
        """Flattens a grown tree, and lists the columns that it tests, which `column` indexes."""
        nodes, keys = [root], [-1]
        for index, node in enumerate(nodes):
            for branch in sorted(node.children):
                nodes.append(node.children[branch])
                keys.append(index * _STRIDE + branch)
        column = np.array([node.test.column if node.test else _LEAF for node in nodes])
        threshold = np.array([node.test and node.test.threshold for node in nodes], dtype=float)
        used = np.unique(column[column != _LEAF])
        column[column != _LEAF] = used.searchsorted(column[column != _LEAF])
        counts = np.array([node.counts for node in nodes])
        return cls(np.array(keys, dtype=np.int64), column, threshold, counts), used

    @property
    def n_leaves(self) -> int:
        return int(np.count_nonzero(self.column == _LEAF))

    def _first_children(self) -> Ints:
        """Each node's first child: node i's children run from entry i up to entry i + 1."""
        return self.key.searchsorted(np.arange(len(self.key) + 1) * _STRIDE)

    def class_shares(self, X: Floats) -> Floats:
        """Class probabilities, a level at a time. A missing value splits a row among branches."""
        totals, first = self.counts.sum(axis=1), self._first_children()
        row, node, weight = np.arange(len(X)), np.zeros(len(X), dtype=np.int64), np.ones(len(X))
        ends = []
        while len(row):
            column, threshold = self.column[node], self.threshold[node]
            value = X[row, column] if X.shape[1] else np.zeros(len(row))
            lost = np.isnan(value) & (column != _LEAF)
            branch = np.where(np.isnan(threshold), np.fmax(value, 0), value > threshold)
            key = node * _STRIDE + np.minimum(branch, _STRIDE - 1).astype(np.int64)
            child = np.minimum(self.key.searchsorted(key), len(self.key) - 1)
            # A leaf has no child, and nor has a level that no training row brought this far.
            onward = (self.key[child] == key) & ~lost
            ended = ~(onward | lost)
            ends.append((row[ended], node[ended], weight[ended]))
            moved = row[onward], child[onward], weight[onward]
            if lost.any():
                fan = first[node[lost] + 1] - first[node[lost]]
                source = lost.nonzero()[0].repeat(fan)
                child = first[node[source] + 1] - fan.cumsum().repeat(fan) + np.arange(len(source))
                share = weight[source] * totals[child] / totals[node[source]]
                moved = np.r_[moved[0], row[source]], np.r_[moved[1], child], np.r_[moved[2], share]
            row, node, weight = moved
        row, node, weight = map(np.concatenate, zip(*ends, strict=True))
        weight /= totals[node]
        return np.column_stack([np.bincount(row, weight * x[node], len(X)) for x in self.counts.T])

    def outline(self, columns: Columns) -> list[Branch]:
        """The tree's branches, in reading order."""
        first, lines, pending = self._first_children().tolist(), [], [(0, -1)]
        while pending:
            node, depth = pending.pop()
            counts = self.counts[node].tolist() if self.column[node] == _LEAF else None
            if node or counts:
                condition = self._condition(node, columns) if node else "every row"
                lines.append(Branch(max(depth, 0), condition, counts))
            pending += [(x, depth + 1) for x in reversed(range(first[node], first[node + 1]))]
        return lines

    def _condition(self, node: int, columns: Columns) -> str:
        parent, branch = divmod(int(self.key[node]), _STRIDE)
        column = int(self.column[parent])
        if column in columns.levels:
            return f"{columns.names[column]} = {columns.levels[column][branch]}"
        value = columns.in_user_units(np.full(len(columns), self.threshold[parent]))[column]
        return f"{columns.names[column]} {'>' if branch else '<='} {value:.10g}"


def outline_text(outline: Sequence[Branch], class_names: Sequence[object]) -> str:
    """An indented tree. A leaf shows its class, the rows that reach it and those it gets wrong."""
    lines = []
    for branch in outline:
        line = "|   " * branch.depth + branch.condition
        if counts := branch.counts:
            rows, wrong = round(sum(counts), 2), round(sum(counts) - max(counts), 2)
            tally = f"{rows:.10g}/{wrong:.10g}" if wrong else f"{rows:.10g}"
            line += f": {class_names[counts.index(max(counts))]} ({tally})"
        lines.append(line)
    return "\n".join(lines)
