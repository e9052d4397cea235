"""Ranks columns by their mutual information with the class."""

from dataclasses import dataclass
from typing import Annotated

from medbench.core.arrays import Ints
from medbench.core.options import Count
from medbench.core.reducer import Selector
from medbench.core.samples import Samples
from medbench.reducers.selection.discretise import discretise


@dataclass(kw_only=True, eq=False)
class InfoGain(Selector, tag="infogain"):
    """Information-gain selection: keeps the k best columns, after MDL discretisation."""

    k: Annotated[Count, "Columns to keep; all, where there are fewer."] = 100

    def _select(self, data: Samples) -> Ints:
        discretised = discretise(data)
        self.gains_ = discretised.with_class.mutual
        if not self.gains_.any():
            self.note("No column tells the classes apart, so the least useless ones were kept.")
        return discretised.ranking(self.gains_)[: self.k]
