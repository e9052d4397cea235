"""The general fuzzy min-max network (Gabrys and Bargiela 2000)."""

from dataclasses import dataclass
from typing import ClassVar

from medbench.core.samples import Samples
from medbench.models.hyperbox.boxes import Bound, Form
from medbench.models.hyperbox.min_max import MinMaxClassifier, UnlabelledBoxes
from medbench.models.hyperbox.network import Growth, Network


@dataclass(kw_only=True, eq=False)
class GFMM(MinMaxClassifier, tag="gfmm"):
    """General fuzzy min-max network: labelled and unlabelled rows grow boxes in one pass.

    The worst axis decides a membership, and θ bounds every side.
    """

    unlabelled_boxes: UnlabelledBoxes = "drop"

    form: ClassVar[Form] = "min"
    bound: ClassVar[Bound] = "every side"

    def _grow(self, data: Samples, growth: Growth) -> Network:
        network = super()._grow(data, growth)
        if self.unlabelled_boxes == "keep":
            network.label_the_rest(int(data.class_counts().argmax()))
        return network
