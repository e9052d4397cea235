"""Boxes as rules, and as rectangles over two columns, in the user's own units."""

from dataclasses import dataclass

import numpy as np

from medbench.core.arrays import Bools, Floats, Ints, Texts, row_blocks
from medbench.core.samples import UNLABELLED, Samples
from medbench.core.state import Saved
from medbench.models.hyperbox.boxes import Boxes

MAX_RULE_COLUMNS = 30
MAX_POINTS = 5_000


@dataclass(frozen=True, kw_only=True, eq=False)
class BoxRules(Saved, tag="box_rules"):
    """Boxes as rules: each is a class and, for each column, the levels from `first` to `last`."""

    names: Texts
    indicators: Bools
    # For each column: level q runs from cut q − 1 up to cut q, and the outer two have no end.
    cuts: list[list[float]]
    columns_left_out: int
    class_shares: Floats
    labels: Ints
    first: Ints
    last: Ints
    # The number of boxes that each rule stands for, and their outer corners.
    boxes: Ints
    low: Floats
    high: Floats
    # The rows that meet each rule: those with a label, with the rule's label, and with none.
    support: Ints
    correct: Ints
    unlabelled: Ints


@dataclass(frozen=True, kw_only=True, eq=False)
class BoxPlane(Saved, tag="box_plane"):
    """The boxes and some training rows, on two columns."""

    names: Texts
    low: Floats
    high: Floats
    labels: Ints
    points: Floats
    point_labels: Ints


def explanation(boxes: Boxes, data: Samples, levels: int) -> list[Saved]:
    ranked = _varying_columns(data)
    parts: list[Saved] = [_rules(boxes, data, ranked, levels)] if len(ranked) else []
    if len(ranked) > 1:
        parts.append(_plane(boxes, data, np.sort(ranked[:2])))
    return parts


def _varying_columns(data: Samples) -> Ints:
    """The varying columns, ordered by the share of their variance that lies between classes."""
    varying, known = np.flatnonzero(np.ptp(data.X, axis=0)), data.labelled()
    centred = known.X[:, varying] - known.X[:, varying].mean(axis=0)
    sums = (known.y == np.arange(data.n_classes)[:, None]) @ centred
    between = (sums**2 / data.class_counts()[:, None]).sum(axis=0)
    share = between / np.maximum((centred**2).sum(axis=0), np.finfo(float).tiny)
    return varying.take(np.argsort(-share, kind="stable"))


def _plane(boxes: Boxes, data: Samples, pair: Ints) -> BoxPlane:
    columns = data.columns.take(pair)
    shown = np.linspace(0, len(data) - 1, min(len(data), MAX_POINTS)).round().astype(int)
    return BoxPlane(
        names=columns.names,
        low=columns.in_user_units(boxes.low[:, pair]),
        high=columns.in_user_units(boxes.high[:, pair]),
        labels=boxes.labels,
        points=columns.in_user_units(data.X[np.ix_(shown, pair)]),
        point_labels=data.y[shown],
    )


def _rules(boxes: Boxes, data: Samples, ranked: Ints, levels: int) -> BoxRules:
    """Turns boxes into rules. Boxes that read alike share one."""
    kept = np.sort(ranked[:MAX_RULE_COLUMNS])
    columns, X = data.columns.take(kept), data.X[:, kept]
    least, span = X.min(axis=0), np.ptp(X, axis=0)

    def quantised(values: Floats) -> Ints:
        """The level q = 1 + round(x·(Q − 1)). Halves go up, whatever scaling did to them."""
        return np.asarray((values - least) / span * (levels - 1) + 1.5 + 1e-9, dtype=np.int8)

    first, last = quantised(boxes.low[:, kept]), quantised(boxes.high[:, kept])
    indicators = np.zeros(len(kept), bool) if columns.indicators is None else columns.indicators
    # Contraction can leave a corner between an indicator's two values.
    only_yes, only_no = (first > 1) & (last == levels), (first == 1) & (last < levels)
    first = np.where(indicators, np.where(only_yes, levels, 1), first)
    last = np.where(indicators, np.where(only_no, 1, levels), last)
    distinct, rule_of = np.unique(np.c_[boxes.labels, first, last], axis=0, return_inverse=True)
    labels, (first, last) = distinct[:, 0], np.hsplit(distinct[:, 1:].astype(np.int8), 2)
    low, high = np.full(first.shape, np.inf), np.full(first.shape, -np.inf)
    np.minimum.at(low, rule_of.ravel(), boxes.low[:, kept])
    np.maximum.at(high, rule_of.ravel(), boxes.high[:, kept])
    row_levels, values = quantised(X), columns.in_user_units(X)
    support, correct, unlabelled = _coverage(first, last, labels, row_levels, data.y)
    return BoxRules(
        names=columns.names,
        indicators=indicators,
        cuts=[_cuts(x, q, levels) for x, q in zip(values.T, row_levels.T, strict=True)],
        labels=labels,
        first=first,
        last=last,
        boxes=np.bincount(rule_of.ravel()),
        low=columns.in_user_units(low),
        high=columns.in_user_units(high),
        class_shares=data.class_counts() / data.class_counts().sum(),
        columns_left_out=len(ranked) - len(kept),
        support=support,
        correct=correct,
        unlabelled=unlabelled,
    )


def _cuts(values: Floats, row_levels: Ints, levels: int) -> list[float]:
    """The cuts between levels: the roundest numbers nearby that leave every row on its side."""
    width = float(np.ptp(values)) / (levels - 1)
    cuts, rounding = [], 1e-10 * width
    for level in range(1, levels):
        exact = float(values.min() + (level - 0.5) * width)
        above = max(float(values[row_levels <= level].max()), exact - width / 20) + rounding
        up_to = min(float(values[row_levels > level].min()), exact + width / 20) + rounding
        rounded = (round(exact, digits - int(np.log10(width))) for digits in range(-2, 9))
        cuts.append(next((x + 0.0 for x in rounded if above < x <= up_to), exact))
    return cuts


def _coverage(first: Ints, last: Ints, labels: Ints, rows: Ints, y: Ints) -> Ints:
    counts = np.empty((3, len(labels)), dtype=np.intp)
    by_column, unlabelled = np.ascontiguousarray(rows.T), y == UNLABELLED
    for block in row_blocks(len(labels), rows.size):
        within = (first[block, :, None] <= by_column) & (by_column <= last[block, :, None])
        meets = within.all(axis=1)
        kinds = ~unlabelled, y == labels[block, None], unlabelled
        for count, among in zip(counts, kinds, strict=True):
            count[block] = np.count_nonzero(meets & among, axis=1)
    return counts
