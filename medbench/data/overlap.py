"""A cohort that is mostly the training patients again: its figures are too like training's.

A new sample's means differ from training's by chance, so that their Mahalanobis distance has a χ²
distribution. Shared patients shrink it.
"""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from medbench.core.arrays import Floats, Ints
from medbench.core.samples import Samples
from medbench.data.training_summary import MAX_VALUES, TrainingSummary
from medbench.stats.counts import defined_mean
from medbench.stats.description import Description

# A new sample would be this alike this rarely. Its squared distance is under this share of usual.
_LEVEL, _MAX_SHARE = 1e-4, 0.35
_MAX_ROWS, _MAX_FIGURES, _ROWS_A_FIGURE = 200_000, 60, 3
_MIN_VARIANCE = 0.1

# For each row, a value whose mean is one of training's figures; and that figure.
Figures = Iterator[tuple[Floats, float]]


def is_nearly_training(
    data: Samples, table_one: list[Description], training: TrainingSummary, columns: Ints
) -> bool:
    """`data` has these `columns` of training's. Table 1 is used if there is one."""
    from scipy.special import chdtr

    parts = [
        _distance(_moments(rows, table_one, 1 + code), len(rows), count)
        for code, count in enumerate(training.class_counts.tolist())
        if count and len(rows := data.take(np.flatnonzero(data.y == code)[:_MAX_ROWS]))
    ]
    if not table_one and not training.is_blank:
        parts = [
            _distance(_halves(data, training, columns), len(data), training.class_counts.sum())
        ]
    distance, freedom = np.sum([(0, 0), *parts], axis=0)
    return bool(distance < _MAX_SHARE * freedom and chdtr(freedom, distance) < _LEVEL)


def _moments(data: Samples, table_one: list[Description], group: int) -> Figures:
    position = {name: index for index, name in enumerate(data.columns.names.tolist())}
    for variable in table_one:
        figures, n = variable.figures[group], variable.n_observed[group]
        if (index := position.get(variable.name)) is None or not n or np.isnan(figures[0]):
            continue
        values, levels = data.X[:, index], data.columns.levels.get(index)
        if not variable.levels:
            yield values, figures[0]
            yield np.square(values - figures[0]), figures[1] ** 2 * (n - 1) / n
            continue
        codes = np.unique(values[~np.isnan(values)])
        names = [levels[int(x)] if levels else f"{x:g}" for x in codes]
        for code, name in list(zip(codes, names, strict=True))[:MAX_VALUES]:
            if name in variable.levels:
                yield (values == code) + 0 * values, figures[variable.levels.index(name)] / n


def _halves(data: Samples, training: TrainingSummary, columns: Ints) -> Figures:
    """Half of training's values lie under its median, unless many are equal."""
    medians = training.quantile(0.5)[columns]
    codes, position = np.unique(data.y, return_inverse=True)
    for index in np.random.default_rng(0).permutation(len(columns))[: 10 * _MAX_FIGURES]:
        values = data.X[:, index]
        if not np.isnan(medians[index]) and 2 * len(np.unique(values)) > len(values):
            below = (values < medians[index]) + 0 * values
            # The classes' sizes may be fixed by design, so only the spread within them is chance.
            means = np.array([defined_mean(below[data.y == code]) for code in codes])
            yield (below - means[position] + defined_mean(below)).round(12), 0.5


def _distance(figures: Figures, n_rows: int, n_training: int) -> tuple[float, int]:
    """The squared distance of the rows' means from training's, and its degrees of freedom."""
    varying = ((x, figure) for x, figure in figures if np.fmax.reduce(x) > np.fmin.reduce(x))
    if not (chosen := list(islice(varying, min(_MAX_FIGURES, n_rows // _ROWS_A_FIGURE)))):
        return 0.0, 0
    values, expected = map(np.array, zip(*chosen, strict=True))
    means, spreads = np.nanmean(values, axis=1), np.nanstd(values, axis=1)
    scaled = np.nan_to_num((values - means[:, None]) / spreads[:, None])
    variances, axes = np.linalg.eigh(scaled @ scaled.T / n_rows)
    # Along an axis where the rows hardly vary, a few of them would decide everything.
    kept = variances > _MIN_VARIANCE
    gaps = ((means - expected) / spreads) @ axes[:, kept]
    return float((gaps**2 / variances[kept]).sum() / (1 / n_rows + 1 / n_training)), int(kept.sum())
