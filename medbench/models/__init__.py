"""The models, by the names that specs use. Each family lists its own."""

from medbench.core.classifier import Classifier
from medbench.models import baselines, dqn, elm, hyperbox
from medbench.models.bp import BP

MODELS: dict[str, type[Classifier]] = {
    **elm.MODELS,
    "bp": BP,
    **dqn.MODELS,
    **hyperbox.MODELS,
    **baselines.MODELS,
}
