"""Extreme learning machines: a random or kernel hidden layer, and a solved output layer."""

from medbench.core.classifier import Classifier
from medbench.models.elm import sparse
from medbench.models.elm.elm import ELM

MODELS: dict[str, type[Classifier]] = {
    "elm": ELM,
    **sparse.MODELS,
}
