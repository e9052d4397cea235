"""The min-max networks that spread a few labels from box to box, by closeness.

They are SS-FMM (Vu, Nguyen and Le 2016) and its modification (Vu and Nguyen 2018).
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from medbench.core.arrays import Bools, Floats, Ints
from medbench.core.options import InnerShare, Share
from medbench.core.samples import UNLABELLED, Samples
from medbench.models.hyperbox.boxes import grown_size, laid_out
from medbench.models.hyperbox.min_max import MinMaxClassifier
from medbench.models.hyperbox.network import Network

Beta = Annotated[Share, "A new box takes the label of a box whose closeness E is at least this."]


def closeness(low: Floats, high: Floats, x: Floats) -> Floats:
    """The closeness E = 1 − ‖c − x‖/√p of x to a box's centre c. The arguments broadcast."""
    doubled = low + high - 2 * x
    similarity: Floats = 1 - np.sqrt(np.einsum("ij,ij->i", doubled, doubled) / (4 * x.shape[-1]))
    return similarity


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


@dataclass(kw_only=True, eq=False)
class MSSFMM(MinMaxClassifier, tag="mss_fmm"):
    """Modified semi-supervised min-max network: labels spread from box to nearest box.

    Labelled rows come first. An unlabelled row that no box can take opens one, which takes the
    label of a box close by, or else waits in a pool until the pass is over.
    """

    beta: Beta = 0.99

    def _grow(self, network: Network, data: Samples) -> None:
        network.partial_fit(np.flatnonzero(data.known), data.y)
        for row in np.flatnonzero(data.y == UNLABELLED).tolist():
            if not network.absorb(row, UNLABELLED):
                close = closeness(network.low, network.high, data.X[row])
                close[network.labels == UNLABELLED] = -np.inf
                best = close.argmax()
                label = int(network.labels[best]) if close[best] >= self.beta else UNLABELLED
                network.open(row, label)
        _label_pool(network)


def _label_pool(network: Network) -> None:
    """Labels the pool's boxes, always the one whose centroid best fits a labelled box first."""
    pool = np.flatnonzero(network.labels == UNLABELLED)
    if not len(pool):
        return
    sums = np.zeros(network.low.shape)
    np.add.at(sums, network.box_of_row, network.X)
    centroids, boxes = laid_out(sums[pool] / network.rows[pool, None]), network.labelled_boxes()
    best, offered = np.empty(len(pool)), np.empty_like(pool)
    for block, shortfalls in boxes.shortfalls(centroids):
        best[block] = shortfalls.min(axis=1)
        offered[block] = boxes.labels[shortfalls.argmin(axis=1)]
    for last in reversed(range(len(pool))):
        index = best[: last + 1].argmin()
        box, label = int(pool[index]), offered[index]
        network.labels[box] = label
        # The last waiting box fills the gap, so that those left stay in one slice.
        for array in pool, centroids, best, offered:
            array[index] = array[last]
        shortfalls = network.shortfall(box, centroids[:last])
        nearer = (shortfalls < best[:last]).nonzero()[0]
        best[nearer], offered[nearer] = shortfalls[nearer], label
