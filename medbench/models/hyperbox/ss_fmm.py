"""The semi-supervised min-max network (Vu, Nguyen and Le 2016)."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np

from medbench.core.options import InnerShare
from medbench.core.samples import UNLABELLED, Samples
from medbench.models.hyperbox.boxes import Form, closeness, grown_size, laid_out
from medbench.models.hyperbox.min_max import Beta, MinMaxClassifier
from medbench.models.hyperbox.network import Growth, Network


@dataclass(kw_only=True, eq=False)
class SSFMM(MinMaxClassifier, tag="ss_fmm"):
    """Semi-supervised min-max network: unlabelled rows wait until a labelled box comes close.

    Labelled rows come first. An unlabelled row that can neither grow a box nor take a label is
    put off to the next pass. When a pass places no row, β ← φ·β.
    """

    beta: Beta = 0.99
    phi: Annotated[InnerShare, "β is multiplied by this when a pass places no row."] = 0.9

    form: ClassVar[Form] = "mean"

    def _grow(self, data: Samples, growth: Growth) -> Network:
        network = Network(data.X, growth)
        network.partial_fit(np.flatnonzero(data.y != UNLABELLED), data.y)
        queue, beta = _Queue(network, data), self.beta
        while len(queue.rows):
            if not queue.make_pass(beta):
                # Rows outside [0, 1] can have E ≤ 0, which no φ·β would ever reach.
                best = queue.closest.max()
                beta = self.phi * beta if best > 0 else best
        return network


class _Queue:
    """The rows still to place. A pass skips those that no box has neared since their last try."""

    def __init__(self, network: Network, data: Samples) -> None:
        self.network = network
        self.rows = np.flatnonzero(data.y == UNLABELLED)
        # No less than each row's largest E; infinite where a box might take the row.
        self.closest = np.full(len(self.rows), np.inf)

    def make_pass(self, beta: float) -> bool:
        network, growth = self.network, self.network.growth
        X, waiting, index = laid_out(network.X[self.rows]), np.ones(len(self.rows), dtype=bool), 0
        while len(hopeful := (self.closest[index:] >= beta).nonzero()[0]):
            index += hopeful[0]
            for box in self._try(index, beta):
                waiting[index] = False
                low, high = network.low[box], network.high[box]
                np.maximum(self.closest, closeness(low, high, X), out=self.closest)
                self.closest[grown_size(low, high, X, growth.bound) <= growth.limit] = np.inf
            index += 1
        self.rows, self.closest = self.rows[waiting], self.closest[waiting]
        return not waiting.all()

    def _try(self, index: int, beta: float) -> list[int]:
        """Place one row if that can be done, and return the boxes that this changed."""
        network, row = self.network, int(self.rows[index])
        if changed := network.absorb(row, UNLABELLED):
            return changed
        close = closeness(network.low, network.high, network.X[row])
        best = close.argmax()
        self.closest[index] = close[best]
        return [network.open(row, int(network.labels[best]))] if close[best] >= beta else []
