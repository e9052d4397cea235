"""Where the user's values were missing, in rows that have since been filled and coded."""

from dataclasses import dataclass, replace

import numpy as np

from medbench.core.arrays import Bools, Ints


@dataclass(frozen=True, eq=False)
class Gaps:
    # Rows × the predictors that have a missing value.
    absent: Bools
    # For each prepared column, the position of its predictor among those, or −1.
    owners: Ints

    def take(self, rows: Ints | Bools) -> "Gaps":
        return replace(self, absent=self.absent[rows])

    def observed(self, column: int) -> Bools:
        """The rows in which a prepared column holds the user's own value."""
        owner = self.owners[column]
        return np.ones(len(self.absent), dtype=bool) if owner < 0 else ~self.absent[:, owner]
