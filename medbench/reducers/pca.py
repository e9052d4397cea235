"""Principal components of the standardised columns."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Gt, Le

from medbench.core.arrays import Floats
from medbench.core.linalg import EPSILON, RowSpan
from medbench.core.method import Needs
from medbench.core.options import Count, OnlyIf
from medbench.core.reducer import Reducer
from medbench.core.samples import Columns, Samples, numbered_columns
from medbench.core.state import fitted
from medbench.reducers.scale import Scale


@dataclass(kw_only=True, eq=False)
class ComponentOptions:
    k: Annotated[Count | None, "Components to keep; overrides `variance`."] = None
    variance: Annotated[
        float, Gt(0), Le(1), OnlyIf("k", None), "Share of the variance to keep."
    ] = 0.95


@dataclass(kw_only=True, eq=False)
class PCA(ComponentOptions, Reducer, tag="pca"):
    """Principal component analysis: the leading components of the standardised columns."""

    needs = Needs(unlabelled=True)

    scale_: Scale = fitted()
    axes_: Annotated[Floats, "columns × features"] = fitted()

    def _fit(self, data: Samples) -> Columns:
        self.scale_ = Scale(to="standard").fit_samples(data)
        X = self.scale_.apply(data.X)
        if X.shape[1] > len(X) and X.any():
            span = RowSpan(X)
            values = np.square(span.coordinates).sum(axis=0)[::-1]
            axes = span.lift(np.eye(len(values))[::-1][: self._count(values)])
        else:
            values, vectors = np.linalg.eigh(X.T @ X)
            axes = vectors.T[::-1][: self._count(values[::-1])]
        # An axis has no sign of its own; fixing one makes the output repeatable.
        largest = axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)]
        self.axes_ = axes * np.sign(largest)[:, None]
        return numbered_columns(len(axes), "pc", complete=True)

    def _count(self, falling: Floats) -> int:
        rank = max(1, int((falling > falling[0] * len(falling) * EPSILON).sum()))
        enough = int(np.searchsorted(falling[:rank].cumsum(), self.variance * falling.sum())) + 1
        return min(self.k or enough, rank)

    def _transform(self, X: Floats) -> Floats:
        return self.scale_.apply(X) @ self.axes_.T
