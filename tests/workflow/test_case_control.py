"""`prevalence`, against Bayes' rule, the prior correction and a population with known risks."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit

import medbench
from medbench.core.errors import MedbenchError

PLAIN = {"name": "logistic", "penalty": "none"}


def population(count=20_000, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(count, 2)), columns=["a", "b"])
    table["risk"] = expit(-3.2 + table.a + 0.6 * table.b)
    return table.assign(y=(rng.random(count) < table.risk) * 1)


EVERYONE = population()
SHARE = EVERYONE.y.mean()


def sampled(seed=1, cases=300, controls=450):
    table = population(seed=seed)
    return pd.concat([table[table.y == 1][:cases], table[table.y == 0][:controls]])


def dataset(table=None, **keys):
    table = sampled() if table is None else table
    return {"path": table, "label": "y", "drop": "risk", "prevalence": SHARE, **keys}


def test_predictive_values_follow_bayes_rule_and_ranks_do_not_move(run):
    found = run(dataset=dataset(), model=PLAIN).summary.iloc[0]
    plain = run(dataset=dataset(prevalence=None), model=PLAIN).summary.iloc[0]
    same = ["auc", "auc_lo", "sensitivity", "specificity"]
    assert found[same].tolist() == pytest.approx(plain[same].tolist())
    true, false = SHARE * found.sensitivity, (1 - SHARE) * (1 - found.specificity)
    assert found.ppv == pytest.approx(true / (true + false))
    assert found.baseline_accuracy == pytest.approx(1 - SHARE)


def test_the_variance_of_the_ppv_is_mercaldos_which_takes_the_prevalence_as_known(run):
    table = sampled(cases=1000, controls=1000)
    score = {"name": "score", "column": "risk", "threshold": 0.1}
    results = run(dataset=dataset(table), model=score)
    found, evaluation = results.summary.iloc[0], results.analysis.cohorts[0].cells[0].evaluation
    se, sp, ppv = found.sensitivity, found.specificity, found.ppv
    of_logit = (1 - se) / se / 1000 + sp / (1 - sp) / 1000
    assert evaluation.variance("ppv").value == pytest.approx(of_logit * (ppv * (1 - ppv)) ** 2)
    assert found.oe_ratio == pytest.approx(1, abs=0.07)


def test_a_saved_model_has_the_prior_correction_and_cuts_at_the_populations_risk(tmp_path):
    table = sampled()
    spec = {"dataset": dataset(table), "model": PLAIN | {"threshold": 0.1}, "prepare": "plain"}
    medbench.fit(spec, tmp_path / "m.model")
    found = medbench.predict(tmp_path / "m.model", EVERYONE[:200], force=True)
    fit = sm.Logit(table.y, sm.add_constant(table[["a", "b"]])).fit(disp=0)
    log_odds = sm.add_constant(EVERYONE[["a", "b"]][:200]) @ fit.params
    expected = expit(log_odds + logit(SHARE) - logit(0.4))
    assert found.filter(like="_1").iloc[:, 0].to_numpy() == pytest.approx(expected, rel=1e-4)
    assert (found.predicted.astype(int) == (expected >= 0.1)).all()


@pytest.mark.parametrize(
    "model",
    [
        "auto",
        "naive_bayes",
        PLAIN | {"class_weight": "balanced"},
        {"name": "kelm", "calibrate": True},
        {"name": "equation", "intercept": -1, "terms": {"a": 1, "b": 0.6}, "update": "intercept"},
        {"name": "equation", "intercept": -3.2, "terms": {"a": 1, "b": 0.6}},
    ],
)
def test_every_kind_of_risk_is_right_in_the_population(run, model):
    keys = dataset(test={"path": EVERYONE[:8000]})
    found = run(dataset=keys, model=model, cv="fixed").summary.iloc[-1]
    assert found.oe_ratio == pytest.approx(1, abs=0.15)
    assert abs(found.sensitivity - found.specificity) < 0.2


@pytest.mark.parametrize("model", ["kelm", "svm"])
def test_scores_that_are_no_risks_are_cut_as_without_it(run, model):
    found, plain = (
        run(dataset=dataset(prevalence=x), model=model, cv={"folds": 2}).predictions
        for x in (SHARE, None)
    )
    assert found.predicted.equals(plain.predicted)


def test_a_test_file_that_looks_sampled_must_say_what_it_is(run):
    with pytest.raises(MedbenchError, match=r"40% of the test patients .* `prevalence: 0\.4` to"):
        run(dataset=dataset(test={"path": sampled(2)}), model=PLAIN)
    keys = dataset(test={"path": sampled(2), "prevalence": SHARE})
    found = run(dataset=keys, model=PLAIN, cv="fixed").summary.iloc[0]
    assert found.oe_ratio == pytest.approx(1, abs=0.15) and found.ppv < 0.25


def test_cases_and_controls_from_different_sites_are_still_noticed(run):
    table = sampled().assign(site=lambda x: np.where((x.y == 1) ^ (x.a > 2), "north", "south"))
    results = run(dataset=dataset(table, site="site"), model=PLAIN)
    text = (results.folder / "summary.md").read_text("utf-8")
    assert "differs by site" in text and "case-control sample with 40% cases" in text


@pytest.mark.parametrize(
    ("table", "keys", "message"),
    [
        (sampled().assign(y=lambda x: x.y + (x.a > 1)), {}, "two classes"),
        (sampled().assign(t=lambda x: 5 - x.y), {"time": "t", "horizon": 4}, "no `time`"),
        (sampled().assign(p=np.arange(750) // 2), {"group": "p", "aggregate": "mean"}, "aggregate"),
        (sampled(), {"prevalence": 7}, "prevalence"),
    ],
)
def test_it_is_refused_where_it_has_no_meaning(run, table, keys, message):
    with pytest.raises(MedbenchError, match=message):
        run(dataset=dataset(table, **keys), model=PLAIN)


def test_validate_asks_about_a_cohort_that_looks_sampled(tmp_path):
    medbench.fit({"dataset": dataset(), "model": PLAIN}, model := tmp_path / "m.model")
    with pytest.raises(MedbenchError, match=r"add --prevalence 0\.4\."):
        medbench.validate(model, sampled(2), tmp_path / "a", report=False)
    for out, table, stated in (("b", sampled(2), SHARE), ("c", EVERYONE[:8000], None)):
        found = medbench.validate(model, table, tmp_path / out, prevalence=stated, report=False)
        assert found.summary.oe_ratio[0] == pytest.approx(1, abs=0.15)
