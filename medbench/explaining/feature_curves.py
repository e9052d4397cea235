"""Each feature's curve: its part in the log odds, over the values that training saw."""

from dataclasses import dataclass

import numpy as np

from medbench.core.arrays import Floats
from medbench.explaining.additive import Additive, value_name
from medbench.explaining.background import background
from medbench.explaining.predictors import Predictor
from medbench.report.sheet import Sheet

_POINTS = 41


@dataclass(frozen=True, eq=False)
class Curve:
    predictor: Predictor
    # The predictor's column or, after a step such as `rank`, what that step gives.
    name: str
    # A number's values, or a category's codes; and the curve's heights, as values × targets.
    values: Floats
    heights: Floats
    # The standard deviation of its contribution over the background.
    size: float
    # For each target, what a gap adds, if training had gaps.
    at_gap: Floats | None = None

    @property
    def is_discrete(self) -> bool:
        return self.predictor.is_category or len(self.values) == 2


def feature_curves(additive: Additive) -> list[Curve]:
    """The features' curves, largest first. A number's covers the central 98% of training."""
    saved, columns, summary = additive.saved, additive.saved.columns, additive.saved.training
    if summary.is_blank:
        return []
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
    parts = additive.parts(grid) - additive.background_parts.mean(axis=0)
    values, sizes, curves = additive.values(grid), additive.sizes, []
    numbers = {x.source: (at, x) for at, x in enumerate(additive.derivations) if x.kind == "value"}
    for at, predictor in enumerate(additive.predictors):
        x, name = grid[:, predictor.source], predictor.column
        rows = np.flatnonzero(~np.isnan(x))
        if additive.reads_whole_row and predictor.source in numbers and not predictor.is_category:
            column, derivation = numbers[predictor.source]
            x, name = values[:, column], value_name(saved, derivation)
        x, first = np.unique(x[rows], return_index=True)
        at_gap = parts[-1, :, at] if predictor.gap_share > 0 else None
        if len(x):
            curves.append(Curve(predictor, name, x, parts[rows[first], :, at], sizes[at], at_gap))
    return sorted(curves, key=lambda curve: -curve.size)


def curves_sheet(curves: list[Curve], classes: list[str]) -> Sheet:
    """The table of curves.csv. A row with neither value nor level is a gap."""
    blocks: list[dict[str, object]] = []
    for curve in curves:
        where: dict[str, object] = {"value": curve.values}
        if curve.predictor.is_category:
            where = {"level": [curve.predictor.levels[int(code)] for code in curve.values]}
        for at, name in enumerate(classes):
            keys = {"feature": curve.name, "class": name, "value": np.nan, "level": ""}
            blocks.append({**keys, **where, "log_odds": curve.heights[:, at]})
            if curve.at_gap is not None:
                blocks.append({**keys, "log_odds": curve.at_gap[at]})
    return Sheet(blocks, ("feature", "class", "value", "level", "log_odds"))
