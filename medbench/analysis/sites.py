"""Performance within each site, and its transfer from one site to another."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from medbench.analysis.cells import CellResult
from medbench.analysis.cohorts import CohortResult
from medbench.core.arrays import Ints, Texts
from medbench.core.privacy import MIN_PATIENTS, RARE, patient_counts
from medbench.data.participants import people
from medbench.stats.evaluation import Estimate, Evaluation
from medbench.stats.heterogeneity import independence_p
from medbench.stats.intervals import LEVEL

# The outcome differs by site at this level, and sites explain this much of the AUC.
_SITE_LEVEL, _MIN_GAP = 0.01, 0.02
_MAX_SITES = 100


def _sites(cohort: CohortResult) -> tuple[Texts, Ints]:
    """The sites' names, and each prediction's site."""
    assert cohort.rows.sites is not None
    return np.unique(cohort.rows.sites[cohort.tested], return_inverse=True)


def by_site(cohort: CohortResult, cell: CellResult) -> dict[str, Evaluation]:
    """Evaluates each site's own predictions. A site that was left out whole is a test set."""
    (names, site), rows = _sites(cohort), cohort.rows
    patients = people(rows.group_codes, rows.groups, rows.sites)
    holders = cohort.tested if patients is None else patients[cohort.tested]
    common = patient_counts(site, len(names), holders) >= MIN_PATIENTS
    names, site = np.unique(np.where(common, names, RARE)[site], return_inverse=True)
    predictions = cell.predictions
    if predictions.design.scheme == "sites":
        predictions = replace(predictions, design=replace(predictions.design, scheme="test set"))
    members = np.split(np.argsort(site, kind="stable"), np.bincount(site).cumsum()[:-1])
    return {str(x): Evaluation(predictions.subset(y)) for x, y in zip(names, members, strict=True)}


def within_sites(cohort: CohortResult, cell: CellResult) -> Evaluation:
    """Evaluates the cell with rows ranked only against those of their own site."""
    design = replace(cell.predictions.design, stratum=_sites(cohort)[1])
    return Evaluation(replace(cell.predictions, design=design, n_terms=None))


def is_confounded(cohort: CohortResult) -> bool:
    """Whether the outcome differs by site, and the leader owes some AUC to telling sites apart."""
    if cohort.rows.sites is None or cohort.design.scheme == "sites" or not cohort.ranked:
        return False
    rows, leader = np.unique(cohort.tested), cohort.ranked[0]
    differs = independence_p(cohort.rows.sites[rows], cohort.outcome.truth(rows)) < _SITE_LEVEL
    if not differs or np.isnan(auc := leader.estimate("auc").value):
        return False
    # Where each site holds one class there is no figure within sites at all.
    return not auc - within_sites(cohort, leader).value("auc") < _MIN_GAP


class Transfer(NamedTuple):
    """The leader at each site that was left out, on one measure."""

    measure: str
    estimates: dict[str, Estimate]
    # Sites where it is worse than chance, and where it is at chance although it works elsewhere.
    reversed: list[str]
    failed: list[str]


def transfer(cohort: CohortResult) -> Transfer | None:
    if cohort.design.scheme != "sites" or cohort.design.n_folds > _MAX_SITES:
        return None
    leader = cohort.ranked[0]
    measure = "balanced_accuracy" if np.isnan(leader.estimate("auc").value) else "auc"
    sites = {x: y for x, y in by_site(cohort, leader).items() if not np.isnan(y.value(measure))}
    if not sites:
        return None
    limits = {name: x.limits(measure, LEVEL / len(sites)) for name, x in sites.items()}
    chance = {
        name: 0.5 if measure == "auc" else 1 / np.count_nonzero(x.sizes.positives)
        for name, x in sites.items()
    }
    best = max(low for low, _ in limits.values())
    return Transfer(
        measure,
        {name: x.estimate(measure) for name, x in sites.items()},
        [name for name, (_, high) in limits.items() if high < chance[name]],
        [name for name, (low, high) in limits.items() if low <= chance[name] <= high < best],
    )
