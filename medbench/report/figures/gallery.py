"""Draws every figure that applies to a run."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from medbench.report.analysis import Analysis
from medbench.report.extras import explanation_figures
from medbench.report.figures import errors, probabilities, standing, trends
from medbench.report.figures.style import DPI, Drawing, rendered, style

_FOR_EACH_DATASET = (
    standing.forest,
    standing.against_time,
    errors.roc_and_precision,
    errors.confusion_matrices,
    probabilities.calibration_and_decision,
    trends.sweeps,
    trends.convergence,
    trends.feature_stability,
)


class Picture(NamedTuple):
    # The dataset that it belongs to, or None for the whole run.
    dataset: str | None
    stem: str
    caption: str
    inches: float
    shows_rows: bool
    png: bytes
    pdf: bytes


def draw_all(analysis: Analysis) -> list[Picture]:
    with style():
        return [
            Picture(
                dataset,
                prefix + drawing.name,
                drawing.caption,
                drawing.figure.bbox.width / DPI,
                drawing.shows_rows,
                rendered(drawing.figure, "png"),
                rendered(drawing.figure, "pdf"),
            )
            for dataset, prefix, drawing in _drawings(analysis)
        ]


def _drawings(analysis: Analysis) -> Iterator[tuple[str | None, str, Drawing]]:
    if analysis.ranking:
        yield None, "", standing.critical_difference(analysis.ranking)
    stems: set[str] = set()
    for place, trial in enumerate(analysis.trials, start=1):
        stem = re.sub(r"\W+", "_", trial.name).strip("_").lower()[:40]
        while not stem or stem in stems:
            stem += str(place)
        stems.add(stem)
        for draw in (*_FOR_EACH_DATASET, *explanation_figures()) if not trial.trial.error else ():
            for drawing in draw(trial):
                yield trial.name, f"{stem}-", drawing
