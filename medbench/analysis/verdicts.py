"""The conclusions that a cohort's figures allow against chance."""

from typing import NamedTuple

import numpy as np

from medbench.analysis.cells import CellResult
from medbench.analysis.cohorts import CohortResult
from medbench.analysis.contests import Contest
from medbench.analysis.sites import confounding, within_sites
from medbench.stats.comparison import compare, holm, permutation_p
from medbench.stats.evaluation import Estimate, Evaluation
from medbench.stats.intervals import LEVEL
from medbench.stats.predictions import PredictionSet

# A patient's count of rows goes with their class at this level.
_COUNT_LEVEL = 0.01


class Baseline(NamedTuple):
    measure: str
    level: float
    # The cells that do not clearly beat it.
    weak: list[CellResult]
    # The main model's AUC within sites, by which cells are judged if the outcome differs by site.
    within_sites: Estimate | None = None


def chance_level(cohort: CohortResult, measure: str) -> float | None:
    """The score of always naming one class, on the measures for which that is a fair bar."""
    truth = cohort.design.truth
    if truth.n_present < 2:
        return None
    return {
        "accuracy": max(cohort.baseline_accuracy, truth.totals.max() / truth.totals.sum()),
        "balanced_accuracy": 1 / truth.n_present,
        "auc": 0.5,
    }.get(measure)


def runs_the_other_way(cohort: CohortResult, cell: CellResult) -> bool:
    """Whether a test set ranks clearly against a cell. Folds can do that to mere noise."""
    return cohort.is_external and cell.estimate("auc").hi < 0.5


def against_baseline(cohort: CohortResult) -> Baseline | None:
    """Sets the cells against chance, with the risk of a lucky win held over them all."""
    cells, within = cohort.ranked, None
    measure = cohort.metric if chance_level(cohort, cohort.metric) else "balanced_accuracy"
    evaluations = [cell.evaluation for cell in cells]
    # A site that was left out whole is already ranked on its own.
    mixes_sites = cohort.design.scheme != "sites"
    if mixes_sites and confounding(cohort) and not np.isnan(evaluations[0].value("auc")):
        measure, evaluations = "auc", [within_sites(cohort, cell) for cell in cells]
        within = evaluations[cells.index(cohort.main)].estimate(measure)
    if (level := chance_level(cohort, measure)) is None:
        return None
    each = Contest(cells, cohort.metric if within else measure).level_for_each
    limits = (evaluation.limits(measure, each) for evaluation in evaluations)
    weak = [cell for cell, (low, _) in zip(cells, limits, strict=True) if not low > level]
    return Baseline(measure, level, weak, within)


class RowCount(NamedTuple):
    """The AUC of a patient's count of rows alone, and the cells that do not clearly beat it."""

    auc: Estimate
    weak: list[CellResult]


def against_row_count(cohort: CohortResult) -> RowCount | None:
    """Sets the cells against the count of rows, where that goes with a merged patient's class."""
    design = cohort.design
    if cohort.record.aggregate is None or design.truth.n_present < 2:
        return None
    counts = np.bincount(cohort.merged_patients)[cohort.merged_patients[cohort.tested]]
    # Each class is scored by many rows, or by few, as its patients have.
    signs = np.sign(design.truth.indicators().T @ (counts - counts.mean()))
    scores = counts[:, None] * signs
    rival = Evaluation(PredictionSet(design, scores.argmax(axis=1), scores, n_terms=0))
    if not rival.limits("auc", _COUNT_LEVEL)[0] > 0.5:
        return None
    tests = [compare(cell.evaluation, rival, "auc") for cell in cohort.ranked]
    beats = holm(np.array([x.p if x.difference > 0 else 1 for x in tests])) < LEVEL
    weak = [cell for cell, does in zip(cohort.ranked, beats, strict=True) if not does]
    return RowCount(rival.estimate("auc"), weak)


def against_permutations(cohort: CohortResult) -> float:
    """The leader's p-value against each shuffle's best cell, since it too was picked as best."""
    best = np.fmax.reduce([cell.permuted for cell in cohort.ranked])
    return permutation_p(cohort.value(cohort.ranked[0]), best)
