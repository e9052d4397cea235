"""The AUC of a saved model's score of points beside the model's own, and how far risks change.

The points are added up from points.csv alone, as a reader would.

    python -m benchmarks.checks.points MODEL DATA
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import medbench
from medbench.storage.saved_model import load_model
from tests.explaining.cohort import total_points

if __name__ == "__main__":
    model, patients = Path(sys.argv[1]), pd.read_csv(sys.argv[2])
    with tempfile.TemporaryDirectory() as folder:
        explained = medbench.explain(model, out=folder)
    positive, label = explained.terms["class"][0], load_model(model).development.label
    risks = medbench.predict(model, patients, force=True)[f"score_{positive}"]
    totals, truth = (
        total_points(explained.points, patients),
        patients[label].astype(str) == positive,
    )
    changes = 100 * np.abs(totals.map(explained.points_risk.set_index("points").risk) - risks)
    print(f"AUC of the model {100 * roc_auc_score(truth, risks):.2f},", end=" ")
    print(f"and of 0 to {totals.max():.0f} points {100 * roc_auc_score(truth, totals):.2f}")
    print(
        "Change in risk, in points: median {:.1f}, 95% {:.1f}, most {:.1f}".format(
            *changes.quantile([0.5, 0.95, 1])
        )
    )
