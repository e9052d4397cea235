"""Any scikit-learn-style transformer, behind the reducer contract."""

from dataclasses import dataclass

import numpy as np

from medbench.core.arrays import Floats, Texts
from medbench.core.method import Needs
from medbench.core.plugin_loading import Plugin, plugin_at_work
from medbench.core.reducer import Reducer
from medbench.core.samples import Columns, Samples, numbered_columns


@dataclass(kw_only=True, eq=False)
class PluginReducer(Plugin, Reducer):
    @property
    def needs(self) -> Needs:
        return Needs(unlabelled=self.takes_unlabelled)

    def _fit(self, data: Samples) -> Columns:
        self.estimator_ = self.fit_estimator(data)
        if hasattr(self.estimator_, "get_support"):
            return data.columns.take(np.flatnonzero(self.estimator_.get_support()))
        return numbered_columns(self._transform(data.X[:1]).shape[1], complete=True)

    def _transform(self, X: Floats) -> Floats:
        with plugin_at_work(self.seed, self.folder):
            output = self.estimator_.transform(X.copy())
        dense = output.toarray() if hasattr(output, "toarray") else output
        return np.ascontiguousarray(dense, dtype=float)

    def selection(self) -> Texts | None:
        return self.columns_.names if hasattr(self.estimator_, "get_support") else None
