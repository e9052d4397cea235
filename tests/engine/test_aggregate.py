"""Under `aggregate`, all that follows a model's raw scores sees patients."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import medbench
from medbench.core.errors import DataError
from medbench.core.splitting import shuffled_patients
from medbench.engine.shuffling import ShuffledRows, shuffled_fit
from tests.frames import entry, load
from tests.verdicts import cohort_verdict

RULES = ["mean", "max", "vote"]


def visits(seed=0, rows=8, n=300, signal=0.6, classes=("no", "yes")):
    rng = np.random.default_rng(seed)
    y = (rng.random(n) < 0.3) * 1 if len(classes) == 2 else rng.integers(len(classes), size=n)
    people = np.arange(n).repeat(rows(y) if callable(rows) else rows)
    X = (0.4 * rng.normal(size=(n, 3)) + signal * y[:, None])[people]
    frame = pd.DataFrame((X + rng.normal(size=X.shape)).round(3), columns=list("abc"))
    return frame.assign(who=[f"s{seed}p{x}" for x in people], label=np.array(classes)[y[people]])


def merged(frame, rule, **keys):
    return entry(frame, group="who", aggregate=rule, **keys)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("model", ["logistic", "elm"])
def test_cut_offs_hold_for_patients(run, rule, model):
    dataset = merged(visits(), rule, test={"path": visits(1, n=1500)})
    floor = {"name": model, "threshold": {"specificity": 0.9}, "as": "floor"}
    results = run(dataset=dataset, model=[model, floor], cv={"scheme": "fixed"})
    default, floor = (results.summary.set_index("model").loc[x] for x in (model, "floor"))
    assert abs(floor.specificity - 0.9) < 0.05
    assert min(default.sensitivity, default.specificity) > 0.68


@pytest.mark.parametrize("rule", RULES)
def test_recalibration_mends_the_patients_risks(tmp_path, rule):
    model, copy = tmp_path / "model", tmp_path / "copy"
    medbench.fit({"dataset": merged(visits(rows=2), rule), "model": "logistic"}, model)
    medbench.validate(model, visits(1, n=2000), tmp_path / "a", recalibrate=copy, report=False)
    third = medbench.validate(copy, visits(2, n=2000), tmp_path / "b", report=False).summary
    assert third[["oe_ratio", "calibration_slope"]].to_numpy() == pytest.approx(1, abs=0.15)


def test_tuning_ranks_by_the_patients_metric(run):
    # One row in six shows the disease in `a`, and every row shows it faintly in `b`.
    frame = visits(rows=6, signal=0)
    ill = frame.label == "yes"
    frame["a"] += 6 * (ill & (frame.index % 6 == 0))
    frame["b"] += 0.7 * ill
    spec = {
        "reducer": {"name": "columns", "tune": {"use": [["a"], ["b"]]}},
        "model": "logistic",
        "cv": {"scheme": "holdout"},
    }
    assert "b" in run(dataset=entry(frame, group="who"), **spec).folds.params[0].split("=")[1]
    assert "a" in run(dataset=merged(frame, "max"), **spec).folds.params[0].split("=")[1]


@pytest.mark.parametrize(("rule", "model"), [("vote", "logistic"), ("max", "knn")])
def test_ties_depend_on_neither_names_nor_order(tmp_path, rule, model):
    frame, found = visits(rows=2, classes=("A", "B", "C")), []
    for name in "AZ":
        renamed = frame.replace("A", name)
        medbench.fit({"dataset": merged(renamed, rule), "model": model}, tmp_path / name)
        for rows in (frame, frame[::-1]):
            predicted = medbench.predict(tmp_path / name, rows).set_index("id").predicted
            found.append(predicted.sort_index().replace("Z", "A").tolist())
    assert all(x == found[0] for x in found)


def test_a_patients_unlabelled_rows_count_in_every_command(tmp_path, run):
    later = visits(1, rows=3)
    later.loc[::3, "label"] = None
    spec = {"dataset": merged(visits(rows=3), "max", test={"path": later}), "model": "logistic"}
    medbench.fit(spec, model := tmp_path / "model")
    expected = medbench.predict(model, later).set_index("id").score_yes
    validated = medbench.validate(model, later, tmp_path / "validated", report=False)
    for results in (validated, run(cv={"scheme": "fixed"}, **spec)):
        found = results.predictions.set_index("group").score_yes
        assert found[expected.index].to_numpy() == pytest.approx(expected.to_numpy())


def test_a_model_must_beat_the_count_of_rows(run):
    def rows(y):
        return np.random.default_rng(0).poisson(2 + 3 * y) + 1

    frame = visits(rows=rows, signal=0)
    results = run(dataset=merged(frame, "max"), model="logistic", cv={"folds": 2})
    verdict = cohort_verdict(results.analysis.cohorts[0])
    people = results.predictions.assign(n=lambda x: x.group.map(frame.who.value_counts()))
    auc = np.mean([roc_auc_score(x.truth == "yes", x.n) for _, x in people.groupby("fold")])
    assert f"alone has AUC {100 * auc:.1f}%" in verdict and "does not clearly beat that" in verdict
    assert results.summary.baseline_accuracy[0] == pytest.approx((people.truth == "no").mean())
    strong = run(dataset=merged(visits(rows=rows, signal=2), "max"), model="logistic")
    assert "It beats that." in cohort_verdict(strong.analysis.cohorts[0])
    plain = run(dataset=merged(visits(rows=3), "max"), model="logistic")
    assert "number of rows" not in cohort_verdict(plain.analysis.cohorts[0])


def test_permutations_move_whole_patients(run):
    patients = np.arange(60).repeat(np.arange(60) % 4 + 1)
    y = (np.random.default_rng(0).random(len(patients)) < 0.2) * 1
    shuffled = y[shuffled_patients(y, 1, patients, np.random.default_rng(1))]
    before, after = (np.bincount(patients, x) > 0 for x in (y, shuffled))
    assert before.sum() == after.sum() and (before != after).any()
    spec = {"model": "logistic", "cv": {"folds": 2}, "permutations": 9}
    (cell,) = run(dataset=merged(visits(rows=3), "max"), **spec).analysis.cohorts[0].cells
    assert abs(cell.permuted.mean() - 0.5) < 0.06 and cell.p_chance("auc") < 0.11


def test_subgroups_and_sites_do_not_depend_on_the_first_row(run):
    frame = visits(rows=3)
    frame["scanner"] = np.where(frame.index < 300, np.tile(["A", "B", "B"], 300), "A")
    frame["centre"] = np.array(list("NSE"))[frame.index // 3 % 3]
    frame.loc[:150:3, "centre"] = "E"
    keys = {"subgroups": ["scanner"], "site": "centre"}
    for rows in (frame, frame[::-1]):
        dataset = merged(rows, "mean", **keys)
        results = run(dataset=dataset, model="logistic", cv={"scheme": "loo", "by": "site"})
        assert dict(results.subgroups[["level", "n"]].to_numpy()) == {"A": 200, "(several)": 100}
        assert len(results.predictions) == 300
        # Without site E, the 34 patients of other sites who were also seen there are left out.
        assert sorted(results.folds.n_train) == [3 * 166, 600, 600]


def test_importance_is_measured_on_patients(run):
    frame = visits(rows=4).assign(c=lambda x: np.random.default_rng(1).normal(size=len(x)))
    results = run(dataset=merged(frame, "mean"), model="logistic", importance=True)
    found = results.analysis.cohorts[0].importance
    assert found.n_rows == 300 and list(found.falls)[-1] == "c"


def test_a_marker_is_cut_among_patients_and_a_risk_is_left_as_it_is(run):
    frame = visits().assign(risk=lambda x: (1 / (1 + np.exp(1 - x.a))).round(4))
    models = [{"name": "score", "column": x, "as": x} for x in ("a", "risk")]
    found = run(dataset=merged(frame, "max"), model=models).predictions.set_index("group")
    assert (found.query("model == 'a'").predicted == "yes").mean() == pytest.approx(0.5, abs=0.01)
    highest = frame.groupby("who").risk.max()
    assert found.query("model == 'risk'").score_yes[highest.index].tolist() == highest.tolist()


def test_a_score_in_percent_is_never_calibrated_unasked(run):
    frame = visits(rows=1).assign(old=lambda x: (100 / (1 + np.exp(-x.a))).round(1))
    score = {"name": "score", "column": "old", "threshold": 0.2}
    with pytest.raises(DataError, match=r"`risk: percent`.*`calibrate: true`"):
        run(dataset=entry(frame, drop="who"), model=score)
    results = run(dataset=entry(frame, drop="who"), model=score | {"risk": "percent"})
    assert results.predictions.score_yes.to_numpy() == pytest.approx(frame.old / 100)
    assert results.summary.oe_ratio[0] == pytest.approx(
        (frame.label == "yes").sum() / frame.old.sum() * 100
    )
    assert run(
        dataset=entry(frame, drop="who"), model=score | {"calibrate": True}
    ).summary.oe_ratio[0] == pytest.approx(1, abs=0.05)


def test_fit_trains_on_the_rows_that_run_did(tmp_path, run):
    frame, later = (visits(x, 1).assign(old=lambda x: x.a.where(x.index > 150)) for x in (0, 1))
    dataset = entry(frame, drop=["old", "who"], test={"path": later})
    spec = {"dataset": dataset, "model": ["logistic", {"name": "score", "column": "old"}]}
    n_train = run(cv={"scheme": "fixed"}, **spec).folds.n_train[0]
    assert medbench.fit(spec, tmp_path / "model").provenance.n_rows == n_train == 149


def test_importance_merges_each_shuffle_of_a_patient_by_itself(tmp_path):
    frame, patients = visits(rows=2, n=60), np.arange(60).repeat(2)
    saved = medbench.fit({"dataset": merged(frame, "mean"), "model": "logistic"}, tmp_path / "m")
    train, first = load(frame, group="who").samples, np.arange(0, 120, 2)
    found = shuffled_fit(saved.pipeline, train, ShuffledRows(train.X, first, first, patients), 3, 0)
    expected = medbench.predict(tmp_path / "m", frame).set_index("id").loc[frame.who[first]]
    for intact in found.scores[0]:
        assert intact[:, 1] == pytest.approx(expected.filter(like="yes").iloc[:, 0].to_numpy())
