"""The reducers, models and scheme that `init` proposes for a dataset's shape."""

import re

from medbench.core.splitting import count_units
from medbench.data.dataset import Dataset

_TALL, _WIDE = 4_000, 500


def method_lines(dataset: Dataset) -> list[str]:
    data = dataset.samples
    counts = data.class_counts()
    weighted = ", class_weight: balanced" if counts.max() > 3 * counts.min() else ""
    reducers: list[str] = []
    models = [f"{{name: kelm{weighted}}}  # tunes itself", f"{{name: logistic{weighted}}}"]
    if len(data) > _TALL:
        models[0] = f"{{name: kelm, landmarks: 500{weighted}}}  # landmarks keep memory linear"
        models += [f"{{name: elm{weighted}}}", "naive_bayes"]
    elif len(data.columns) > _WIDE and data.columns.image_shape is None:
        reducers = ["none", "{name: anova, k: 200}  # selected inside each training set"]
        models.append(f"{{name: svm, kernel: linear{weighted}}}")
    else:
        models += [f"{{name: svm, tune: {{C: [0.3, 3, 30]}}{weighted}}}", "naive_bayes"]
    if data.columns.image_shape is not None:
        reducers = ["hog", "area  # the reference that an image model must beat"]
    return [
        *(["reducer:"] if reducers else []),
        *(f"  - {entry}" for entry in reducers),
        "model:  # `medbench list models` has the others",
        *("  - " + re.sub(r"\{name: (\w+)\}", r"\1", entry) for entry in models),
        f"cv: {{scheme: kfold, folds: {min(5, count_units(data.y, data.groups))}}}",
        f"repeats: {1 if len(data) > 800 else 3}",
    ]
