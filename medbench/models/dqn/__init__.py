"""Classification by deep Q-learning."""

from medbench.core.classifier import Classifier

MODELS: dict[str, type[Classifier]] = {}
