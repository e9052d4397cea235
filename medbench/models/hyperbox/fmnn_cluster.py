"""The fuzzy min-max clustering network (Simpson 1993)."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from medbench.core.samples import UNLABELLED, Samples
from medbench.models.hyperbox.boxes import Form
from medbench.models.hyperbox.min_max import MinMaxClassifier
from medbench.models.hyperbox.network import Growth, Network


@dataclass(kw_only=True, eq=False)
class FMNNCluster(MinMaxClassifier, tag="fmnn_cluster"):
    """Fuzzy min-max clustering: boxes form without labels, then take their rows' majority."""

    form: ClassVar[Form] = "mean"

    def _grow(self, data: Samples, growth: Growth) -> Network:
        network = Network(data.X, growth)
        network.partial_fit(np.arange(len(data)), np.full(len(data), UNLABELLED))
        known = data.y != UNLABELLED
        votes = np.zeros((len(network.labels), data.n_classes))
        np.add.at(votes, (network.box_of_row[known], data.y[known]), 1)
        # A tie goes to the rarer class, which has fewer other boxes.
        majority = (votes + 0.5 / data.class_counts()).argmax(axis=1)
        network.labels[:] = np.where(votes.any(axis=1), majority, UNLABELLED)
        return network
