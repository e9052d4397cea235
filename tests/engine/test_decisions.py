"""Decisions that serve every class, risks on the right scale, and unbiased leave-one-out."""

import numpy as np
import pandas as pd
import pytest

import medbench
from tests.frames import bundled, cohort, entry


def rare(n=600, share=0.08, classes=2, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.choice(classes, n, p=[1 - share * (classes - 1), *[share] * (classes - 1)])
    X = rng.normal(size=(n, 4))
    X[:, :2] += 1.1 * np.array([[0, 0], [1, 1], [-1, 1]])[y]
    return pd.DataFrame(X).add_prefix("f").assign(label=y)


@pytest.mark.parametrize("classes", [2, 3])
def test_every_kind_of_score_finds_a_rare_class(run, classes):
    models = ["logistic", {"name": "elm", "hidden": 20}, "svm", {"name": "knn", "k": 25}]
    results = run(dataset=entry(rare(classes=classes)), model=models, cv={"folds": 3})
    assert results.per_class.sensitivity.min() > 0.4
    assert (results.summary.tune_seconds > 0).tolist() == [False, False, True, False]
    assert results.comparisons.metric[0] == "auc"


def test_a_risk_is_cut_at_the_training_prevalence_or_where_the_spec_says(run):
    train, test = rare(), rare(seed=1)
    rules = {"auto": train.label.mean(), "none": 0.5, 0.2: 0.2}
    models = [{"name": "logistic", "threshold": x, "as": str(x)} for x in rules]
    models.append({"name": "elm", "hidden": 9, "threshold": 0.2, "as": "calibrated for it"})
    spec = {"dataset": entry(train, test={"path": test}), "cv": "fixed"}
    by_model = run(**spec, model=models).predictions.groupby("model", sort=False)
    for cut, (_, rows) in zip([*rules.values(), 0.2], by_model, strict=True):
        assert ((rows.predicted == "1") == (rows.score_1 >= cut)).all() and rows.score_1.min() >= 0
    rows = run(**spec, model="logistic", metric="accuracy").predictions
    assert ((rows.predicted == "1") == (rows.score_1 >= 0.5)).all()


@pytest.mark.parametrize("name", ["logistic", "naive_bayes"])
def test_a_weighted_fit_gives_risks_on_the_prevalences_scale(run, name):
    results = run(dataset=entry(rare()), model={"name": name, "class_weight": "balanced"})
    assert results.predictions.score_1.mean() == pytest.approx(rare().label.mean(), abs=0.015)
    assert results.summary.sensitivity[0] > 0.6


@pytest.mark.parametrize("settings", [{}, {"threshold": "youden"}, {"calibrate": True}])
def test_tuning_judges_a_candidate_with_its_cut_off(run, settings):
    model = {"name": "knn", "tune": {"k": [1, 101]}, **settings}
    results = run(dataset=entry(rare()), model=model, metric="balanced_accuracy", cv={"folds": 2})
    assert all(params.startswith("k=101") for params in results.folds.params)


def test_leave_one_out_is_at_chance_on_noise_and_has_an_auc(run):
    models = [
        {"name": "knn", "k": 2, "class_weight": "balanced"},
        {"name": "logistic", "C": 1e-4, "threshold": "none"},
    ]
    noise = [entry(cohort(40, signal=0, seed=x), **{"as": f"d{x}"}) for x in range(12)]
    summary = run(dataset=noise, model=models, cv="loo").summary
    means = summary.groupby("model")[["balanced_accuracy", "auc"]].mean()
    assert (means - 0.5).abs().max(axis=None) < 0.08
    assert run(dataset=entry(cohort(40)), model="logistic", cv="loo").summary.auc_lo[0] > 0.7


@pytest.mark.parametrize("cv", [{"folds": 3}, "holdout"])
def test_renaming_the_classes_changes_no_prediction(run, tmp_path, cv):
    table = bundled("thyroid")[::2]
    names = dict(zip(sorted(set(table.label)), "cab", strict=True))
    renamed = table.assign(label=table.label.map(names))
    models = [{"name": "bp", "epochs": 9}, {"name": "elm", "hidden": 9, "calibrate": True}, "knn"]
    spec = {"model": [*models, "c45", "svm", "fmnn"], "cv": cv}
    before, after = (run(dataset=entry(x), **spec).predictions for x in (table, renamed))
    assert before.predicted.map(names).equals(after.predicted)
    assert all(before[f"score_{old}"].equals(after[f"score_{new}"]) for old, new in names.items())
    medbench.fit({"dataset": entry(renamed), "model": "c45"}, tmp_path / "model")
    assert (
        medbench.predict(tmp_path / "model", table).predicted == renamed.label.values
    ).mean() > 0.9


def test_a_plug_in_without_scores_has_no_auc(run, tmp_path):
    (tmp_path / "sign.py").write_text(
        "class Sign:\n  def fit(self, X, y): self.up = y[X[:, 0].argmax()]\n"
        "  def predict(self, X): return (X[:, 0] > 0) ^ (self.up == 0)"
    )
    cohort().to_csv(tmp_path / "rows.csv", index=False)
    (tmp_path / "s.yaml").write_text(
        "dataset: {path: rows.csv, label: label}\nmodel: [sign.Sign, knn]"
    )
    results = medbench.run(tmp_path / "s.yaml", tmp_path / "out", jobs=1, report=False)
    assert results.summary.auc.isna().tolist() == [True, False]
    assert "gives no scores" in results.summary.notes[0]
    assert results.comparisons.metric.tolist() == ["balanced_accuracy"]
    assert results.analysis.run.spec["dataset"][0]["cv"]["folds"] == 10


def test_the_same_patients_under_two_names_count_once(run):
    table, other = cohort(), cohort(seed=1)
    tables = {
        "all": table,
        "shuffled": table.sample(frac=1, random_state=0).iloc[:, 1:],
        "new": other,
    }
    datasets = [entry(rows, **{"as": name}) for name, rows in tables.items()]
    results = run(dataset=datasets, model=["knn", "logistic", "naive_bayes"], cv={"folds": 2})
    text = (results.folder / "summary.md").read_text()
    assert "Across 2 datasets" in text and "already counted: shuffled." in text
