"""A whole-number score from an equation, after Sullivan, Massaro and D'Agostino (2004).

Each band of a predictor gets round((its effect − the least effect) / B) points, and a total t has
the risk of the sum constant + B·t. Unlike theirs, a band stands at its median and not its
mid-point, and B and the constant are chosen on made-up patients.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise, product
from math import prod
from typing import NamedTuple

import numpy as np

from medbench.core.arrays import Floats, Ints, row_blocks, softmax
from medbench.core.hazards import risks_from
from medbench.explaining.additive import Linear, Stated
from medbench.explaining.background import background
from medbench.explaining.bands import Bands, bands_of
from medbench.report.sheet import Sheet

_MAX_PREDICTORS, _MAX_CELLS, _PATIENTS = 100, 200, 2000
# B is the largest at which rounding adds no more than this share to the sum's variance.
_ROUNDING = 0.01
# Standard deviations of the sum. Made-up patients overstate it where predictors offset each other.
_REAL_SPREAD, _IMPOSSIBLE_SPREAD = 2, 10
# The points that the predictor with the widest effect may get.
_TOPS = np.arange(1, 100.1, 0.25)


class NoPoints(Exception):
    """Says why an equation has no score."""


@dataclass(frozen=True, eq=False)
class Item:
    """A predictor of the score, or several that share a product. Its cells are their bands'."""

    bands: list[Bands]
    # Each cell's effect on the sum, above the least of them, which is `least`.
    effects: Floats
    least: float

    @property
    def sources(self) -> list[int]:
        return [x.predictor.source for x in self.bands]

    def cells(self, values: Floats) -> Ints:
        """The cell of each row, from its values of these predictors."""
        each = [bands.index(x) for bands, x in zip(self.bands, values.T, strict=True)]
        return np.ravel_multi_index(each, [len(x.values) for x in self.bands])


class Line(NamedTuple):
    """A row of points.csv: a run of a predictor's bands, `when` the item's others hold."""

    feature: str
    band: str
    points: int
    level: str
    low: float
    high: float
    when: str


class Score:
    def __init__(self, equation: Linear | Stated) -> None:
        if reason := _obstacle(equation):
            raise NoPoints(reason)
        self.equation, saved, sources = equation, equation.saved, equation.features.tolist()
        self._typical = background(saved, 1)
        self._base = float(equation.sums(self._typical)[0, 0])
        patients = background(saved, _PATIENTS, sources)
        sample = dict(zip(sources, patients.T, strict=True))
        self.items = [self._item(group, sample) for group in _groups(equation)]
        own = [np.column_stack([sample[x] for x in item.sources]) for item in self.items]
        sums = self._base + self.effect(sources, patients)
        banded = np.array([x.effects[x.cells(y)] for x, y in zip(self.items, own, strict=True)])
        sums, banded = sums[np.isfinite(sums)], banded[:, np.isfinite(sums)]
        if not (widest := max(x.effects.max() for x in self.items)) > 1e-9:
            raise NoPoints("its predictors hardly move the risk")
        # A rare level with a vast effect, as under separation, must not make the others coarse.
        spread = min(sums.std(), np.ptp(np.quantile(sums, [0.16, 0.84])) / 2 or np.inf)
        if spread > _IMPOSSIBLE_SPREAD:
            raise NoPoints("its predictors separate the classes, or nearly repeat each other")
        self.unit = _unit(banded, widest, _ROUNDING * min(spread, _REAL_SPREAD) ** 2)
        scored = self.unit * np.rint(banded / self.unit).sum(axis=0)
        self.constant = float(np.mean(sums - scored))
        # How far the score moves the risk of each made-up patient.
        self.changes = np.abs(self.risk(self.constant + scored) - self.risk(sums))

    def effect(self, sources: list[int], values: Floats) -> Floats:
        """What these columns' values add to a typical patient's sum."""
        sums = []
        for rows in row_blocks(len(values), self._typical.size):
            X = self._typical.repeat(len(values[rows]), axis=0)
            X[:, sources] = values[rows].reshape(len(X), -1)
            with np.errstate(invalid="ignore"):
                sums.append(self.equation.sums(X)[:, 0] - self._base)
        return np.concatenate([[], *sums])

    def _item(self, sources: list[int], sample: dict[int, Floats]) -> Item:
        bands = [
            bands_of(self.equation, x, sample[x.source], partial(self.effect, [x.source]))
            for x in self.equation.predictors
            if x.source in sources
        ]
        # The predictor with most bands comes first, and the others are its conditions.
        bands.sort(key=lambda x: (x.edges is None, -len(x.values)))
        if len(bands) > 1 and prod(len(x.values) for x in bands) > _MAX_CELLS:
            raise NoPoints("its products join too many predictors to be set out in a table")
        effects = self.effect([x.predictor.source for x in bands], _grid([x.values for x in bands]))
        if not np.isfinite(effects).all():
            raise NoPoints("one of its terms is undefined in some band")
        return Item(bands, effects - effects.min(), float(effects.min()))

    def risk(self, sums: Floats) -> Floats:
        if self.equation.about.is_hazard:
            return risks_from(sums)[:, 1]
        return softmax(np.column_stack([0 * sums, sums]))[:, 1]

    def points(self, item: Item) -> Ints:
        return np.asarray(np.rint(item.effects / self.unit), dtype=np.intp)

    @property
    def origin(self) -> float:
        """The sum at 0 points, where they are not rounded, as on a nomogram."""
        return self._base + sum(item.least for item in self.items)

    def table(self, *, central: bool) -> tuple[Ints, Floats, Floats, Floats]:
        """Each total that can occur, its risk, and the equation's lowest and highest risk there.

        Those are over training's whole range, or its `central` 98%.
        """
        # For each total so far: the least sum, and the greatest with its sign changed.
        bounds = np.array([[self._base], [-self._base]])
        for item in self.items:
            grid = _grid([x.probes(central=central) for x in item.bands])
            effects = self.effect(item.sources, grid)
            points, defined = self.points(item)[item.cells(grid)], np.isfinite(effects)
            grown = np.full((2, bounds.shape[1] + points.max()), np.inf)
            for added in np.unique(points[defined]):
                own = effects[defined & (points == added)]
                shifted = grown[:, added : added + bounds.shape[1]]
                np.minimum(shifted, bounds + np.array([[own.min()], [-own.max()]]), out=shifted)
            bounds = grown
        totals = np.flatnonzero(np.isfinite(bounds[0]))
        sums = self.constant + self.unit * totals
        return totals, self.risk(sums), self.risk(bounds[0, totals]), self.risk(-bounds[1, totals])

    def greatest_change(self, *, central: bool) -> float:
        """The most that banding and rounding change a risk."""
        _, risks, lowest, highest = self.table(central=central)
        return float(np.maximum(risks - lowest, highest - risks).max())

    def lines(self, item: Item) -> Iterator[Line]:
        """An item's points. Neighbouring bands with the same points are joined."""
        (bands, *others), predictor = item.bands, item.bands[0].predictor
        points = self.points(item).reshape(len(bands.values), -1)
        apart = np.arange(len(points)) if predictor.is_category else np.isnan(bands.values)
        conditions = (
            [f"{x.predictor.name}: {x.label(at, at)}" for at in range(len(x.values))]
            for x in others
        )
        for when, own in zip(map(", ".join, product(*conditions)), points.T, strict=True):
            changes = np.flatnonzero((own[1:] != own[:-1]) | (apart[1:] != apart[:-1])) + 1
            for first, end in pairwise([0, *changes.tolist(), len(own)]):
                is_level = predictor.is_category and not np.isnan(bands.values[first])
                level = predictor.levels[int(bands.values[first])] if is_level else ""
                band, limits = bands.label(first, end - 1), bands.limits(first, end - 1)
                yield Line(predictor.column, band, int(own[first]), level, *limits, when)

    def sheets(self) -> dict[str, Sheet]:
        lines = (line._asdict() for item in self.items for line in self.lines(item))
        names = ("points", "risk", "lowest_risk", "highest_risk")
        by_total = dict(zip(names, self.table(central=True), strict=True))
        return {"points": Sheet(lines), "points_risk": Sheet([by_total])}


def _unit(banded: Floats, widest: float, allowed: float) -> float:
    """B, from predictors × patients: the best of those that give the fewest points allowed."""

    def error(unit: float) -> float:
        return float((unit * np.rint(banded / unit) - banded).var(axis=1).sum())

    units = widest / _TOPS
    points = np.rint(banded / next((x for x in units if error(x) <= allowed), units[-1]))
    return float(min((x for x in units if np.array_equal(np.rint(banded / x), points)), key=error))


def _obstacle(equation: Linear | Stated) -> str:
    if len(equation.targets) > 1:
        return "points are for two classes"
    if equation.saved.training.is_blank:
        return "it was saved without a summary of training"
    if equation.reads_whole_row:
        return "each of its terms depends on the whole row"
    if not 0 < len(equation.features) <= _MAX_PREDICTORS:
        return f"points are for 1 to {_MAX_PREDICTORS} predictors"
    return ""


def _groups(equation: Linear | Stated) -> list[list[int]]:
    """The predictors, with those that share a term together."""
    groups = [{source} for source in equation.features.tolist()]
    for read in filter(None, equation.columns_read if isinstance(equation, Stated) else ()):
        joined = set(read).union(*(x for x in groups if not x.isdisjoint(read)))
        groups = [joined, *(x for x in groups if x.isdisjoint(read))]
    return sorted(map(sorted, groups))


def _grid(values: list[Floats]) -> Floats:
    """Every combination of these values, with the last changing fastest."""
    return np.stack(np.meshgrid(*values, indexing="ij"), axis=-1).reshape(-1, len(values))
