"""Extreme learning machines: a random or kernel hidden layer, and a solved output layer."""

from medbench.core.classifier import Classifier
from medbench.models.elm import sparse
from medbench.models.elm.elm import ELM
from medbench.models.elm.kernel.kelm import KELM
from medbench.models.elm.swarm.pso_elm import PSOELM
from medbench.models.elm.swarm.pso_kelm import PSOKELM

MODELS: dict[str, type[Classifier]] = {
    "elm": ELM,
    **sparse.MODELS,
    "kelm": KELM,
    "pso_elm": PSOELM,
    "pso_kelm": PSOKELM,
}
