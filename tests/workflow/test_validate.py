import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import medbench
from medbench.core.classifier import Classifier
from medbench.core.errors import MedbenchError
from medbench.core.reducer import Reducer
from medbench.data import opening
from tests.frames import clinic, cohort, entry
from tests.verdicts import cohort_verdict

TRAINING, LATER = clinic(300), clinic(400, seed=1, shift=-1)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "m.model"
    medbench.fit({"dataset": entry(TRAINING), "model": "logistic"}, path)
    return path


@pytest.fixture
def validate(tmp_path):
    folders = (tmp_path / f"v{number or ''}" for number in range(100))
    return lambda *given, **keys: medbench.validate(*given, next(folders), report=False, **keys)


def visits(frame):
    """Three rows a patient, in no order."""
    rng = np.random.default_rng(len(frame))
    rows = frame.assign(who=[f"p{len(frame)}-{x}" for x in frame.index]).loc[frame.index.repeat(3)]
    rows["glucose"] += rng.normal(0, 0.5, len(rows)).round(2)
    return rows.sample(frac=1, random_state=0).reset_index(drop=True)


@pytest.mark.parametrize(
    ("method", "keys"),
    [
        ("logistic", {"subgroups": ["ward", {"age": [60]}]}),
        (
            {"name": "elm", "hidden": 10, "calibrate": True, "threshold": "youden"},
            {"positive": "no"},
        ),
        ("logistic", {"group": "who", "aggregate": "max"}),
        ("naive_bayes", {"group": "who", "aggregate": "vote"}),
    ],
)
def test_it_gives_the_figures_of_a_run_with_a_test_file(tmp_path, validate, method, keys):
    training, later = TRAINING, LATER.assign(crp=LATER.crp.mask(LATER.index % 9 == 0))
    if "group" in keys:
        training, later = visits(training[:100]), visits(later[:90])
    spec = {"dataset": entry(training, **keys), "model": method, "cv": {"scheme": "fixed"}}
    medbench.fit(spec, tmp_path / "m")
    found = validate(tmp_path / "m", later)
    spec["dataset"]["test"] = {"path": later}
    expected = medbench.run(spec, tmp_path / "run", jobs=1, report=False)
    for name in {*dir(expected)} - {"folder", "analysis", "features", "comparisons", "importance"}:
        a, b = (x[name].filter(regex="^(?!dataset$)(?!.*seconds)") for x in (found, expected))
        a, b = (x.drop(columns=["train_accuracy"], errors="ignore") for x in (a, b))
        pd.testing.assert_frame_equal(a, b, obj=name)
    if "group" in keys:
        each = medbench.predict(tmp_path / "m", later)
        assert each.id.tolist() == later.who.unique().tolist() and set(each.n_rows) == {3}
        ill = each.id.map(later.groupby("who").label.first()) == "yes"
        assert roc_auc_score(ill, each.score_yes) == pytest.approx(found.summary.auc[0])
        assert np.mean((each.predicted == "yes") == ill) == pytest.approx(found.summary.accuracy[0])


def test_nothing_is_fitted_and_the_report_says_so(model, tmp_path, monkeypatch):
    for method in (Classifier, Reducer):
        monkeypatch.setattr(method, "fit_samples", None)
    folder = medbench.validate(model, LATER.assign(age=LATER.age + 8), tmp_path / "v").folder
    text = (folder / "summary.md").read_text("utf-8")
    for words in (
        "validated a frozen model",
        "cannot be checked",
        "too high",
        "differ on age",
    ):
        assert words in text
    (folder / "summary.md").unlink()
    medbench.rebuild(folder)
    assert (folder / "summary.md").read_text("utf-8") == text


def test_the_training_rows_are_refused_however_they_are_saved(model, validate, tmp_path):
    shuffled = TRAINING.sample(frac=1, random_state=0).iloc[:, ::-1].assign(note="x")
    shuffled.to_csv(tmp_path / "again.csv", index=False, sep=";", decimal=",")
    for data in (
        TRAINING,
        tmp_path / "again.csv",
        TRAINING.assign(label=TRAINING.label[::-1].values),
    ):
        with pytest.raises(MedbenchError, match="trained on the rows"):
            validate(model, data)
    with pytest.raises(MedbenchError, match="trained on the rows"):
        validate(model, TRAINING, force=True)
    assert not (tmp_path / "v").exists()


@pytest.mark.parametrize("keys", [{"exclude": {"part": ["test"]}}, {"split": "part"}])
def test_a_file_that_was_partly_trained_on_needs_that_part_left_out(validate, tmp_path, keys):
    both = pd.concat([TRAINING.assign(part="train"), LATER.assign(part="test")])
    dataset = entry(both, features=["age", "glucose"], **keys)
    medbench.fit({"dataset": dataset, "model": "logistic"}, tmp_path / "m")
    with pytest.raises(MedbenchError, match="trained on the rows"):
        validate(tmp_path / "m", both)
    assert len(validate(tmp_path / "m", both, exclude={"part": ["train"]}).predictions) == 400


@pytest.mark.parametrize(
    "keys", [{"split": "part", "subgroups": ["sex"]}, {"exclude": {"sex": [0]}}]
)
def test_a_long_training_file_is_read_once_and_known_whichever_columns_are_text(
    validate, tmp_path, monkeypatch, keys
):
    rng, path, n = np.random.default_rng(0), tmp_path / "long.csv", 20_000
    frame = pd.DataFrame(rng.normal(size=(n, 6))).add_prefix("v")
    frame["sex"] = rng.choice([0.0, 1.0, np.nan], n)
    frame["label"] = np.where(frame.v0 + rng.normal(size=n) > 0, "yes", "no")
    frame["part"] = rng.choice(["train", "test"], n)
    frame.to_csv(path, index=False, na_rep="NA")
    reads, read_table = [], opening.read_table
    monkeypatch.setattr(
        opening, "read_table", lambda *x, **y: reads.append(1) or read_table(*x, **y)
    )
    dataset = {"path": str(path), "label": "label", "features": ["v0", "v1"], **keys}
    medbench.fit({"dataset": dataset, "model": "logistic"}, tmp_path / "m")
    assert len(reads) == 1
    with pytest.raises(MedbenchError, match="trained on the rows"):
        validate(tmp_path / "m", path)


def test_a_partly_trained_on_file_is_known_when_its_labels_are_in_another(validate, tmp_path):
    both = pd.concat([TRAINING.assign(part="train"), LATER.assign(part="test")])
    both["mrn"] = [f"p{x}" for x in range(len(both))]
    rows, labels = both[["mrn", "age", "glucose"]], tmp_path / "labels.csv"
    both[["mrn", "label", "part"]].to_csv(labels, index=False)
    dataset = entry(rows, labels={"path": str(labels), "id": "mrn"}, exclude={"part": ["test"]})
    medbench.fit({"dataset": dataset, "model": "logistic"}, tmp_path / "m")
    with pytest.raises(MedbenchError, match="trained on the rows"):
        validate(tmp_path / "m", rows, labels=labels)
    later = validate(tmp_path / "m", rows, labels=labels, exclude={"part": ["train"]})
    assert len(later.predictions) == 400


def test_another_coding_stops_both_ways_of_testing(model, validate, tmp_path):
    later = LATER.assign(ward=LATER.index % 3)
    with pytest.raises(MedbenchError, match="'ward' seems to be coded otherwise"):
        validate(model, later)
    with pytest.raises(MedbenchError, match="'ward' seems to be coded otherwise"):
        medbench.run({"dataset": entry(TRAINING, test={"path": later}), "model": "elm"}, tmp_path)
    assert (
        "Forced: 'ward'" in (validate(model, later, force=True).folder / "summary.md").read_text()
    )


def test_recalibration_is_logistic_regression_on_the_log_odds(model, validate, tmp_path):
    before, copy = validate(model, LATER).summary, tmp_path / "copy.model"
    after = validate(model, LATER, recalibrate=copy).summary
    assert after.calibration_intercept[0] == before.calibration_intercept[0] < -0.5
    old, new = medbench.predict(model, LATER), medbench.predict(copy, LATER)
    odds, ill = np.log(old[["score_yes"]].values / old[["score_no"]].values), LATER.label == "yes"
    expected = LogisticRegression(C=1e9).fit(odds, ill).predict_proba(odds)[:, 1]
    # Platt's softened targets shrink the slope a little.
    np.testing.assert_allclose(new.score_yes, expected, atol=0.02)
    assert ((new.predicted == "yes") == (new.score_yes >= ill.mean())).all()
    for data, how in ((LATER[::-1], "recalibrated"), (TRAINING, "trained")):
        with pytest.raises(MedbenchError, match=f"{how} on the rows"):
            validate(copy, data)
    third = validate(copy, clinic(2000, seed=2, shift=-1))
    assert abs(third.summary.oe_ratio[0] - 1) < 0.15
    assert "recalibrated on cohort (400 rows)" in (third.folder / "summary.md").read_text()


def test_recalibration_keeps_a_stated_cut_off_and_gives_scores_a_scale(validate, tmp_path):
    for method in ({"name": "logistic", "threshold": 0.2}, {"name": "elm", "hidden": 10}):
        medbench.fit({"dataset": entry(TRAINING, positive="no"), "model": method}, tmp_path / "m")
        validate(tmp_path / "m", LATER, recalibrate=(copy := tmp_path / method["name"]))
        new, share = medbench.predict(copy, LATER), np.mean(LATER.label == "no")
        assert new.score_no.mean() == pytest.approx(share, abs=0.01)
        assert ((new.predicted == "no") == (new.score_no >= method.get("threshold", share))).all()


def test_each_stop_names_the_option_that_answers_it(model, cli):
    later = LATER.assign(
        status=LATER.label.map({"yes": "ill", "no": "well"}),
        crp=LATER.crp.mask(LATER.index < 4, -999),
    )
    later.drop(columns="label").to_csv("later.csv", index=False)
    command = ["validate", model, "later.csv", "--out", "v", "--no-report"]
    for answer in (
        ["--label", "status"],
        ["--recode", "ill=yes", "--recode", "well=no"],
        ["--missing", "crp=-999"],
    ):
        status, printed = cli(*command)
        assert status == 2 and answer[0] in printed
        command += answer
    assert cli(*command)[0] == 0
    risks = medbench.predict(model, later, missing=[-999]).score_yes
    assert pd.read_csv("v/summary.csv").auc[0] == pytest.approx(
        roc_auc_score(LATER.label == "yes", risks)
    )


@pytest.mark.parametrize(
    ("rows", "keys", "message"),
    [
        (LATER.assign(label=""), {}, "has a label"),
        (LATER[:1], {}, "Only one row"),
        (LATER, {"labels": {"id": "who"}}, "is a path"),
        (LATER, {"label": "smoker"}, "one of the model's predictors"),
        (LATER[:20], {"recalibrate": "copy"}, "at least 10 patients"),
    ],
)
def test_a_cohort_that_cannot_serve_is_refused(model, validate, rows, keys, message):
    with pytest.raises(MedbenchError, match=message):
        validate(model, rows, **keys)


def test_rows_that_share_an_id_count_as_one_patient(model, validate):
    rows = visits(LATER[:100])
    by_id, by_group, apart = (
        validate(model, rows, id="who", group=x).summary.auc_lo[0] for x in (None, "who", "none")
    )
    assert by_id == pytest.approx(by_group) and by_id < apart


def test_a_gene_matrix_is_labelled_as_in_training(validate, tmp_path):
    for seed in (0, 1):
        table = cohort(30, 8, seed=seed)
        ids = [f"{label}{x}" for x, label in enumerate(table.pop("label"))]
        table.set_axis(ids).T.to_csv(tmp_path / f"{seed}.csv", index_label="gene")
    dataset = {"path": tmp_path / "0.csv", "transpose": True, "label": "sample prefix"}
    medbench.fit({"dataset": dataset, "model": "logistic"}, tmp_path / "m")
    assert validate(tmp_path / "m", tmp_path / "1.csv").summary.auc[0] > 0.8


def test_a_site_that_names_patients_is_refused_without_naming_them(model, validate):
    later = LATER[:40].assign(mrn=[f"SECRET{x}" for x in range(40)])
    with pytest.raises(MedbenchError, match=r"identify patients.*--force") as error:
        validate(model, later, site="mrn")
    assert "SECRET" not in str(error.value)
    assert validate(model, later, site="mrn", force=True).per_site.site.item() == "(rarer levels)"


def test_odd_cohorts_still_get_a_report(model, validate):
    assert validate(model, LATER[LATER.label == "yes"]).summary.auc.isna().all()
    partly = LATER.assign(label=LATER.label.mask(LATER.index < 100), centre=LATER.index % 2)
    results = validate(model, partly, site="centre")
    assert len(results.predictions) == 300 and results.per_site.n.sum() == 300


@pytest.mark.parametrize(
    ("stretch", "shift", "words"),
    [(0.3, 0, "too extreme"), (3, 0, "too moderate"), (1, -1.5, "too high"), (1, 1.5, "too low")],
)
def test_the_verdict_says_which_way_the_risks_are_off(model, validate, stretch, shift, words):
    rows = clinic(1500, seed=5)
    risk = medbench.predict(model, rows).score_yes
    log_odds = stretch * np.log(risk / (1 - risk)) + shift
    rows["label"] = np.where(np.random.default_rng(1).logistic(size=1500) < log_odds, "yes", "no")
    assert f"The risks are {words}" in cohort_verdict(validate(model, rows).analysis.cohorts[0])
