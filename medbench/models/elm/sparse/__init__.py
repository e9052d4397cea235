"""The extreme learning machine with a sparse output layer."""

from medbench.core.classifier import Classifier

MODELS: dict[str, type[Classifier]] = {}
