"""Simpson's classifier of 1992, and its two pruned forms."""

from dataclasses import dataclass
from typing import ClassVar

from medbench.models.hyperbox.base import MinMaxClassifier, Pruning
from medbench.models.hyperbox.boxes import Form


@dataclass(kw_only=True, eq=False)
class FMNN(MinMaxClassifier):
    """Fuzzy min-max network: each class is a set of boxes, and the nearest box wins."""

    form: ClassVar[Form] = "half mean"
    semi_supervised: ClassVar[bool] = False


@dataclass(kw_only=True, eq=False)
class FMMCF(FMNN):
    """Fuzzy min-max network, without the boxes that held-out rows seldom find useful."""

    prune: Pruning = "cf"


@dataclass(kw_only=True, eq=False)
class FMMGA(FMNN):
    """Fuzzy min-max network, cut down to a few boxes by a genetic algorithm."""

    prune: Pruning = "ga"
