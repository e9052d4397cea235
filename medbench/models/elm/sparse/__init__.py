"""The extreme learning machine with a sparse output layer."""

from medbench.core.classifier import Classifier
from medbench.models.elm.sparse.l1l2_elm import L1L2ELM

MODELS: dict[str, type[Classifier]] = {"l1l2_elm": L1L2ELM}
