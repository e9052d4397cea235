"""The score test of added value, against statsmodels and identities, and through whole runs."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from statsmodels.stats.multitest import multipletests

import medbench
from benchmarks.checks.added_value import Setting, simulate
from medbench.core.times import Times
from medbench.report.sections.methods import methods_sentences
from medbench.stats.score_test import score_test, with_spline
from tests.frames import clinic, entry
from tests.verdicts import cohort_verdict


def columns(name, *use):
    return {"name": "columns", "as": name, "use": list(use)}


def study(run, table, *added, model="logistic", **keys):
    sets = [columns("old", "age"), columns("new", "age", *added)]
    spec = {"reducer": sets, "model": model, "reference": "old + logistic", "cv": {"folds": 3}}
    return run(dataset=entry(table, **keys), **spec)


def stored(results):
    return results.analysis.cohorts[0].record.added_tests


def by_statsmodels(base, added, y):
    """Boos's statistic is n less the residual sum of squares of ones on the scores."""
    base = sm.add_constant(base)
    risks = sm.Logit(y, base).fit(disp=0).predict()
    left = [sm.WLS(x, base, risks * (1 - risks)).fit().resid for x in added.T]
    return len(y) - sm.OLS(np.ones(len(y)), np.transpose(left * (y - risks))).fit().ssr


def test_the_statistic_equals_statsmodels_and_nears_raos_in_a_large_sample():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(20_000, 4)) + rng.normal(size=(20_000, 1))
    y = (rng.logistic(size=len(X)) < X @ [0.5, 0.3, 0.04, 0]).astype(int)
    ours = score_test(X[:, :2], X[:, 2:], y)
    assert ours == pytest.approx((by_statsmodels(X[:, :2], X[:, 2:], y), 2))
    fit = sm.GLM(y, sm.add_constant(X[:, :2]), sm.families.Binomial()).fit()
    assert ours.statistic == pytest.approx(fit.score_test(exog_extra=X[:, 2:])[0].item(), rel=0.05)


def test_follow_up_nears_the_likelihood_ratio_of_statsmodels():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 2)) + rng.normal(size=(3000, 1))
    time, status = rng.exponential(np.exp(-X @ [0.5, 0.06])), rng.integers(0, 2, len(X))
    small, large = (sm.PHReg(time, X[:, :n], status).fit().llf for n in (1, 2))
    ours = score_test(X[:, :1], X[:, 1:], Times(time, status, 1.0))
    assert ours.statistic == pytest.approx(2 * (large - small), rel=0.1)


def test_copies_of_rows_or_of_columns_change_nothing():
    rng = np.random.default_rng(1)
    X, y, rows = rng.normal(size=(90, 3)), rng.integers(0, 2, 90), np.arange(90).repeat(3)
    plain = score_test(X[:, :1], X[:, 1:], y)
    assert score_test(X[rows, :1], X[rows, 1:], y[rows], rows) == pytest.approx(plain)
    assert score_test(X[:, :1], np.c_[X, X.sum(axis=1), np.ones(90)], y) == pytest.approx(plain)
    assert np.isnan(score_test(X[:, :1], X[:, 1:], (X[:, 0] > 0) * 1).p)


def test_a_run_tests_each_larger_set_once_and_adjusts_by_holm(run, monkeypatch):
    table = clinic()
    sets = [columns("old", "age"), columns("other", "glucose")]
    sets += [columns(x, "age", x) for x in ("glucose", "crp")]
    results = run(
        dataset=entry(table), reducer=sets, model=["logistic", "knn"], reference="old + knn"
    )
    other, *tests = stored(results)
    base, y = with_spline(table.age.to_numpy(float)), (table.label == "yes").to_numpy(int)
    expected = [by_statsmodels(base, table[[x]].to_numpy(), y) for x in ("glucose", "crp")]
    assert other.obstacle == "not_nested"
    assert [x.statistic for x in tests] == pytest.approx(expected)
    adjusted = multipletests([x.p for x in tests], method="holm")[1]
    assert sorted(results.comparisons.p_added.dropna()) == pytest.approx(adjusted.repeat(2), abs=0)
    verdict = cohort_verdict(results.analysis.cohorts[0])
    assert "Yes. glucose adds information" in verdict
    assert "Against the reference, glucose + knn changes AUC" in verdict
    assert "(Boos 1992)" in " ".join(methods_sentences(results.analysis))
    monkeypatch.delattr("medbench.engine.added_predictors.score_test")
    assert cohort_verdict(medbench.rebuild(results.folder).analysis.cohorts[0]) == verdict


def test_test_rows_never_enter(run):
    alone = stored(study(run, clinic(), "glucose"))
    results = study(run, clinic(), "glucose", test=clinic(seed=1))
    assert [x.record.added_tests for x in results.analysis.cohorts] == [alone, alone]


def test_rare_levels_share_a_term_and_a_gap_earns_nothing(run):
    table = clinic()
    table.loc[:5, "ward"] = ["a", "a", "b", "b", "c", "c"]
    assert stored(study(run, table, "ward"))[0].df == 3
    table["crp"] = table.crp.mask((table.label == "no") & (table.smoker == 0) & (table.age > 50))
    assert stored(study(run, table, "crp"))[0].p > 0.05


@pytest.mark.parametrize("keys", [{}, {"aggregate": "mean"}])
def test_a_patient_counts_once(run, keys):
    table = clinic(150).assign(who=np.arange(150))
    once = stored(study(run, table, "glucose", group="who"))[0]
    twice = stored(study(run, pd.concat([table] * 2), "glucose", group="who", **keys))[0]
    assert (twice.statistic, twice.n_rarer) == pytest.approx((once.statistic, once.n_rarer), 0.01)


def test_a_score_is_one_predictor_and_must_be_among_the_cells(run):
    table, models = clinic(), ["logistic", {"name": "score", "column": "age"}]
    kept = run(dataset=entry(table), model=models, reference="score")
    assert stored(kept) != () and stored(kept)[0].df == 5
    dropped = run(dataset=entry(table, drop=["age"]), model=models, reference="score")
    assert "logistic has no test of added value" in cohort_verdict(dropped.analysis.cohorts[0])


def test_follow_up_uses_the_times(run):
    table, rng = clinic(), np.random.default_rng(2)
    table["days"] = rng.exponential(np.exp(3 - table.glucose / 2))
    table["label"] = rng.choice(["yes", "no"], len(table), p=[0.8, 0.2])
    results = study(run, table, "glucose", time="days", horizon=1, positive="yes")
    times = Times(table.days.to_numpy(), (table.label == "yes").to_numpy(int), 1)
    base = with_spline(table.age.to_numpy(float))
    expected = score_test(base, table[["glucose"]].to_numpy(), times)
    assert stored(results)[0].statistic == pytest.approx(expected.statistic)


@pytest.mark.parametrize(
    ("table", "added", "reason"),
    [
        (clinic().assign(months=lambda x: 12 * x.age), ["months"], "follow from the reference's"),
        (clinic(40), ["*"], "each added term needs five patients"),
        (clinic().assign(label=list("abc") * 100), ["crp"], "the test is for two classes"),
    ],
)
def test_the_verdict_says_why_there_is_no_test(run, table, added, reason):
    results = study(run, table, *added)
    assert reason in cohort_verdict(results.analysis.cohorts[0])
    assert results.comparisons.p_added.isna().all()


def test_simulated_studies_find_only_a_true_marker():
    assert simulate(Setting("", 1.0), 50) > 0.9 and simulate(Setting(""), 200) < 0.1
