"""Each figure says which patients, which model and which unit it is of."""

import numpy as np
import pandas as pd
import pytest

import medbench
from medbench.core.errors import DataError
from medbench.workflow.recalibrating import why_not_recalibrated
from tests.frames import entry
from tests.verdicts import cohort_verdict

SETS = {
    "reducer": [{"name": "columns", "as": "old", "use": ["x"]}, {"name": "none", "as": "new"}],
    "model": "logistic",
    "reference": "old + logistic",
}


def patients(seed, marker=2.0, sites="A", n=300):
    """`marker` is the marker's effect, at every site or at each."""
    rng = np.random.default_rng(seed)
    x, bio = rng.normal(size=(2, n))
    odds = x + np.resize(marker, n) * bio
    label = np.where(rng.logistic(size=n) < odds, "yes", "no")
    return pd.DataFrame({"x": x, "bio": bio, "centre": np.resize(list(sites), n), "label": label})


def summary(results):
    return (results.folder / "summary.md").read_text("utf-8")


@pytest.mark.parametrize(("effect", "answer"), [(0, "No"), (2, "Yes")])
@pytest.mark.parametrize("cv", [{"folds": 3}, "fixed"])
def test_a_test_set_answers_for_added_value_by_its_own_rows(run, cv, effect, answer):
    dataset = entry(patients(0), drop=["centre"], test={"path": patients(1, effect)})
    results = run(dataset=dataset, cv=cv, **SETS)
    text = cohort_verdict(results.analysis.cohorts[-1])
    assert f"Added value: {answer}. In the patients tested here, AUC is" in text
    assert text.count("adds information") == text.count("In the training set, bio adds")
    assert results.comparisons.p_added.notna().tolist() in ([True], [True, False])


def test_validation_follows_developments_leader_to_the_site_where_it_fails(run):
    later = patients(1, [1, 1, -3], "EFG", 450)
    dataset = entry(patients(0, sites="AB"), site="centre", test={"path": later})
    results = run(dataset=dataset, cv={"folds": 3}, importance=True, **SETS)
    validation = results.analysis.cohorts[1]
    assert validation.ranked[0].label == "old + logistic"
    text = cohort_verdict(validation)
    assert "new + logistic fails to transfer: it is worse than chance at site G" in text
    assert "expect new + logistic" in text and "(for new + logistic)" in text
    assert set(results.importance.reducer) == {"new"}
    assert "old + logistic across sites" not in summary(results)


@pytest.fixture
def model(tmp_path):
    spec = {"dataset": entry(patients(0), drop=["centre"]), "model": "logistic"}
    medbench.fit(spec, tmp_path / "m.model")
    return tmp_path / "m.model"


def test_a_model_that_runs_the_other_way_is_validated_and_not_recalibrated(cli, model, tmp_path):
    patients(1, -3).to_csv(tmp_path / "later.csv", index=False)
    given = "validate", str(model), "later.csv", "--no-report"
    status, text = cli(*given, "--out", "v", "--recalibrate", "copy")
    text = " ".join(text.split())
    assert status and not (tmp_path / "copy").exists()
    for words in ("runs the other way", "is worse than chance", "wrong order", "not recalibrated"):
        assert words in text
    assert "too extreme" not in text and "not clearly beat" not in text
    assert pd.read_csv(tmp_path / "v/summary.csv").auc_hi[0] < 0.5
    with pytest.raises(DataError, match="right way"):
        medbench.validate(model, "later.csv", "w", recalibrate="copy", report=False)


def test_a_flat_copy_is_refused_whatever_the_auc():

    assert "do not rise" in why_not_recalibrated(0.51, np.array([[0.614, 0.386], [0.612, 0.388]]))


def test_ratios_say_that_recalibration_scaled_them(model, tmp_path):
    copy, keys = tmp_path / "copy", {"report": False}
    before = medbench.validate(model, patients(1, 0.5), tmp_path / "a", recalibrate=copy, **keys)
    after = medbench.validate(copy, patients(2, 0.5), tmp_path / "b", **keys)
    factor = after.terms.coefficient[1] / before.terms.coefficient[1]
    assert f"multiplied the penalised coefficients by {factor:.3g}." in summary(after)
    assert "rescaled by that recalibration" in summary(after)
    assert "rescaled" not in summary(before)


def test_a_positive_class_among_three_says_which_measures_are_of_all(run):
    table = patients(0).assign(label=lambda x: x.label.mask(x.index % 3 == 0, "maybe"))
    dataset = entry(table, drop=["centre"], positive="yes")
    text = summary(run(dataset=dataset, model="logistic", cv={"folds": 3}))
    assert "Accuracy and log loss are over all 3 classes; the other measures set" in text


@pytest.mark.parametrize("aggregate", [{}, {"aggregate": "max"}])
def test_counts_say_whether_they_are_of_rows_or_of_patients(run, aggregate):
    table = patients(0).assign(centre=np.arange(300) // 3)
    ill, noun = table.label == "yes", "patients" if aggregate else "rows"
    ill = ill.groupby(table.centre).any() if aggregate else ill
    dataset = entry(table, group="centre", **aggregate)
    text = summary(run(dataset=dataset, model="logistic", cv={"folds": 3}))
    assert f"with an event in {ill.sum()} {noun} ({ill.mean():.1%})" in text
    assert "All (300 rows)" in text
