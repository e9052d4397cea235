"""The modified semi-supervised min-max network (Vu and Nguyen 2018)."""

from dataclasses import dataclass

import numpy as np

from medbench.core.samples import UNLABELLED, Samples
from medbench.models.hyperbox.boxes import closeness, laid_out
from medbench.models.hyperbox.min_max import Beta, MinMaxClassifier
from medbench.models.hyperbox.network import Network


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
