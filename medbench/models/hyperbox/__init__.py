"""Fuzzy min-max networks."""

from medbench.core.classifier import Classifier

MODELS: dict[str, type[Classifier]] = {}
