"""A predictor's levels or round bands, such as decades of age, for a score of points."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from medbench.core.arrays import Floats, Ints
from medbench.explaining.additive import GAP, Additive, Stated
from medbench.explaining.predictors import Predictor, number

_MAX_BANDS, _PROBES = 8, 9
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "=": "=", "!=": "!="}
# Even bands give way to growing ones that leave under this share of their error.
_CLEARLY_BETTER = 0.5


@dataclass(frozen=True, eq=False)
class Bands:
    predictor: Predictor
    # The value, or the level's code, that stands for each. A last NaN is for a missing value.
    values: Floats
    # Band i holds edges[i] ≤ x < edges[i + 1]. Without edges, it holds its value alone.
    edges: Floats | None = None
    names: dict[int, str] | None = None

    def index(self, x: Floats) -> Ints:
        starts = self.values[~np.isnan(self.values)] if self.edges is None else self.edges[:-1]
        band = np.searchsorted(starts, x, side="right") - 1
        return np.where(np.isnan(x), len(self.values) - 1, band)

    def limits(self, first: int, last: int) -> tuple[float, float]:
        """The ends of a run of neighbouring bands. A level or a gap has none."""
        if self.names is not None or np.isnan(self.values[first]):
            return np.nan, np.nan
        known = self.values[~np.isnan(self.values)]
        edges = np.r_[-np.inf, known[1:], np.inf] if self.edges is None else self.edges
        return float(edges[first]), float(edges[last + 1])

    def probes(self, *, central: bool) -> Floats:
        """Values from end to end of each band, as far as training's range or `central` 98%."""
        if self.edges is None:
            return self.values
        summary = self.predictor.saved.training
        reach = summary.quantiles[:, [0, -1]] if central else np.c_[summary.low, summary.high]
        low, high = reach[self.predictor.source]
        starts, ends = self.edges[:-1].copy(), np.nextafter(self.edges[1:], -np.inf)
        starts[0], ends[-1] = min(low, ends[0]), max(high, starts[-1])
        return np.append(np.linspace(starts, ends, _PROBES), self.values)

    def label(self, first: int, last: int) -> str:
        """The words for a run of neighbouring bands."""
        if np.isnan(self.values[first]):
            return "missing"
        if self.names is not None:
            return self.names[int(self.values[first])]
        if self.edges is None:
            ends = (self.predictor.text(self.values[at], unit=False) for at in (first, last))
            return " to ".join(dict.fromkeys(ends))
        low, high = self.limits(first, last)
        start = f"over {number(low)}" if _is_just_past(low) else number(low)
        if np.isinf(high):
            return "any" if np.isinf(low) else start + " or more" * (not _is_just_past(low))
        if np.isinf(low):
            return f"{number(high)} or less" if _is_just_past(high) else f"under {number(high)}"
        if start == number(high):
            return start
        return f"{start} to {'' if _is_just_past(high) else '<'}{number(high)}"


def _is_just_past(edge: float) -> bool:
    """Whether an edge is the next number after a written one, as for `age > 65`."""
    return bool(edge > float(number(edge)))


def bands_of(
    additive: Additive, predictor: Predictor, sample: Floats, effect: Callable[[Floats], Floats]
) -> Bands:
    """Bands a predictor, given a sample like training's and the sum at any of its values."""
    source, known = predictor.source, sample[~np.isnan(sample)]
    gap = [np.nan] * (predictor.gap_share > 0 or (source, GAP) in additive.flags)
    if predictor.is_category:
        names = additive.choices(predictor)[0]
        return Bands(predictor, np.array([*sorted(names), *gap], dtype=float), names=names)
    if values := predictor.few_values:
        return Bands(predictor, np.array([*values, *gap]))
    steps = _steps(additive, source) if isinstance(additive, Stated) else []
    exact = effect(known)

    def banded(inner: Floats) -> tuple[Bands, float]:
        edges = np.unique([-np.inf, *inner, *steps, np.inf])
        bands = Bands(predictor, np.append(_medians(known, edges), gap), edges)
        errors = effect(bands.values)[bands.index(known)] - exact
        return bands, float(np.square(errors[np.isfinite(errors)]).sum())

    (plain, rough), (even, error), (growing, less) = map(banded, _round_edges(predictor))
    return plain if rough < 1e-18 else growing if less < _CLEARLY_BETTER * error else even


def _round_edges(predictor: Predictor) -> list[Floats]:
    """Three ways to cut training's central 98%: not at all, evenly, and as at 1, 2, 5 and 10."""
    quantiles = predictor.saved.training.quantiles[predictor.source]
    low, high = quantiles[0], quantiles[-1]
    if not high > low:
        return [np.empty(0)] * 3
    power = int(np.floor(np.log10(high - low)))
    series = np.array([float(f"{x}e{y}") for y in range(power - 5, power + 3) for x in (1, 2, 5)])
    # A count has no band between whole numbers.
    if np.mean(quantiles[quantiles != 0] % 1 == 0) > 0.5 and high - low >= 1:
        series = series[series >= 1]
    width = series[np.argmax(np.floor(high / series) - np.floor(low / series) < _MAX_BANDS)]
    even = width * np.arange(np.floor(low / width) + 1, np.floor(high / width) + 1)
    growing = series[(series > low) & (series <= high)][1 - _MAX_BANDS :]
    return [np.empty(0), np.array([float(number(x)) for x in even]), growing]


def _steps(stated: Stated, source: int) -> list[float]:
    """The edges at which a comparison of this column with a number changes its answer."""
    edges = []
    for kind, left, right in (x for x in stated.nodes if x[0] in _MIRRORED):
        sign, bound = (kind, right) if left == ("column", source) else (_MIRRORED[kind], left)
        if ("column", source) in (left, right) and bound[0] == "number":
            at, past = bound[1], np.nextafter(bound[1], np.inf)
            edges += {"<": [at], ">=": [at], ">": [past], "<=": [past]}.get(sign, [at, past])
    return edges


def _medians(known: Floats, edges: Floats) -> list[float]:
    """The sample's median in each band or, where it has no value, the band's nearest end."""
    medians, middle = [], np.median(known) if len(known) else 0.0
    for low, high in pairwise(edges):
        inside = known[(known >= low) & (known < high)]
        value = float(number(np.median(inside), 4)) if len(inside) else middle
        medians.append(float(np.clip(value, low, np.nextafter(high, -np.inf))))
    return medians
