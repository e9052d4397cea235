"""Follows prepared columns back through fitted steps, to the user's own columns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Literal, NamedTuple

import numpy as np

from medbench.core.arrays import Floats, Ints
from medbench.core.gaps import Gaps
from medbench.core.reducer import Reducer, Selector
from medbench.core.samples import Samples
from medbench.reducers.chain import Chain
from medbench.reducers.expression import CPM, Log2, Rank
from medbench.reducers.impute import Impute
from medbench.reducers.one_hot import OneHot
from medbench.reducers.rare_values import RareValues
from medbench.reducers.scale import Scale
from medbench.reducers.sparing import Sparing, bare

# Each column that these give depends on one column that they take.
_COLUMNWISE = (Selector, RareValues, Impute, OneHot, Scale, Log2)
# Each column stands for one that they take, but depends on the whole row.
_WHOLE_ROW = (Rank, CPM)


class Operation(NamedTuple):
    """A step on a value: scale is (x − a)·b, clip holds x in [a, b], log2 is log₂ max(x, a)."""

    kind: Literal["scale", "clip", "log2", "rank", "cpm"]
    a: float = 0.0
    b: float = 0.0


@dataclass(frozen=True)
class Derivation:
    """The derivation of a prepared column from the user's column at `source`."""

    source: int
    # It is the value itself, or the indicator of the level `code`, or that of a gap.
    kind: Literal["value", "level", "missing"] = "value"
    code: int = -1
    operations: tuple[Operation, ...] = ()
    # Of an imputed category: its training levels, and the one that fills a gap.
    seen: tuple[int, ...] = ()
    fill: int = -1

    def unscaled(self) -> tuple["Derivation", float, float]:
        """Strips the last scalings, and gives their origin and unit: before = origin + unit·x."""
        operations, origin, unit = list(self.operations), 0.0, 1.0
        while operations and operations[-1].kind == "scale":
            _, shift, factor = operations.pop()
            size = 1 / factor if factor else 0.0
            origin, unit = shift + size * origin, size * unit
        return replace(self, operations=tuple(operations)), origin, unit


def traceable(steps: Sequence[Reducer], *, whole_row: bool = False) -> tuple[Reducer, ...]:
    """The leading steps that keep columns apart. `whole_row` admits `rank` and `cpm` too."""
    kinds = (*_COLUMNWISE, *_WHOLE_ROW) if whole_row else _COLUMNWISE
    return tuple(takewhile(lambda step: isinstance(bare(step), kinds), steps))


def split_chain(steps: Sequence[Reducer]) -> tuple[Chain, Chain]:
    """The leading steps that keep columns apart, and the others."""
    head = traceable(steps)
    return Chain(head), Chain(tuple(steps[len(head) :]))


def sources(steps: Sequence[Reducer], width: int) -> Ints:
    """The source, among `width` columns, of each that the steps give. A mixture's is −1."""
    columns: Ints = np.arange(width)
    for step in steps:
        if isinstance(bare(step), _COLUMNWISE):
            columns = columns[_inputs(step)]
        else:
            spared = columns[step.spared_] if isinstance(step, Sparing) else columns[:0]
            columns = np.append(spared, np.full(len(step.columns_) - len(spared), -1))
    return columns


def traced_gaps(X: Floats, steps: Sequence[Reducer]) -> Gaps:
    """Where the steps' columns stand for a missing value of X. A mixture of columns never does."""
    used, owners = np.unique(sources(steps, X.shape[1]), return_inverse=True)
    absent = np.isnan(X[:, used]) & (used >= 0)
    incomplete = absent.any(axis=0)
    return Gaps(absent[:, incomplete], np.where(incomplete, incomplete.cumsum() - 1, -1)[owners])


def mixes_gaps(data: Samples, steps: Sequence[Reducer]) -> bool:
    """Whether a step that mixes columns is given one with a missing value."""
    head = traceable(steps)
    given = np.setdiff1d(sources(head, len(data.columns)), np.flatnonzero(data.columns.is_always))
    return len(head) < len(steps) and bool(np.isnan(data.X[:, given]).any())


def _inputs(step: Reducer) -> Ints:
    if isinstance(step, Selector):
        return step.selected_
    if isinstance(step, OneHot):
        return step.sources()
    if isinstance(step, Sparing):
        return np.append(step.spared_, step.others_[_inputs(step.step)])
    if isinstance(step, Impute) and step.indicated_ is not None:
        return np.append(np.arange(step.n_features_in_), step.indicated_)
    return np.arange(step.n_features_in_)


def derivations(steps: Sequence[Reducer], width: int) -> list[Derivation]:
    """The derivation of each column that these traceable steps give."""
    return _derived([Derivation(source) for source in range(width)], steps)


def _derived(columns: list[Derivation], steps: Sequence[Reducer]) -> list[Derivation]:
    for step in steps:
        if isinstance(step, Sparing):
            others = _derived([columns[x] for x in step.others_], [step.step])
            columns = [columns[x] for x in step.spared_] + others
            continue
        columns = [columns[index] for index in _inputs(step).tolist()]
        if isinstance(step, OneHot):
            codes = [int(code) for kept in step.codes_.values() for code in kept]
            for index, code in enumerate(codes, len(step.numeric_)):
                columns[index] = replace(columns[index], kind="level", code=code, operations=())
        elif isinstance(step, Impute):
            for index in range(step.n_features_in_, len(columns)):
                columns[index] = Derivation(columns[index].source, "missing")
            for index, seen in step.seen_.items():
                if not columns[index].seen:
                    levels, fill = tuple(map(int, seen)), int(step.fill_[index])
                    columns[index] = replace(columns[index], seen=levels, fill=fill)
        elif not isinstance(step, Selector | RareValues):
            for index in np.flatnonzero(~step.columns_.categorical).tolist():
                operations = (*columns[index].operations, *_operations(step, index))
                columns[index] = replace(columns[index], operations=operations)
    return columns


def _operations(step: Reducer, column: int) -> list[Operation]:
    if isinstance(step, Log2):
        floor = step.floor if step.floors_ is None else step.floors_[column]
        return [Operation("log2", float(floor))]
    if not isinstance(step, Scale):
        return [Operation("rank" if isinstance(step, Rank) else "cpm")]
    scale = Operation("scale", float(step.origin_[column]), float(step.factor_[column]))
    if step.clipped_ is None or step.limits_ is None or column not in step.clipped_:
        return [scale]
    low, high = step.limits_[:, np.searchsorted(step.clipped_, column)].tolist()
    return [Operation("clip", low, high), scale]
