"""Keeps the predictors of `always` away from a reducer."""

from dataclasses import dataclass, replace

import numpy as np

from medbench.core.arrays import Floats, Ints, Texts
from medbench.core.method import Needs
from medbench.core.reducer import Reducer
from medbench.core.samples import Columns, Samples
from medbench.core.state import fitted


@dataclass(kw_only=True, eq=False)
class Sparing(Reducer, tag="sparing"):
    """Gives the predictors of `always` as they are, and then what `step` makes of the others."""

    needs = Needs(missing=True, categories=True, unlabelled=True)

    step: Reducer

    spared_: Ints = fitted()
    others_: Ints = fitted()

    def selection(self) -> Texts | None:
        return self.step.selection()

    def _fit(self, data: Samples) -> Columns:
        is_spared = data.columns.is_always
        self.spared_, self.others_ = np.flatnonzero(is_spared), np.flatnonzero(~is_spared)
        X, columns = data.X.take(self.others_, axis=1), data.columns.take(self.others_)
        self.step.fit_samples(replace(data, X=X, columns=columns))
        self.notes_ += self.step.notes_
        return _joined(data.columns.take(self.spared_), self.step.columns_)

    def _transform(self, X: Floats) -> Floats:
        return np.hstack([X[:, self.spared_], self.step.apply(X.take(self.others_, axis=1))])


def bare(step: Reducer) -> Reducer:
    """The step that does the work, whether or not it spares some columns."""
    return step.step if isinstance(step, Sparing) else step


def _joined(spared: Columns, others: Columns) -> Columns:
    def both(field: str, default: object) -> np.ndarray | None:
        parts = [(getattr(x, field), len(x)) for x in (spared, others)]
        if all(values is None for values, _ in parts):
            return None
        return np.concatenate([np.full(n, default) if x is None else x for x, n in parts])

    return Columns(
        names=np.append(spared.names, others.names),
        levels=spared.levels | {len(spared) + at: x for at, x in others.levels.items()},
        complete=spared.complete and others.complete,
        indicators=both("indicators", False),
        origin=both("origin", 0.0),
        unit=both("unit", 1.0),
        always=both("always", False),
    )
