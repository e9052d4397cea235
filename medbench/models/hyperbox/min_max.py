"""The base of the fuzzy min-max networks. Each states its membership, bound and learning."""

from abc import ABC
from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

import numpy as np
from annotated_types import Ge, Le

from medbench.core.arrays import Floats, row_blocks
from medbench.core.classifier import Classifier
from medbench.core.method import Needs
from medbench.core.options import Count, InnerShare, NonNegative, OnlyIf, Options, Positive, Share
from medbench.core.samples import UNLABELLED, Samples
from medbench.core.state import Saved, fitted
from medbench.models.hyperbox.boxes import (
    CACHED_CELLS,
    Bound,
    Boxes,
    Form,
    Membership,
    grown_size,
    laid_out,
)
from medbench.models.hyperbox.confidence import confident_boxes, validation_split
from medbench.models.hyperbox.explanation import explanation
from medbench.models.hyperbox.genetic import evolved_boxes
from medbench.models.hyperbox.network import Grow, Network

Pruning = Annotated[
    Literal["none", "cf", "ga"], "Drop boxes by confidence factor, or by a genetic algorithm."
]
_MAX_QUERIES = 500


@dataclass(kw_only=True, eq=False)
class MinMaxClassifier(Classifier, ABC):
    rows_kept = "each box's corners, and a box around one patient is that patient's row"

    theta: Annotated[
        NonNegative | Literal["auto"],
        "Bound on a box's size; `auto` just lets a typical row join its nearest neighbour.",
    ] = "auto"
    gamma: Annotated[
        Positive | Literal["auto"],
        "How fast membership falls outside a box; `auto` is 1 over the widest column's range.",
    ] = "auto"
    grow: Annotated[
        Grow, "A row may grow `any` box with room, or only the `best`, that of highest membership."
    ] = "any"
    prune: Pruning = "none"
    min_confidence: Annotated[
        Share, OnlyIf("prune", "cf"), "`prune: cf` drops the boxes below this."
    ] = 0.25
    validation: Annotated[
        InnerShare, OnlyIf("prune", "cf"), "Share of labelled rows that `prune: cf` holds out."
    ] = 0.3
    population: Annotated[
        int, Ge(2), OnlyIf("prune", "ga"), "Subsets of boxes in a generation of `prune: ga`."
    ] = 64
    generations: Annotated[Count, OnlyIf("prune", "ga"), "Generations of `prune: ga`."] = 100
    levels: Annotated[int, Ge(2), Le(100), "Levels into which rules divide each column."] = 5

    form: ClassVar[Form] = "mean"
    bound: ClassVar[Bound] = "mean side"
    semi_supervised: ClassVar[bool] = True
    network_class: ClassVar[type[Network]] = Network

    boxes_: Boxes = fitted()

    @property
    def needs(self) -> Needs:
        return Needs(
            scale="unit",
            exact_range=True,
            unlabelled=self.semi_supervised,
            weights=self.prune == "ga",
        )

    def _grow(self, network: Network, data: Samples) -> None:
        """Grows the boxes in one pass over the rows, in their order."""
        network.partial_fit(np.arange(len(data)), data.y)

    def _fit(self, data: Samples) -> None:
        rng = np.random.default_rng(self.seed)
        self.theta_ = default_theta(data.X, self.bound, rng) if self.theta == "auto" else self.theta
        gamma = default_gamma(data.X) if self.gamma == "auto" else self.gamma
        builders = judges = data
        if self.prune == "cf":
            if split := validation_split(data, self.validation, rng):
                builders, judges = split
            else:
                self.note("too few labels to hold any out, so boxes were judged on their own rows")
        membership = Membership(self.form, gamma)
        network = self.network_class(builders.X, membership, self.bound, self.theta_, self.grow)
        self._grow(network, builders)
        self.boxes_ = network.labelled_boxes()
        if self.prune != "none":
            self.boxes_ = self._pruned(self.boxes_, judges, rng)
        if len(self.boxes_.class_starts) < data.n_classes:
            self.note("a class won no box and is never predicted; a smaller theta may help")

    def _pruned(self, boxes: Boxes, judges: Samples, rng: np.random.Generator) -> Boxes:
        """Prunes the boxes. Unlabelled rows count, with the class that the network gives them."""
        y, unlabelled = judges.y.copy(), judges.y == UNLABELLED
        if unlabelled.any():
            y[unlabelled] = boxes.labels[boxes.winners(judges.X[unlabelled])]
        if self.prune == "cf":
            return confident_boxes(boxes, judges.X, y, self.min_confidence)
        weights = np.ones(len(y)) if judges.weights is None else judges.weights
        return evolved_boxes(boxes, judges.X, y, weights, self.population, self.generations, rng)

    def _shortfalls(self, X: Floats) -> Floats:
        return self.boxes_.class_shortfalls(X, len(self.present_))

    def _scores(self, X: Floats) -> Floats:
        """A class's lead over its best rival: membership alone would rank outliers last."""
        shortfalls = self._shortfalls(X)
        first, second = np.partition(shortfalls, 1, axis=1)[:, :2, None].transpose(1, 0, 2)
        lead: Floats = np.where(shortfalls == first, second, first) - shortfalls
        return lead

    def size(self) -> int:
        return len(self.boxes_)

    def chosen(self) -> Options:
        values = {"theta": self.theta_, "gamma": self.boxes_.membership.gamma}
        return {name: value for name, value in values.items() if getattr(self, name) == "auto"}

    def explain(self, data: Samples) -> list[Saved]:
        return explanation(self.boxes_, data, self.levels)


def default_theta(X: Floats, bound: Bound, rng: np.random.Generator) -> float:
    """The median size of the box that joins a row to its nearest different row, of any label."""
    queries = X if len(X) <= _MAX_QUERIES else rng.choice(X, _MAX_QUERIES, replace=False)
    points, nearest = laid_out(X), np.empty(len(queries))
    for block in row_blocks(len(queries), X.size, CACHED_CELLS):
        sizes = grown_size(points, points, queries[block, None], bound)
        nearest[block] = np.where(sizes > 0, sizes, np.inf).min(axis=1)
    return float(np.median(nearest)) if np.isfinite(nearest).all() else 0.0


def default_gamma(X: Floats) -> float:
    """The steepest slope at which no membership saturates among the rows: 1 on [0, 1]."""
    # Rounded, since scaling can leave a range one bit short of 1.
    widest = float(f"{np.ptp(X, axis=0).max():.12g}")
    return 1 / widest if widest else 1.0
