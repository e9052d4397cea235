"""The reducers, models and scheme that `init` proposes for a dataset's shape."""

import numpy as np

from medbench.core.samples import Samples
from medbench.core.splitting import count_units
from medbench.data.dataset import Dataset

_WIDE, _MIN_COUNT_COLUMNS, _KEPT_GENES = 500, 100, 2_000


def method_lines(dataset: Dataset) -> list[str]:
    data = dataset.samples
    models = [
        "auto  # the recommended model; it has no options",
        "{name: logistic, C: auto}  # the plain baseline, with a penalty that suits the data",
    ]
    is_wide = len(data.columns) > min(_WIDE, len(data))
    if data.columns.image_shape is not None:
        models.append("kelm  # a kernel model, which suits the many features of an image")
    elif is_wide:
        models.append("lasso  # picks a short list of features; `max_features` bounds it")
    return [
        *_reducer_lines(dataset),
        "model:  # `medbench list models` has the others",
        *(f"  - {entry}" for entry in models),
        f"cv: {{scheme: kfold, folds: {min(5, count_units(data.y, data.groups))}}}",
        f"repeats: {1 if len(data) > 800 else 3}",
    ]


def _reducer_lines(dataset: Dataset) -> list[str]:
    data = dataset.samples
    if data.columns.image_shape is not None:
        area = "- area  # the reference that an image model must beat"
        if any(finding.code == "image_sizes" for finding in dataset.findings):
            area = "# - area  # reads each file's original size; add it if that size is real"
        return ["reducer:", f"  {_embed_line()}", "  - hog", f"  {area}"]
    if _holds_counts(data):
        both = f"{{steps: [cpm, {{name: variance, k: {_KEPT_GENES}}}]}}"
        return [
            "reducer:  # these look like raw counts, which grow with a sample's sequencing depth",
            f"  - {both if len(data.columns) > _KEPT_GENES else 'cpm'}",
        ]
    return []


def _embed_line() -> str:
    """Proposes `embed`, but only as a comment where it could not run."""
    # Imported late, since it loads every reducer.
    from medbench.reducers.image.weights import INSTALL, has_extra, is_obtainable

    what = "a pretrained network, which usually beats hog"
    if not has_extra():
        return f"# - embed  # {what}; first run: {INSTALL}"
    if not is_obtainable():
        return f"# - embed  # {what}; MEDBENCH_OFFLINE forbids the download of its weights"
    return f"- embed  # {what}; its first use downloads 88 MB of weights"


def _holds_counts(data: Samples) -> bool:
    """Reads are whole, vary more than their mean, and fall mostly on a few of many columns.

    Genotypes, answers on a scale and pixels are whole too, but fail the other tests.
    """
    X = data.X[:: max(1, len(data) // 500)][:, ~data.columns.categorical]
    if X.shape[1] < _MIN_COUNT_COLUMNS or (data.X < 0).any():
        return False
    X = np.nan_to_num(X)
    X = X[:, X.any(axis=0)]
    # Estimated counts are fractions only where reads are shared between genes.
    if not X.size or np.mean(X[X > 0] % 1 == 0) < 0.5:
        return False
    means = X.mean(axis=0)
    return bool(np.mean(X.var(axis=0) > means) > 0.5 and means.mean() > 2 * np.median(means))
