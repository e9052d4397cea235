"""Grows the tree and prunes it. Loops stand in for recursion, since a tree may be very deep."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from statistics import NormalDist

import numpy as np

from medbench.core.arrays import Floats, Ints
from medbench.core.samples import Samples
from medbench.models.baselines.c45.splitter import SLACK, Part, Splitter, Test

# A simpler tree wins unless it is expected to make this many more errors.
_PRUNING_SLACK = 0.1 + SLACK
_NO_GAIN = 1e-3
# Small nodes are scored together, up to this many values, to share the cost of each NumPy call.
_BATCH_CELLS = 100_000


@dataclass(eq=False, slots=True)
class Node:
    counts: Floats
    test: Test | None = None
    # By branch. A level that no row here has gets no child.
    children: dict[int, "Node"] = field(default_factory=dict)
    # Of the whole subtree: on the training rows while growing, and expected while pruning.
    errors: float = 0.0


class Grower:
    def __init__(self, data: Samples, min_leaf: int, confidence: float) -> None:
        self.data, self.min_leaf, self.confidence = data, min_leaf, confidence
        self.z = NormalDist().inv_cdf(1 - confidence)
        self.values = np.ascontiguousarray(data.X.T)
        self.has_gaps = np.isnan(self.values.min(axis=1))
        weights = np.ones(len(data)) if data.weights is None else data.weights
        # Weights count as rows here, and boosting's sum to 1, which would allow no test at all.
        if weights.mean() < 1 - SLACK:
            weights = weights / weights.mean()
        self.everything = self._part(np.arange(len(data)), weights)

    def grow(self) -> Node:
        splitter, root = Splitter(self.data, self.min_leaf), Node(self.everything.counts)
        pending, grown = [(root, self.everything)], []
        while pending:
            batch, n_cells = [], 0
            while pending and n_cells < _BATCH_CELLS:
                node, part = pending.pop()
                total, node.errors = _total_and_errors(node.counts)
                if node.errors > _NO_GAIN and total >= 2 * self.min_leaf - SLACK:
                    batch.append((node, part))
                    n_cells += len(part.rows) * len(self.values) * self.data.n_classes
            tests = splitter.best([part for _, part in batch]) if batch else []
            for (node, part), test in zip(batch, tests, strict=True):
                if test is not None:
                    node.test = test
                    grown.append(node)
                    pending += self._deal(node, test, part)
        # Collapse the subtrees that cut no training error.
        for node in reversed(grown):
            below = sum(child.errors for child in node.children.values())
            if below >= node.errors - _NO_GAIN:
                node.test, node.children = None, {}
            node.errors = below
        return root

    def prune(self, root: Node) -> None:
        """Bottom up, replace a subtree by a leaf or by its largest branch, if that is no worse."""
        pending = [(root, self.everything, False)]
        while pending:
            node, part, children_done = pending.pop()
            if node.test is None:
                node.errors = self._expected_errors(node.counts)
                continue
            if not children_done:
                pending.append((node, part, True))
                pending += [(*dealt, False) for dealt in self._deal(node, node.test, part)]
                continue
            children = [node.children[branch] for branch in sorted(node.children, reverse=True)]
            largest = max(children, key=lambda child: child.counts.sum())
            node.errors = sum(child.errors for child in children)
            as_leaf, raised = self._expected_errors(node.counts), self._errors_on(largest, part)
            if as_leaf <= min(node.errors, raised) + _PRUNING_SLACK:
                node.test, node.children, node.errors = None, {}, as_leaf
            elif raised <= node.errors + _PRUNING_SLACK:
                node.test, node.children = largest.test, largest.children
                pending.append((node, part, False))

    def _errors_on(self, subtree: Node, part: Part) -> float:
        """The errors that a subtree would be expected to make if it took all these rows."""
        errors = 0.0
        pending: list[tuple[Node | None, Part]] = [(subtree, part)]
        while pending:
            node, part = pending.pop()
            if node is None or node.test is None:
                errors += self._expected_errors(part.counts)
            elif part.counts.tolist() == node.counts.tolist():
                # No new row came this far.
                errors += node.errors
            else:
                pending += [(node.children.get(b), x) for b, x in self._split(node.test, part)]
        return errors

    def _expected_errors(self, counts: Floats) -> float:
        """A leaf's weight times an upper confidence limit of its error rate."""
        total, errors = _total_and_errors(counts)
        if errors >= 1:
            return self._wilson_errors(total, errors)
        # The normal approximation fails below one error, and the limit for none is exact.
        none = total * (1 - math.pow(self.confidence, 1 / total))
        return none + errors * (max(self._wilson_errors(total, 1), 1) - none)

    def _wilson_errors(self, total: float, errors: float) -> float:
        errors, z = errors + 0.5, self.z
        if errors >= total:
            return total
        width = z * math.sqrt(errors * (1 - errors / total) + z * z / 4)
        return (errors + z * z / 2 + width) / (1 + z * z / total)

    def _deal(self, node: Node, test: Test, part: Part) -> Iterator[tuple[Node, Part]]:
        """Hand a node's rows to its children, making those that it lacks."""
        for branch, share in self._split(test, part):
            child = node.children.setdefault(branch, Node(share.counts))
            child.counts = share.counts
            yield child, share

    def _split(self, test: Test, part: Part) -> list[tuple[int, Part]]:
        """A row with a missing value goes down every branch, in proportion to their weights."""
        rows, weights, _ = part
        values = self.values[test.column].take(rows)
        indices: Iterable[tuple[int, Ints]]
        if test.threshold is not None:
            low, high = values <= test.threshold, values > test.threshold
            indices = (0, low.nonzero()[0]), (1, high.nonzero()[0])
        else:
            order = values.argsort(kind="stable")[: np.count_nonzero(values == values)]
            levels, starts = np.unique(values[order], return_index=True)
            indices = zip(map(int, levels), np.split(order, starts[1:]), strict=False)
        taken = [(branch, rows[at], weights[at]) for branch, at in indices if len(at)]
        if self.has_gaps[test.column] and (missing := np.isnan(values)).any():
            lost, unit = rows[missing], weights[missing] / weights[~missing].sum()
            taken = [
                (branch, np.concatenate([own, lost]), np.concatenate([mass, unit * mass.sum()]))
                for branch, own, mass in taken
            ]
        return [(branch, self._part(own, mass)) for branch, own, mass in taken]

    def _part(self, rows: Ints, weights: Floats) -> Part:
        counts = np.bincount(self.data.y[rows], weights, self.data.n_classes)
        return Part(rows, weights, counts.astype(np.float64, copy=False))


def _total_and_errors(counts: Floats) -> tuple[float, float]:
    values = counts.tolist()
    total = sum(values)
    return total, total - max(values)
