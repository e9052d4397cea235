"""Performance within each site, and its transfer from one site to another."""

from dataclasses import replace
from functools import reduce
from typing import Literal, NamedTuple

import numpy as np

from medbench.analysis.cells import CellResult
from medbench.analysis.cohorts import CohortResult
from medbench.analysis.memo import remembered
from medbench.core.arrays import Floats, Ints, Texts
from medbench.core.privacy import MIN_PATIENTS, RARE, patient_counts
from medbench.data.participants import people
from medbench.stats.evaluation import Estimate, Evaluation
from medbench.stats.heterogeneity import independence_p
from medbench.stats.intervals import LEVEL
from medbench.stats.meta_analysis import Pooled, pool

# The outcome differs by site at this level.
_SITE_LEVEL = 0.01
# With fewer patients than this outside their site's commonest class, the site is the outcome.
_MIN_EXCEPTIONS = 5
_MAX_SITES = 100


def _sites(cohort: CohortResult) -> tuple[Texts, Ints]:
    """The sites' names, and each prediction's site."""
    assert cohort.rows.sites is not None
    return np.unique(cohort.rows.sites[cohort.tested], return_inverse=True)


@remembered
def by_site(cohort: CohortResult, cell: CellResult) -> dict[str, Evaluation]:
    """Evaluates each site's own predictions. A site that was left out whole is a test set."""
    if cohort.rows.sites is None:
        return {}
    (names, site), rows = _sites(cohort), cohort.rows
    patients = people(rows.group_codes, rows.groups, rows.sites)
    holders = cohort.tested if patients is None else patients[cohort.tested]
    common = patient_counts(site, len(names), holders) >= MIN_PATIENTS
    names, site = np.unique(np.where(common, names, RARE)[site], return_inverse=True)
    predictions, evaluations = cell.predictions, {}
    if predictions.design.scheme == "sites":
        predictions = replace(predictions, design=replace(predictions.design, scheme="test set"))
    for name, members in zip(names, _members(site), strict=True):
        part = predictions.subset(members)
        if predictions.design.truth.times is not None:
            # Each site has its own pattern of censoring.
            truth = cohort.outcome.truth(cohort.tested[members])
            part = replace(part, design=replace(part.design, truth=truth))
        evaluations[str(name)] = cell.evaluation.among(part)
    return evaluations


def _members(site: Ints) -> list[Ints]:
    """Lists the positions that hold each site's code."""
    return np.split(np.argsort(site, kind="stable"), np.bincount(site).cumsum()[:-1])


class AcrossSites(NamedTuple):
    """A cell's results at each named site, and the summary of each measure that has one."""

    sites: dict[str, Evaluation]
    pooled: dict[str, Pooled]

    @property
    def predicted(self) -> dict[str, Pooled]:
        """The summaries that have an interval for a new site."""
        return {name: x for name, x in self.pooled.items() if not np.isnan(x.new_lo)}


@remembered
def across_sites(cohort: CohortResult, cell: CellResult) -> AcrossSites:
    """Summarises the AUC, O:E and slope over sites by random-effects meta-analysis."""
    # The pool of the smallest sites is not a site.
    if not (sites := {name: x for name, x in by_site(cohort, cell).items() if name != RARE}):
        return AcrossSites({}, {})
    measures = ("auc", "oe_ratio", "calibration_slope") if cell.has_probabilities else ("auc",)
    pooled = {name: x for name in measures if (x := pool(list(sites.values()), name))}
    if not sites_are_unseen(cohort):
        pooled = {name: x._replace(new_lo=np.nan, new_hi=np.nan) for name, x in pooled.items()}
    return AcrossSites(sites, pooled)


def sites_are_unseen(cohort: CohortResult) -> bool:
    """Whether each site was tested by a model that had no patient of it to train on."""
    if cohort.design.scheme != "test set":
        return cohort.design.scheme == "sites"
    sites = cohort.rows.sites
    assert sites is not None
    trained = np.setdiff1d(np.flatnonzero(cohort.outcome.known), cohort.tested_rows)
    return set(sites[trained]).isdisjoint(sites[cohort.tested_rows])


def within_sites(cohort: CohortResult, cell: CellResult) -> Evaluation:
    """Evaluates the cell with rows ranked only against those of their own site."""
    design = replace(cell.predictions.design, stratum=_sites(cohort)[1])
    return Evaluation(replace(cell.predictions, design=design, n_terms=None))


@remembered
def confounding(cohort: CohortResult) -> Literal["partial", "total"] | None:
    """Tests whether the outcome differs by site. No split or fit, and so no seed, has a say."""
    if cohort.rows.sites is None:
        return None
    rows = np.unique(cohort.tested_rows)
    if not cohort.is_external:
        rows = reduce(np.setdiff1d, cohort.set_aside, np.flatnonzero(cohort.outcome.known))
    site = np.unique(cohort.rows.sites[rows], return_inverse=True)[1]
    table = np.array([_class_counts(cohort, rows[members]) for members in _members(site)])
    if not independence_p(table) < _SITE_LEVEL:
        return None
    return "total" if round(table.sum() - table.max(axis=1).sum()) < _MIN_EXCEPTIONS else "partial"


def _class_counts(cohort: CohortResult, rows: Ints) -> Floats:
    """Counts one site's patients in each class, at Kish's effective size if some are censored."""
    truth = cohort.outcome.truth(rows).as_sampled
    if not (weights := truth.weights).any():
        return truth.totals
    patients_a_row = len(np.unique(cohort.rows.patients(rows))) / len(rows)
    return truth.totals * float(patients_a_row * weights.sum() / (weights @ weights))


class Transfer(NamedTuple):
    """The main model at each site, on one measure."""

    measure: str
    estimates: dict[str, Estimate]
    # Sites where it is worse than chance, and where it is at chance although it works elsewhere.
    reversed: list[str]
    failed: list[str]


def transfer(cohort: CohortResult) -> Transfer | None:
    """Finds the sites where the main model fails, however they were tested."""
    if not 1 < len(sites := by_site(cohort, cohort.main)) <= _MAX_SITES:
        return None
    measure = "balanced_accuracy" if np.isnan(cohort.main.estimate("auc").value) else "auc"
    sites = {x: y for x, y in sites.items() if x != RARE and not np.isnan(y.value(measure))}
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
