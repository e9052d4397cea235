"""The rules of a saved tree, or of saved hyperboxes."""

import numpy as np

from medbench.core.samples import Samples
from medbench.explaining.about_model import class_names
from medbench.models.baselines.c45.c45 import C45
from medbench.models.hyperbox.explanation import BoxRules
from medbench.models.hyperbox.min_max import MinMaxClassifier
from medbench.report.rules import Rule, box_rules
from medbench.storage.saved_model import SavedModel


def tree_text(saved: SavedModel) -> str | None:
    model = saved.pipeline.model
    return model.describe(class_names(saved)) if isinstance(model, C45) else None


def hyperbox_rules(saved: SavedModel) -> list[Rule]:
    """Without stored rules, the boxes' corners stand in for rows, and the counts mean nothing."""
    pipeline, model, names = saved.pipeline, saved.pipeline.model, class_names(saved)
    if not isinstance(model, MinMaxClassifier) or model.is_constant:
        return []
    if (rules := saved.rules) is None:
        boxes = model.boxes_
        corners = Samples(
            X=np.vstack([boxes.low, boxes.high]),
            y=np.tile(boxes.labels, 2),
            n_classes=int(boxes.labels.max()) + 1,
            columns=pipeline.model_columns(saved.columns),
        )
        with np.errstate(invalid="ignore"):
            rules = next((x for x in model.explain(corners) if isinstance(x, BoxRules)), None)
    return [] if rules is None else box_rules(rules, [names[code] for code in model.present_])
