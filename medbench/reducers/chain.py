"""Fitted steps in a row, with imputing, coding and scaling put in where a method needs them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from medbench.core.arrays import Floats, Texts
from medbench.core.method import Needs
from medbench.core.reducer import Reducer
from medbench.core.samples import Columns, Samples
from medbench.core.state import Saved
from medbench.reducers.columns import NamedColumns
from medbench.reducers.image.area import without_area
from medbench.reducers.impute import Impute
from medbench.reducers.one_hot import OneHot
from medbench.reducers.scale import Scale
from medbench.reducers.sparing import Sparing


@dataclass(frozen=True, eq=False)
class Chain(Saved, tag="chain"):
    steps: tuple[Reducer, ...] = ()

    def apply(self, X: Floats) -> Floats:
        for at, step in enumerate(self.steps):
            X = _applied(step, X, self.steps[:at])
        return X

    def transform_samples(self, data: Samples) -> Samples:
        """Applies the steps to these rows, and gives them their new columns."""
        if not self.steps:
            return data
        return replace(data, X=self.apply(data.X), columns=self.steps[-1].columns_)

    def selection(self) -> Texts | None:
        """The user's own columns that are left by the selectors, if there is any selector."""
        chosen = None
        for step in self.steps:
            if (names := step.selection()) is not None:
                if chosen is not None and not set(names) <= set(chosen):
                    break
                chosen = names
        return chosen

    def notes(self) -> list[str]:
        return [note for step in self.steps for note in step.notes_]


def _applied(step: Reducer, X: Floats, earlier: Sequence[Reducer]) -> Floats:
    # One-hot columns are new and many, so scaling overwrites them and halves the memory.
    if isinstance(step, Scale) and earlier and isinstance(earlier[-1], OneHot):
        return step.scaled(X, X)
    return step.apply(X)


def preparation(
    needs: Needs, columns: Columns, *, robust: bool = False, rounded: bool = False
) -> list[Reducer]:
    """The steps that bring these columns to the form that a method needs.

    `robust` adds indicators for gaps, and keeps wild values from setting a column's scale.
    `rounded` widens each range that scaling keeps.
    """
    coded = bool(columns.levels) and not needs.categories
    steps: list[Reducer] = []
    if coded or not (columns.complete or needs.missing):
        steps.append(Impute(indicate=robust and not needs.gaps))
    if coded:
        steps.append(OneHot(reference=needs.reference))
    if needs.scale != "none":
        wild: Literal["ignore", "clip"] = "ignore" if needs.extremes else "clip"
        rounded &= not needs.exact_range
        steps.append(Scale(to=needs.scale, wild=wild if robust else "use", rounded=rounded))
    return steps


def fit_chain(
    steps: Iterable[Reducer], data: Samples, *, spares: bool = True
) -> tuple[Chain, Samples]:
    """Fit each step on what the last one gave. Returns the chain and its output.

    It `spares` the predictors of `always`, as reducers must and a model's preparation cannot.
    """
    fitted: list[Reducer] = []
    for wanted in without_area(list(steps), data.columns):
        columns, is_always = data.columns, data.columns.is_always
        # Named columns keep them of their own accord, and may name them too.
        if sparing := spares and is_always.any() and not isinstance(wanted, NamedColumns):
            if is_always.all():
                continue
            columns = columns.take(np.flatnonzero(~is_always))
        for step in (*preparation(wanted.needs, columns), wanted):
            step = (Sparing(step=step) if sparing else step).fit_samples(data)
            X = _applied(step, data.X, fitted)
            data = replace(data, X=X, columns=step.columns_)
            fitted.append(step)
    return Chain(tuple(fitted)), data
