"""Which fitted models hold training rows, or enough to work some of them out."""

from medbench.core.classifier import Classifier
from medbench.models import MODELS

_BOXES = "each box's corners, and a box around one patient is that patient's row"

# By the model's name, what it keeps.
ROWS_KEPT = {
    "kelm": "the rows on which its kernel is centred",
    "pso_kelm": "the rows on which its kernel is centred",
    "svm": "its support vectors",
    "knn": "every row, with its class",
    **dict.fromkeys(
        ("fmnn", "fmnn_cluster", "gfmm", "rfmn", "fmm_cf", "fmm_ga", "ss_fmm", "mss_fmm"), _BOXES
    ),
}


def rows_kept(model: Classifier) -> str | None:
    return next((kept for name, kept in ROWS_KEPT.items() if type(model) is MODELS[name]), None)
