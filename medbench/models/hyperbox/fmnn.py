"""The fuzzy min-max classifier (Simpson 1992), and its two pruned forms."""

from dataclasses import dataclass
from typing import ClassVar

from medbench.models.hyperbox.boxes import Form
from medbench.models.hyperbox.min_max import MinMaxClassifier, Pruning


@dataclass(kw_only=True, eq=False)
class FMNN(MinMaxClassifier, tag="fmnn"):
    """Fuzzy min-max network: each class is a set of boxes, and the nearest box wins."""

    form: ClassVar[Form] = "half mean"
    semi_supervised: ClassVar[bool] = False


@dataclass(kw_only=True, eq=False)
class FMMCF(FMNN, tag="fmm_cf"):
    """Fuzzy min-max network pruned by confidence: held-out rows choose the boxes to keep."""

    prune: Pruning = "cf"


@dataclass(kw_only=True, eq=False)
class FMMGA(FMNN, tag="fmm_ga"):
    """Fuzzy min-max network pruned by a genetic algorithm: far fewer boxes, and so rules."""

    prune: Pruning = "ga"
