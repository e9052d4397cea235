"""Facts about a dataset that a reader of its results should know."""

import numpy as np

from medbench.core.findings import Finding
from medbench.core.samples import UNLABELLED, Samples
from medbench.data.dataset import Dataset

_MAX_NAMED = 3


def audit(dataset: Dataset) -> list[Finding]:
    data = dataset.samples
    notes = {"missing_values": _missingness(data)}
    if unlabelled := int((data.y == UNLABELLED).sum()):
        notes["unlabelled"] = f"Rows without a label, which are never tested: {unlabelled:,}."
    return [*dataset.findings, *(Finding(x, note) for x, note in notes.items() if note)]


def _missingness(data: Samples) -> str:
    if data.columns.complete:
        return ""
    shares = np.isnan(data.X).mean(axis=0)
    worst = [index for index in np.argsort(-shares, kind="stable")[:_MAX_NAMED] if shares[index]]
    most = ", ".join(f"{data.columns.names[index]} ({shares[index]:.0%})" for index in worst)
    return f"{shares.mean():.1%} of the values are missing, most in {most}." if worst else ""
