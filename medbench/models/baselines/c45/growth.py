"""Grows the tree and prunes it. Loops stand in for recursion, since a tree may be very deep."""

import math
from dataclasses import dataclass, field
from statistics import NormalDist

import numpy as np

from medbench.core.samples import Samples
from medbench.models.baselines.c45.branches import Branches, Part, Test
from medbench.models.baselines.c45.splitter import SLACK, Splitter

# A simpler tree wins unless it is expected to make this many more errors.
_PRUNING_SLACK = 0.1 + SLACK
_NO_GAIN = 1e-3
# Small nodes are scored together, up to this many values, to share the cost of each NumPy call.
_BATCH_CELLS = 100_000
# Up to this many rows, each node keeps its own for pruning. That takes rows × depth of memory.
_MAX_KEPT_ROWS = 10_000


@dataclass(eq=False, slots=True)
class Node:
    counts: list[float]
    test: Test | None = None
    # By branch. A level that no row here has gets no child.
    children: dict[int, "Node"] = field(default_factory=dict)
    # Of the whole subtree: on the training rows while growing, and expected while pruning.
    errors: float = 0.0
    # How the test last shared out some rows.
    branches: Branches | None = None


class Grower:
    def __init__(self, data: Samples, min_leaf: int, confidence: float) -> None:
        self.data, self.min_leaf, self.confidence = data, min_leaf, confidence
        self.z = NormalDist().inv_cdf(1 - confidence)
        self.values = np.ascontiguousarray(data.X.T)
        weights = np.ones(len(data)) if data.weights is None else data.weights
        # Weights count as rows here, and boosting's sum to 1, which would allow no test at all.
        if weights.mean() < 1 - SLACK:
            weights = weights / weights.mean()
        self.everything = Part(np.arange(len(data)), data.y, weights)

    def grow(self) -> Node:
        _, y, weights = self.everything
        root = Node(np.bincount(y, weights, self.data.n_classes).tolist())
        splitter, grown = Splitter(self.data, self.min_leaf), []
        pending = [(root, self.everything)] if self._may_split(root) else []
        while pending:
            nodes, parts, n_cells = [], [], 0
            while pending and n_cells < _BATCH_CELLS:
                node, part = pending.pop()
                nodes.append(node)
                parts.append(part)
                n_cells += len(part.rows) * len(self.values) * self.data.n_classes
            tests = splitter.best(parts, [sum(node.counts) for node in nodes])
            for node, part, test in zip(nodes, parts, tests, strict=True):
                if test is not None:
                    node.test = test
                    grown.append(node)
                    branches = self._deal(node, test, part)
                    children = node.children.items()
                    pending += [(x, branches.part(b)) for b, x in children if self._may_split(x)]
        # Collapse the subtrees that cut no training error.
        for node in reversed(grown):
            below = sum(child.errors for child in node.children.values())
            if below >= node.errors - _NO_GAIN:
                node.test, node.children = None, {}
            node.errors = below
        return root

    def _may_split(self, node: Node) -> bool:
        total = sum(node.counts)
        node.errors = total - max(node.counts)
        return node.errors > _NO_GAIN and total >= 2 * self.min_leaf - SLACK

    def prune(self, root: Node) -> None:
        """Bottom up, replace a subtree by a leaf or by its largest branch, if that is no worse."""
        pending = [(root, self.everything, False)]
        while pending:
            node, part, children_done = pending.pop()
            if node.test is None:
                continue
            if not children_done:
                pending.append((node, part, True))
                branches = self._deal(node, node.test, part)
                for branch in branches.counts:
                    if (child := node.children[branch]).test is None:
                        child.errors = self._expected_errors(child.counts)
                    else:
                        pending.append((child, branches.part(branch), False))
                continue
            children = [node.children[branch] for branch in sorted(node.children, reverse=True)]
            largest = max(children, key=lambda child: sum(child.counts))
            node.errors = sum(child.errors for child in children)
            as_leaf = self._expected_errors(node.counts)
            raised = self._errors_on(largest, part) if largest.test else as_leaf
            if as_leaf <= min(node.errors, raised) + _PRUNING_SLACK:
                node.test, node.children, node.errors = None, {}, as_leaf
            elif raised <= node.errors + _PRUNING_SLACK:
                node.test, node.children, node.branches = largest.test, largest.children, None
                pending.append((node, part, False))

    def _errors_on(self, subtree: Node, part: Part) -> float:
        """The errors that a subtree would be expected to make if it took all these rows."""
        errors, pending = 0.0, [(subtree, part)]
        while pending:
            node, part = pending.pop()
            assert node.test is not None
            branches = self._branches(node.test, part)
            for branch, counts in branches.counts.items():
                child = node.children.get(branch)
                if child is None or child.test is None:
                    errors += self._expected_errors(counts)
                elif counts == child.counts:
                    # No new row came this far.
                    errors += child.errors
                else:
                    pending.append((child, branches.part(branch)))
        return errors

    def _expected_errors(self, counts: list[float]) -> float:
        """A leaf's weight times an upper confidence limit of its error rate."""
        total = sum(counts)
        errors = total - max(counts)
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

    def _deal(self, node: Node, test: Test, part: Part) -> Branches:
        """Hand a node's class totals to its children, making those that it lacks."""
        if node.branches is not None and node.branches.whole is part:
            return node.branches
        branches = self._branches(test, part)
        for branch, counts in branches.counts.items():
            node.children.setdefault(branch, Node(counts)).counts = counts
        node.branches = branches if len(self.data) <= _MAX_KEPT_ROWS else None
        return branches

    def _branches(self, test: Test, part: Part) -> Branches:
        return Branches(test, self.values[test.column], part, self.data.n_classes)
