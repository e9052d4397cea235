"""Multiple imputation for `logistic` and `cox` without a penalty."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import medbench
from medbench.core.equation import LinearForm
from medbench.core.gaps import Gaps
from medbench.core.samples import numbered_columns
from medbench.core.times import Times
from medbench.models.baselines.imputation import ChainedEquations, nelson_aalen, pooled
from medbench.models.baselines.likelihood import Estimate
from tests.frames import clinic, entry

PLAIN = {"name": "logistic", "penalty": "none"}


def fitted(tmp_path, table, model=PLAIN, reducer="none", **keys):
    spec = {"dataset": entry(table, **keys), "model": model, "reducer": reducer}
    saved = medbench.fit(spec, tmp_path / "a.model")
    return saved, saved.pipeline.model.equation(saved.pipeline.model_columns(saved.columns))


def confounded(n=3_000):
    """`proxy` has no effect, but follows `cause`, which the ill more often lack."""
    rng = np.random.default_rng(0)
    table = clinic(n)[["ward"]].assign(cause=rng.normal(size=n))
    table["proxy"] = table.cause + rng.normal(0, 0.7, n)
    event, censored = rng.exponential(2 * np.exp(-table.cause)), rng.uniform(0, 2, n)
    table["time"] = np.minimum(event, censored)
    table["label"] = np.where(event < censored, "yes", "no")
    lost = rng.random(n) < np.where(table.label == "yes", 0.45, 0.2)
    return table, table.assign(cause=table.cause.mask(lost), ward=table.ward.mask(lost[::-1]))


@pytest.mark.parametrize("timed", [False, True])
@pytest.mark.parametrize("reducer", ["none", {"name": "columns", "use": ["cause", "proxy"]}])
def test_it_finds_the_whole_tables_coefficients_where_the_median_does_not(tmp_path, timed, reducer):
    whole, holed = confounded()
    keys = {"time": "time", "horizon": 1} if timed else {"drop": "time", "time": "none"}
    model = PLAIN | {"name": "cox" if timed else "logistic", "imputations": 5}
    truth, multiple, median = (
        fitted(tmp_path, table, model | options, reducer, **keys)[1]
        for table, options in ((whole, {}), (holed, {}), (holed, {"impute": "median"}))
    )
    assert multiple.terms == truth.terms and "cause=missing" in median.terms
    assert multiple.coefficients[0, :2] == pytest.approx(truth.coefficients[0, :2], abs=0.1)
    assert median.coefficients[0, 1] > truth.coefficients[0, 1] + 0.15
    assert multiple.standard_errors[0, 0] > truth.standard_errors[0, 0]


def test_a_strong_hazard_ratio_is_not_shrunk(tmp_path):
    rng = np.random.default_rng(2)
    table = pd.DataFrame(rng.normal(size=(4_000, 2)), columns=["x", "z"])
    event, censored = rng.exponential(np.exp(-table.x - 1.5 * table.z)), rng.uniform(0, 3, 4_000)
    table = table.assign(time=np.minimum(event, censored), label=event < censored)
    holed = table.assign(x=table.x.mask(rng.random(4_000) < 0.4))
    model = {"name": "cox", "penalty": "none", "imputations": 4}
    whole, multiple = (
        fitted(tmp_path, x, model, time="time", horizon=1)[1] for x in (table, holed)
    )
    assert multiple.coefficients[0, :2] == pytest.approx(whole.coefficients[0, :2], rel=0.05)


def test_a_spline_keeps_its_bend(tmp_path):
    rng = np.random.default_rng(1)
    table = clinic(4_000)[["age"]].assign(x=rng.normal(size=4_000))
    table["label"] = np.where(rng.logistic(size=4_000) < table.x**2 - 1, "yes", "no")
    model = PLAIN | {"splines": "x", "knots": 3, "imputations": 5}
    holed = table.assign(x=table.x.mask(rng.random(4_000) < 0.4))
    whole, multiple = (fitted(tmp_path, x, model)[1] for x in (table, holed))
    assert multiple.splines[0].knots == pytest.approx(whole.splines[0].knots, abs=0.1)
    assert multiple.coefficients[0, 1:3] == pytest.approx(whole.coefficients[0, 1:3], rel=0.12)


def test_a_new_patients_gap_takes_the_median(tmp_path):
    table = confounded(300)[1].drop(columns="time")
    fitted(tmp_path, table)
    new = table.dropna().iloc[[0, 0]].assign(cause=[np.nan, table.cause.median()])
    risks = medbench.predict(tmp_path / "a.model", new).score_yes
    assert risks.iloc[0] == pytest.approx(risks.iloc[1], abs=1e-12)


def test_it_says_when_a_reducer_prevents_it(tmp_path):
    table = confounded(200)[1].drop(columns="time")
    saved = fitted(tmp_path, table, reducer={"name": "pca", "k": 2})[0]
    assert any("imputed only once" in x.message for x in saved.provenance.findings)


def test_rubins_rules():
    values, within = np.array([1.0, 1.4, 0.9, 1.3]), np.array([0.04, 0.05, 0.03, 0.06])
    each = [
        Estimate(np.array([[x, 0]]), np.diag([v, 1]), False, [])
        for x, v in zip(values, within, strict=True)
    ]
    mean, pooling = pooled(each)
    weights = np.array([[0], mean.coefficients[0, :1]])
    form = LinearForm(weights, np.zeros(2), (), mean.covariance, False, pooling)
    low, high = form.in_user_units(numbered_columns(1)).interval()
    added = 1.25 * values.var(ddof=1)
    freedom = 3 * (1 + within.mean() / added) ** 2
    expected = stats.t.interval(0.95, freedom, values.mean(), np.sqrt(within.mean() + added))
    assert (low[0, 0], high[0, 0]) == pytest.approx(expected)


def test_the_cumulative_hazard_counts_ties_together():
    times = Times(np.array([1.0, 2, 2, 2, 5]), np.array([1, 1, 1, 0, 0]), 3.0)
    assert nelson_aalen(times, times.status == 1) == pytest.approx([0.2, 0.7, 0.7, 0.7, 0.7])


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(2, 40), st.integers(1, 7), st.floats(0, 1), st.integers(0, 99))
def test_each_gap_copies_one_donor_and_nothing_else_changes(n, width, share, seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(3, size=(n, width + 2)).astype(float)
    gaps = Gaps(rng.random((n, 2)) < share, np.array([0] * width + [1, -1]))
    chain = ChainedEquations(X, gaps, rng.integers(2, size=(n, 1)) * 1.0, rng)
    for copy in (chain.completed(), chain.completed()):
        for owner in (0, 1, -1):
            columns = np.flatnonzero(gaps.owners == owner)
            known, values = gaps.observed(columns[0]), copy[:, columns]
            assert (values[known] == X[known][:, columns]).all()
            donors = values[known] if known.any() else X[:, columns]
            assert {*map(tuple, values)} <= {*map(tuple, donors)}
