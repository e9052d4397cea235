"""The summary over sites, from a table to the report."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from statsmodels.stats.meta_analysis import combine_effects

from medbench.analysis.sites import confounding
from tests.frames import entry

LEFT_OUT = {"scheme": "loo", "by": "site"}


def hospitals(names, size=120, seed=0):
    rng, site = np.random.default_rng(seed), np.repeat(list(names), size)
    x, shift = rng.normal(size=len(site)), np.linspace(-1, 1, len(names)).repeat(size)
    label = (rng.random(len(x)) < expit(x + shift)).astype(int)
    return pd.DataFrame({"x": x, "centre": site, "label": label})


def test_the_table_pools_the_named_sites_as_statsmodels_does(run):
    table = pd.concat([hospitals("ABCDE"), hospitals("YZ", 4, seed=1)])
    results = run(dataset=entry(table, site="centre"), model="logistic", cv=LEFT_OUT)
    found = results.across_sites.set_index("measure")
    assert list(found.index) == ["auc", "oe_ratio", "calibration_slope"]
    assert list(found)[-6:] == ["estimate", "lo", "hi", "new_lo", "new_hi", "i2"]
    sites = results.per_site.set_index("site").loc[list("ABCDE")]
    errors = np.log(sites.oe_ratio_hi / sites.oe_ratio_lo).to_numpy() / (2 * 1.959964)
    peer = combine_effects(np.log(sites.oe_ratio.to_numpy()), errors**2, method_re="pm")
    expected = np.exp(peer.mean_effect_re), peer.i2
    assert (found.estimate.oe_ratio, found.i2.oe_ratio) == pytest.approx(expected, rel=1e-4)
    text = (results.folder / "summary.md").read_text("utf-8")
    assert "At a new site, expect" in text and "(Higgins et al. 2009)" in text


@pytest.mark.parametrize(
    ("trained", "tested", "cv", "predicts"),
    [
        ("AB", "", LEFT_OUT, False),
        ("ABC", "", LEFT_OUT, True),
        ("ABC", "", {"folds": 3}, False),
        ("ABC", "", "holdout", False),
        ("AB", "CDE", "fixed", True),
        ("AB", "BCD", "fixed", False),
    ],
)
def test_a_new_site_needs_three_sites_that_were_not_trained_on(run, trained, tested, cv, predicts):
    test = {"test": {"path": hospitals(tested, seed=1)}} if tested else {}
    results = run(dataset=entry(hospitals(trained), site="centre", **test), model="logistic", cv=cv)
    assert results.across_sites.lo.notna().all()
    assert set(results.across_sites.new_lo.notna()) == {predicts}
    text = (results.folder / "summary.md").read_text("utf-8")
    assert ("At a new site" in text) == ("Spiegelhalter" in text) == predicts


def test_heavier_censoring_at_one_site_is_not_a_different_outcome(run):
    rng, site = np.random.default_rng(0), np.repeat(list("ABC"), 500)
    x = rng.normal(size=len(site))
    event, lost = rng.exponential(5 * np.exp(-x)), rng.exponential(np.where(site == "A", 3, 100))
    columns = {"days": np.minimum(event, lost), "label": (event < lost).astype(int)}
    table = pd.DataFrame({"x": x, "centre": site, **columns})
    dataset = entry(table, site="centre", time="days", horizon=4, positive=1)
    results = run(dataset=dataset, model="cox", cv={"folds": 3})
    assert confounding(results.analysis.cohorts[0]) is None
    assert results.per_site.oe_ratio.to_numpy() == pytest.approx(1, abs=0.12)


def test_a_test_files_sites_say_nothing_of_the_training_rows(run):
    alike = hospitals("ABC").assign(centre=lambda x: np.resize(list("ABC"), len(x)))
    tested = hospitals("ABC", size=600, seed=1)
    results = run(dataset=entry(alike, site="centre", test={"path": tested}), model="logistic")
    assert [*map(confounding, results.analysis.cohorts)] == [None, "partial"]
