"""Whether a result holds within each site, and carries from one site to another."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from medbench.analysis.cells import CellResult
from medbench.analysis.cohorts import CohortResult
from medbench.core.arrays import Ints, Texts
from medbench.stats.evaluation import Estimate, Evaluation
from medbench.stats.intervals import LEVEL
from medbench.stats.predictions import PredictionSet

# The outcome differs by site at this level, and sites explain this much of the AUC.
_SITE_LEVEL, _MIN_GAP = 0.01, 0.02
_MAX_SITES = 100


def _sites(cohort: CohortResult) -> tuple[Texts, Ints]:
    """The sites' names, and each prediction's site."""
    assert cohort.rows.sites is not None
    return np.unique(cohort.rows.sites[cohort.tested], return_inverse=True)


def by_site(cohort: CohortResult, cell: CellResult) -> dict[str, Evaluation]:
    """Each site's own predictions. A site that was left out whole is a test set."""
    names, site = _sites(cohort)
    predictions = cell.predictions
    if predictions.design.scheme == "sites":
        predictions = replace(predictions, design=replace(predictions.design, scheme="test set"))
    members = np.split(np.argsort(site, kind="stable"), np.bincount(site).cumsum()[:-1])
    return {str(x): Evaluation(predictions.subset(y)) for x, y in zip(names, members, strict=True)}


def within_sites(cohort: CohortResult, cell: CellResult) -> Evaluation:
    """With rows ranked only against those of their own site."""
    own = cell.predictions
    design = replace(own.design, stratum=_sites(cohort)[1])
    return Evaluation(PredictionSet(design, own.y_pred, own.scores, own.kind))


def is_confounded(cohort: CohortResult) -> bool:
    """The outcome differs by site, and the leader owes some of its AUC to telling sites apart."""
    from scipy.special import chdtrc

    if cohort.rows.sites is None or cohort.design.scheme == "sites" or not cohort.ranked:
        return False
    rows, leader = np.unique(cohort.tested), cohort.ranked[0]
    site, y = (
        np.unique(x[rows], return_inverse=True)[1] for x in (cohort.rows.sites, cohort.rows.y)
    )
    table = np.zeros((site.max() + 1, y.max() + 1))
    np.add.at(table, (site, y), 1)
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / len(rows)
    statistic = (np.square(table - expected) / expected).sum()
    differs = chdtrc(site.max() * y.max(), statistic) < _SITE_LEVEL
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
