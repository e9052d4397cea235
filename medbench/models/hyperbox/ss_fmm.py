"""The semi-supervised min-max network (Vu, Nguyen and Le 2016)."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from medbench.core.arrays import Bools, Floats, Ints
from medbench.core.options import InnerShare
from medbench.core.samples import UNLABELLED, Samples
from medbench.models.hyperbox.boxes import closeness, grown_size, laid_out
from medbench.models.hyperbox.min_max import Beta, MinMaxClassifier
from medbench.models.hyperbox.network import Network


@dataclass(kw_only=True, eq=False)
class SSFMM(MinMaxClassifier, tag="ss_fmm"):
    """Semi-supervised min-max network: unlabelled rows wait until a labelled box comes close.

    Labelled rows come first. An unlabelled row that can neither grow a box nor take a label is
    put off to the next pass. When a pass places no row, β ← φ·β.
    """

    beta: Beta = 0.99
    phi: Annotated[InnerShare, "β is multiplied by this when a pass places no row."] = 0.9

    def _grow(self, network: Network, data: Samples) -> None:
        network.partial_fit(np.flatnonzero(data.known), data.y)
        rows, beta = np.flatnonzero(data.y == UNLABELLED), self.beta
        # No less than each row's largest E; infinite where a box might take the row.
        closest = np.full(len(rows), np.inf)
        while len(rows):
            waiting = _make_pass(network, rows, closest, beta)
            rows, closest = rows[waiting], closest[waiting]
            if waiting.all():
                # Rows outside [0, 1] can have E ≤ 0, which no φ·β would ever reach.
                best = closest.max()
                beta = self.phi * beta if best > 0 else best


def _make_pass(network: Network, rows: Ints, closest: Floats, beta: float) -> Bools:
    """Places the rows that it can, and says which still wait. It keeps `closest` up to date.

    A row is skipped if no box has neared it since its last try.
    """
    X, waiting, index = laid_out(network.X[rows]), np.ones(len(rows), dtype=bool), 0
    while len(hopeful := (closest[index:] >= beta).nonzero()[0]):
        index += hopeful[0]
        if not (changed := network.absorb(row := int(rows[index]), UNLABELLED)):
            close = closeness(network.low, network.high, network.X[row])
            best = close.argmax()
            closest[index] = close[best]
            if close[best] >= beta:
                changed = [network.open(row, int(network.labels[best]))]
        for box in changed:
            waiting[index] = False
            low, high = network.low[box], network.high[box]
            np.maximum(closest, closeness(low, high, X), out=closest)
            closest[grown_size(low, high, X, network.bound) <= network.limit] = np.inf
        index += 1
    return waiting
