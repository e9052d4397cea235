"""Each feature's curve: its part in the log odds, over the values that training saw."""

from dataclasses import dataclass, replace

import numpy as np

from medbench.core.arrays import Floats
from medbench.data.training_summary import TrainingSummary
from medbench.explaining.additive import Additive, value_name
from medbench.explaining.background import background
from medbench.explaining.predictors import Predictor
from medbench.report.sheet import Sheet

_POINTS = 41


@dataclass(frozen=True, eq=False)
class Curve:
    source: int
    name: str
    # A number's values, or a category's levels.
    values: Floats
    levels: list[str]
    # Values × targets, and for each target what a gap adds, if training had gaps.
    log_odds: Floats
    at_gap: Floats | None
    # The standard deviation of its contribution over the background.
    size: float

    @property
    def is_discrete(self) -> bool:
        return bool(self.levels) or len(self.values) == 2


def feature_curves(additive: Additive, summary: TrainingSummary) -> list[Curve]:
    """The features' curves, largest first. A number's covers the central 98% of training."""
    saved, centre = additive.saved, additive.centre.by_feature
    columns = saved.columns
    n_rows = max([_POINTS, *(len(x.values) for x in summary.levels.values())])
    # The model is additive, so one row can move every feature at once. The last row has gaps.
    grid = np.full((n_rows + 1, len(columns)), np.nan)
    if additive.reads_whole_row:
        grid[:_POINTS] = background(saved, _POINTS)
    else:
        grid[:_POINTS] = np.linspace(summary.quantile(0), summary.quantile(1), _POINTS)
    for column, common in summary.levels.items():
        if column in columns.levels or (len(common.values) > 1 and not additive.reads_whole_row):
            grid[:, column] = np.nan
            grid[: len(common.values), column] = common.values
    parts, values = additive.parts(grid).by_feature - centre, additive.values(grid)
    sizes = additive.sizes
    numbers = {x.source: (at, x) for at, x in enumerate(additive.derivations) if x.kind == "value"}
    curves = []
    for at, source in enumerate(additive.features.tolist()):
        x, name = grid[:, source], str(columns.names[source])
        rows = np.flatnonzero(~np.isnan(x))
        if additive.reads_whole_row and source in numbers and source not in columns.levels:
            x, name = values[:, numbers[source][0]], value_name(saved, numbers[source][1])
        x, first = np.unique(x[rows], return_index=True)
        names = columns.levels.get(source)
        levels = [names[int(code)] for code in x] if names else []
        at_gap = parts[-1, :, at] if summary.gap_shares[source] > 0 else None
        if len(x):
            heights = parts[rows[first], :, at]
            curves.append(Curve(source, name, x, levels, heights, at_gap, sizes[at]))
    return sorted(curves, key=lambda curve: -curve.size)


def named(curve: Curve, predictor: Predictor) -> Curve:
    """The curve as a reader sees it: with its names, and with its levels from low to high."""
    if not curve.is_discrete:
        return replace(curve, name=predictor.saved.glossary.with_unit(curve.name))
    order = np.argsort(curve.log_odds[:, 0], kind="stable")
    levels = [predictor.text(curve.values[at]) for at in order]
    return replace(curve, name=predictor.name, levels=levels, log_odds=curve.log_odds[order])


def curves_sheet(curves: list[Curve], classes: list[str]) -> Sheet:
    """The table of curves.csv. A row with neither value nor level is a gap."""
    blocks: list[dict[str, object]] = []
    for curve in curves:
        for at, name in enumerate(classes):
            keys = {"feature": curve.name, "class": name, "value": np.nan, "level": ""}
            where = {"level": curve.levels} if curve.levels else {"value": curve.values}
            blocks.append({**keys, **where, "log_odds": curve.log_odds[:, at]})
            if curve.at_gap is not None:
                blocks.append({**keys, "log_odds": curve.at_gap[at]})
    return Sheet(blocks, ("feature", "class", "value", "level", "log_odds"))
