"""Classification by deep Q-learning."""

from medbench.core.classifier import Classifier
from medbench.models.dqn.dqn import DQN, NLDQN

MODELS: dict[str, type[Classifier]] = {"dqn": DQN, "nl_dqn": NLDQN}
