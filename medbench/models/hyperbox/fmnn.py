"""The fuzzy min-max networks that grow and contract their boxes in one pass.

They are Simpson's classifier (1992) with its two pruned forms, his clustering network (1993), and
the general network of Gabrys and Bargiela (2000).
"""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

import numpy as np

from medbench.core.samples import UNLABELLED, Samples
from medbench.models.hyperbox.boxes import Bound
from medbench.models.hyperbox.min_max import MinMaxClassifier, Pruning
from medbench.models.hyperbox.network import Network


@dataclass(kw_only=True, eq=False)
class FMNN(MinMaxClassifier, tag="fmnn"):
    """Fuzzy min-max network: each class is a set of boxes, and the nearest box wins."""

    form = "half mean"
    semi_supervised = False


@dataclass(kw_only=True, eq=False)
class FMMCF(FMNN, tag="fmm_cf"):
    """Fuzzy min-max network pruned by confidence: held-out rows choose the boxes to keep."""

    prune: Pruning = "cf"


@dataclass(kw_only=True, eq=False)
class FMMGA(FMNN, tag="fmm_ga"):
    """Fuzzy min-max network pruned by a genetic algorithm: far fewer boxes, and so rules."""

    prune: Pruning = "ga"


@dataclass(kw_only=True, eq=False)
class FMNNCluster(MinMaxClassifier, tag="fmnn_cluster"):
    """Fuzzy min-max clustering: boxes form without labels, then take their rows' majority."""

    def _grow(self, network: Network, data: Samples) -> None:
        network.partial_fit(np.arange(len(data)), np.full(len(data), UNLABELLED))
        known, votes = data.known, np.zeros((len(network.labels), data.n_classes))
        np.add.at(votes, (network.box_of_row[known], data.y[known]), 1)
        # A tie goes to the rarer class, which has fewer other boxes.
        majority = (votes + 0.5 / data.class_counts()).argmax(axis=1)
        network.labels[:] = np.where(votes.any(axis=1), majority, UNLABELLED)


@dataclass(kw_only=True, eq=False)
class GFMM(MinMaxClassifier, tag="gfmm"):
    """General fuzzy min-max network: labelled and unlabelled rows grow boxes in one pass.

    The worst axis decides a membership, and θ bounds every side.
    """

    unlabelled_boxes: Annotated[
        Literal["drop", "keep"],
        "Boxes that end without a label are dropped, or kept, and then predict the commonest"
        " class.",
    ] = "drop"

    form = "min"
    bound: ClassVar[Bound] = "every side"

    def _grow(self, network: Network, data: Samples) -> None:
        super()._grow(network, data)
        if self.unlabelled_boxes == "keep":
            network.labels[network.labels == UNLABELLED] = data.class_counts().argmax()
