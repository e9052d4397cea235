"""The standard classifiers that the papers' methods are measured against."""

from medbench.core.classifier import Classifier

MODELS: dict[str, type[Classifier]] = {}
