"""Pruning by a genetic algorithm: one bit a box, and fitness = 10·correct − boxes."""

import numpy as np

from medbench.core.arrays import BLOCK_CELLS, Bools, Floats, Ints
from medbench.models.hyperbox.boxes import Boxes

_WORTH_OF_A_ROW = 10
_WORD = 64
_FIRST_DEPTH, _MIN_DEPTH = 12, 64


class Fitness:
    """Scores 64 subsets at once, as the bits of one word for each box.

    Each row ranks the boxes once, and a subset gives it the class of the first that it keeps.
    Large problems store only the head of each ranking; a row counts as wrong beyond it.
    """

    def __init__(self, boxes: Boxes, X: Floats, y: Ints, weights: Floats) -> None:
        depth = min(len(boxes), max(_MIN_DEPTH, BLOCK_CELLS // len(X)))
        self.ranking = np.empty((depth, len(X)), dtype=np.intp)
        for block, shortfalls in boxes.shortfalls(X):
            head = shortfalls.argpartition(depth - 1, axis=1)[:, :depth]
            order = np.take_along_axis(shortfalls, head, axis=1).argsort(axis=1)
            self.ranking[:, block] = np.take_along_axis(head, order, axis=1).T
        self.right = boxes.labels[self.ranking] == y
        self.worth = _WORTH_OF_A_ROW * weights / weights.mean()

    def __call__(self, subsets: Bools) -> Floats:
        """The fitness of each subset, given as a column of boxes × subsets."""
        starts = range(0, subsets.shape[1], _WORD)
        earned = np.concatenate([self._earned(subsets[:, x : x + _WORD]) for x in starts])
        fitness: Floats = earned - subsets.sum(axis=0)
        return fitness

    def _earned(self, subsets: Bools) -> Floats:
        padded = np.ones((len(subsets), _WORD), dtype=bool)
        padded[:, : subsets.shape[1]] = subsets
        words = np.packbits(padded).view(np.uint64)
        correct, undecided = self._walk(words, slice(_FIRST_DEPTH), slice(None))
        start = _FIRST_DEPTH
        while start < len(self.ranking) and len(rows := undecided.nonzero()[0]):
            won, left = self._walk(words, slice(start, 3 * start), rows)
            correct[rows] |= won & undecided[rows]
            undecided[rows] &= left
            start *= 3
        bits = np.unpackbits(correct.view(np.uint8)).reshape(-1, _WORD)
        earned: Floats = self.worth @ bits[:, : subsets.shape[1]]
        return earned

    def _walk(self, words: Ints, ranks: slice, rows: Ints | slice) -> tuple[Ints, Ints]:
        """Finds each row's subsets whose first box of these ranks is right, and those with none."""
        first = words[self.ranking[ranks, rows]]
        seen = np.bitwise_or.accumulate(first, axis=0)
        first[1:] &= ~seen[:-1]
        first *= self.right[ranks, rows]
        return np.bitwise_or.reduce(first, axis=0), ~seen[-1]


def evolved_boxes(
    boxes: Boxes,
    X: Floats,
    y: Ints,
    weights: Floats,
    population: int,
    generations: int,
    rng: np.random.Generator,
) -> Boxes:
    """The fittest subset found. The first generation holds the whole set, so it is no less fit."""
    fitness_of, starts = Fitness(boxes, X, y, weights), boxes.class_starts
    ends, everyone = np.append(starts[1:], len(boxes)), np.arange(population)

    def coins() -> Bools:
        return rng.integers(2, size=(len(boxes), population), dtype=np.bool_)

    subsets, best = coins(), np.ones(len(boxes), dtype=bool)
    for _ in range(generations):
        subsets[:, 0] = best
        has_class = np.logical_or.reduceat(subsets, starts, axis=0)
        if not has_class.all():
            classes, incomplete = (~has_class).nonzero()
            subsets[rng.integers(starts[classes], ends[classes]), incomplete] = True
        fitness = fitness_of(subsets)
        best = subsets[:, fitness.argmax()]
        wheel = (fitness - fitness.min() + 1e-9).cumsum()
        mothers, fathers = wheel.searchsorted(rng.random((2, population)) * wheel[-1])
        children = subsets.take(mothers, axis=1)
        children ^= (children ^ subsets.take(fathers, axis=1)) & coins()
        children[rng.integers(len(boxes), size=population), everyone] ^= True
        subsets = children
    return boxes.take(best)
