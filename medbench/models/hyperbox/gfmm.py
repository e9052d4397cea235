"""Gabrys and Bargiela's general network of 2000."""

from dataclasses import dataclass
from typing import ClassVar

from medbench.models.hyperbox.base import MinMaxClassifier
from medbench.models.hyperbox.boxes import Bound, Form


@dataclass(kw_only=True, eq=False)
class GFMM(MinMaxClassifier, tag="gfmm"):
    """General fuzzy min-max network: labelled and unlabelled rows grow boxes in one pass.

    The worst axis decides a membership, and θ bounds every side.
    """

    form: ClassVar[Form] = "min"
    bound: ClassVar[Bound] = "every side"
