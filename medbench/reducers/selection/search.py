"""Forward best-first search for the subset of greatest merit,

    Σ relevance(f) / √(k + 2·Σ redundancy(f, g))

over its k features and their pairs. A redundancy is never negative, so counting the unmeasured
ones as 0 bounds a merit from above, and most pairs need never be measured.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from medbench.core.arrays import Floats, Ints
from medbench.core.reducer import top

Measure = Callable[[Ints, Ints], Floats]

MIN_GAIN = 1e-5
_FIRST_BATCH = 64


class Redundancies:
    """Measures each pair at most once. Memory grows with the features that were ever chosen."""

    def __init__(self, measure: Measure, count: int) -> None:
        self._measure, self._count = measure, count
        self._rows: dict[int, Floats] = {}

    def known(self, chosen: Sequence[int]) -> Floats:
        """The redundancies so far, chosen × all features, with NaN for an unmeasured pair."""
        return np.array([self._row(feature) for feature in chosen]).reshape(-1, self._count)

    def between(self, chosen: Sequence[int], others: Ints) -> Floats:
        values = np.array([self._row(feature)[others] for feature in chosen])
        row, column = np.nonzero(np.isnan(values))
        if len(row):
            first, second = np.array(chosen)[row], others[column]
            values[row, column] = measured = self._measure(first, second)
            for index in np.unique(row).tolist():
                self._rows[chosen[index]][others] = values[index]
            for pair in np.flatnonzero(np.isin(second, list(self._rows))):
                self._rows[second[pair]][first[pair]] = measured[pair]
        return values

    def _row(self, feature: int) -> Floats:
        if feature not in self._rows:
            row = np.full(self._count, np.nan)
            row[list(self._rows)] = [other[feature] for other in self._rows.values()]
            self._rows[feature] = row
        return self._rows[feature]


class Subset(NamedTuple):
    features: tuple[int, ...] = ()
    merit: float = 0.0
    relevance: float = 0.0
    redundancy: float = 0.0


def best_first(relevance: Floats, redundancies: Redundancies, patience: int) -> Subset:
    """Searches with `patience` open subsets, until as many expansions in a row gain nothing."""
    best, stale = Subset(), 0
    frontier = [best]
    # For each expanded subset, by size: its children have been offered once already.
    expanded: dict[int, list[frozenset[int]]] = {}
    while frontier and stale < patience:
        parent = frontier.pop(0)
        members = frozenset(parent.features)
        peers = expanded.setdefault(len(members), [])
        allowed = np.ones(len(relevance), dtype=bool)
        allowed[list(members.union(*(x for x in peers if len(x - members) == 1)))] = False
        peers.append(members)
        rivals = [subset.merit for subset in frontier]
        children = _best_children(
            parent, np.flatnonzero(allowed), relevance, redundancies, rivals, patience
        )
        stale += 1
        if children and children[0].merit > best.merit + MIN_GAIN:
            best, stale = children[0], 0
        frontier = sorted(frontier + children, key=lambda subset: -subset.merit)[:patience]
    return best


def _best_children(
    parent: Subset,
    features: Ints,
    relevance: Floats,
    redundancies: Redundancies,
    rivals: list[float],
    count: int,
) -> list[Subset]:
    """The parent plus one feature, best first: all that rank in the top `count` with the rivals."""
    known = redundancies.known(parent.features)
    exact = ~np.isnan(known.sum(axis=0))[features]
    redundancy = parent.redundancy + np.fmax(known, 0).sum(axis=0)[features]
    total, batch = parent.relevance + relevance[features], _FIRST_BATCH
    while True:
        merits = (total / np.sqrt(len(parent.features) + 1 + 2 * redundancy)).round(12)
        bar = np.sort(np.concatenate([np.zeros(count), rivals, merits[exact]]))[-count]
        hopeful = np.flatnonzero(~exact & (merits >= bar))
        if not len(hopeful):
            break
        hopeful = hopeful[top(merits[hopeful], batch)]
        measured = redundancies.between(parent.features, features[hopeful])
        redundancy[hopeful], exact[hopeful] = parent.redundancy + measured.sum(axis=0), True
        batch *= 4
    able = np.flatnonzero(merits >= bar)
    return [
        Subset((*parent.features, int(features[x])), float(merits[x]), total[x], redundancy[x])
        for x in able[top(merits[able], count)]
    ]


def with_locally_predictive(
    chosen: Sequence[int], relevance: Floats, redundancies: Redundancies
) -> list[int]:
    """Adds, by falling relevance, each feature that is closer to the class than to any chosen."""
    kept, waiting = list(chosen), top(relevance.round(12), len(relevance))
    waiting = waiting[~np.isin(waiting, kept)]
    consulted = 0
    while len(waiting):
        if consulted == len(kept):
            kept.append(int(waiting[0]))
            waiting = waiting[1:]
        redundancy = redundancies.between([kept[consulted]], waiting)[0]
        waiting = waiting[redundancy <= relevance[waiting] + 1e-12]
        consulted += 1
    return kept
