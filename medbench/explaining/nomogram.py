"""A nomogram: a ruler for each predictor, on the scale of the score's points but never rounded."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise, product, starmap
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure as Canvas

from medbench.core.arrays import Floats
from medbench.explaining.bands import Bands
from medbench.explaining.curves_figure import Drawing, round_values
from medbench.explaining.points import Item, Score
from medbench.explaining.predictors import number
from medbench.report.blocks import Figure
from medbench.report.figures.fonts import bold
from medbench.report.figures.style import short, text_inches

MAX_RULERS = 30
# A step this many times its neighbours is a jump.
_JUMP = 5
_RISKS = (0.5, 0.1, 0.9, 0.01, 0.001, 0.99, 0.05, 0.2, 0.8, 0.3, 0.7, 0.02, 0.005, 0.95, 0.4, 0.6)
# In inches: the figure, its right margin, a ruler's height and a tick.
_WIDTH, _RIGHT, _DOWN, _TICK = 7.0, 0.45, 0.34, 0.04


class Ruler(NamedTuple):
    name: str
    # Its ends, and its labelled points. Where labels collide, the earlier one is kept.
    ends: tuple[float, float]
    ticks: list[tuple[float, str]]
    is_levels: bool = False


def nomogram(score: Score) -> Figure | None:
    """The figure, unless it would have too many rulers to read."""
    groups = [list(rulers_of(score, item)) for item in score.items]
    groups.sort(key=lambda group: -np.ptp([x.ends for x in group]))
    if len(rulers := [ruler for group in groups for ruler in group]) > MAX_RULERS:
        return None
    ends = np.array([[np.min([x.ends for x in y]), np.max([x.ends for x in y])] for y in groups])
    points = _scale("Points", np.floor(ends.min() + 1e-9), np.ceil(ends.max() - 1e-9))
    total = _scale("Total points", np.floor(ends[:, 0].sum()), np.ceil(ends[:, 1].sum()))
    totals = np.linspace(*total.ends, 4001)
    risks = score.risk(score.origin + score.unit * totals)
    low, high = risks[[0, -1]]
    marked = [x for x in (*_RISKS, *round_values(low, high, 8)) if low < x < high]
    ticks = [(float(np.interp(x, risks, totals)), f"{100 * x:.3g}%") for x in marked]
    risk = Ruler("Risk", (min(ticks)[0], max(ticks)[0]) if ticks else total.ends, ticks)
    caption = (
        f"Nomogram. {score.equation.about.title()}: read the points above each of a"
        " patient's values, add them up, and read the risk below the total. A ruler covers the"
        " central 98% of training."
    )
    return Figure("nomogram", caption, _drawn([[points, *rulers], [total, risk]]))


def _scale(name: str, low: float, high: float) -> Ruler:
    return Ruler(name, (low, high), [(x, number(x)) for x in round_values(low, high, 14)])


def rulers_of(score: Score, item: Item) -> Iterator[Ruler]:
    """An item's rulers: one for each value of its other predictors, and each way a curve runs."""
    others = item.bands[1:]
    for cell in product(*(range(len(x.values)) for x in others)):
        yield from _rulers_at(score, item, list(zip(others, cell, strict=True)))


def _rulers_at(score: Score, item: Item, held: list[tuple[Bands, int]]) -> Iterator[Ruler]:
    """The rulers of an item's first predictor, while each other one is `held` in a band."""
    bands, predictor = item.bands[0], item.bands[0].predictor

    def name(*stretch: str) -> str:
        lines = (predictor.label, ", ".join([*stretch, *starmap(_held_at, held)]))
        return "\n".join(short(x, 30) for x in lines if x)

    def points(values: Floats) -> Floats:
        rows = np.column_stack([values, *(np.full(len(values), x.values[at]) for x, at in held)])
        return np.asarray((score.effect(item.sources, rows) - item.least) / score.unit)

    marks = [(x, bands.label(at, at)) for at, x in enumerate(points(bands.values).tolist())]
    x = np.linspace(predictor.quantile(0), predictor.quantile(1), 201)
    # Levels, a few values, and steps such as age > 65 have marks, and no scale between them.
    if bands.edges is None or len(np.unique(points(x).round(9))) <= len(marks):
        yield Ruler(name(), (min(marks)[0], max(marks)[0]), _joined(marks), is_levels=True)
        return
    for run in (runs := list(_monotone_runs(x, points(x)))):
        values = [y for n in (2, 5, 10) for y in round_values(run[0], run[-1], n)]
        values += [float(number(y, 2)) for y in run[[0, -1]] if y in x[[0, -1]]]
        if predictor.common is not None:
            values = [y for y in predictor.common.values if run[0] <= y <= run[-1]]
        *places, start, end = points(np.array([*values, run[0], run[-1]])).tolist()
        ticks = [mark for mark in marks if mark[1] == "missing" and run[0] == x[0]]
        ticks += [(y, number(z)) for y, z in zip(places, values, strict=True) if np.isfinite(y)]
        reach = [start, end, *(y for y, _ in ticks)]
        stretch = [f"{number(run[0], 3)} to {number(run[-1], 3)}"] * (len(runs) > 1)
        yield Ruler(name(*stretch), (min(reach), max(reach)), ticks)


def _held_at(bands: Bands, at: int) -> str:
    is_band = bands.edges is not None and not np.isnan(bands.values[at])
    text = number(bands.values[at], 3) if is_band else bands.label(at, at)
    return f"{bands.predictor.name}: {text}"


def _joined(marks: list[tuple[float, str]]) -> list[tuple[float, str]]:
    """One label for the marks at one place."""
    labels: dict[float, list[str]] = {}
    for place, label in marks:
        labels.setdefault(round(place, 6), []).append(label)
    return sorted((place, short(", ".join(x), 24)) for place, x in labels.items())


def _monotone_runs(x: Floats, heights: Floats) -> Iterator[Floats]:
    """The stretches of x between the curve's jumps and turns."""
    x, heights = x[np.isfinite(heights)], heights[np.isfinite(heights)]
    sizes = np.abs(np.diff(heights))
    beside = np.maximum(np.append(sizes[1:], 0), np.append(0, sizes[:-1]))
    for part in np.split(np.arange(len(x)), 1 + np.flatnonzero(sizes > _JUMP * beside + 1e-9)):
        steps = np.diff(heights[part])
        moving = np.flatnonzero(np.abs(steps) > 1e-9)
        turns = moving[1:][np.diff(np.sign(steps[moving])) != 0]
        yield from (x[part[start : end + 1]] for start, end in pairwise([0, *turns, len(steps)]))


def _drawn(parts: list[list[Ruler]]) -> Canvas:
    """Draws groups of rulers, each on the scale of its first."""
    names = [line for part in parts for ruler in part for line in ruler.name.split("\n")]
    left, height = text_inches(names) + 0.5, _DOWN * (sum(map(len, parts)) + 1)
    drawing, y = Drawing(_WIDTH, height), height + 0.3 * _DOWN
    for part in parts:
        across, top = partial(np.interp, xp=part[0].ends, fp=(left, _WIDTH - _RIGHT)), y - _DOWN
        for at, ruler in enumerate(part):
            y -= _DOWN
            is_scale = not at or part is parts[-1]
            drawing.axes.text(0.03, y, ruler.name, va="center", font=bold() if is_scale else None)
            drawing.lines.append([(across(end), y) for end in ruler.ends])
            taken: dict[int, list[tuple[float, float]]] = {1: [], -1: []}
            for value, label in ruler.ticks:
                x, half = float(across(value)), 0.45 * text_inches([label]) + 0.03
                is_below = label == "missing" or (at and is_scale)
                for side in (1, -1) if ruler.is_levels else (-1 if is_below else 1,):
                    if all(abs(x - a) > half + b for a, b in taken[side]):
                        taken[side].append((x, half))
                        drawing.lines.append([(x, y), (x, y + side * _TICK)])
                        foot, place = y + 1.2 * side * _TICK, "bottom" if side > 0 else "top"
                        drawing.axes.text(x, foot, label, ha="center", va=place, size=7.5)
                        break
        drawing.guides += [[(across(value), top), (across(value), y)] for value, _ in part[0].ticks]
        y -= 0.4 * _DOWN
    return drawing.finished()
