"""What a saved model keeps of its spec, and uses again on new patients."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from sklearn.metrics import roc_curve

import medbench
from medbench.core.errors import MedbenchError
from medbench.core.findings import Finding
from medbench.storage.saved_model import save_model
from medbench.workflow.predicting import apply_model
from tests.frames import clinic, cohort, entry
from tests.verdicts import cohort_verdict

TRAINING, LATER = clinic(120), clinic(90, seed=1)


@pytest.fixture
def fit(tmp_path):
    def fit_model(table=TRAINING, spec=None, **keys):
        medbench.fit({"dataset": entry(table, **keys), "model": "logistic"} | (spec or {}), path)
        return path

    path = tmp_path / "m.model"
    return fit_model


@pytest.fixture
def validate(tmp_path):
    return lambda *given, **keys: medbench.validate(*given, tmp_path / "v", report=False, **keys)


def n_patients(results):
    return results.analysis.cohorts[0].design.n_patients


def paired(table, name="who"):
    """Patients of two rows that share a class."""
    table = table.sort_values("label", kind="stable")
    place = table.groupby("label").cumcount()
    ids = [f"{label[0]}{len(table)}-{x // 2}" for label, x in zip(table.label, place, strict=True)]
    return table.assign(**{name: ids}).sort_index()


def test_fit_saves_the_entry_that_is_named(tmp_path):
    spec = {
        "dataset": [entry(TRAINING, **{"as": "a"}), entry(LATER, **{"as": "b"})],
        "reducer": ["none", "pca"],
        "model": ["knn", "logistic"],
    }
    about = medbench.fit(
        spec, tmp_path / "m", dataset="b", reducer="pca", model="logistic"
    ).provenance
    assert (about.n_rows, about.reducer.label, about.model.label) == (90, "pca", "logistic")
    with pytest.raises(MedbenchError, match="no model 'svm'"):
        medbench.fit(spec, tmp_path / "m", dataset="b", reducer="pca", model="svm")


def test_a_model_knows_nothing_of_its_specs_test_file(fit, validate):
    older = LATER.assign(age=LATER.age + 15)
    model = fit(test={"path": older})
    with pytest.raises(MedbenchError, match="other units"):
        medbench.predict(model, older.assign(age=older.age + 36))
    ages = validate(model, older).cohort.query("variable == 'age' and `class` == 'all'")
    assert ages["mean"].tolist() == pytest.approx([TRAINING.age.mean(), older.age.mean()])
    saved = medbench.fit({"dataset": entry(TRAINING, test={"path": older}), "model": "knn"}, model)
    assert (
        saved.training.class_counts.tolist() == TRAINING.label.value_counts().sort_index().tolist()
    )
    assert saved.provenance.n_rows == len(TRAINING)


def test_the_metric_the_sites_and_the_majority_carry_over(fit, validate):
    training = clinic(120, shift=2).assign(centre=np.arange(120) % 2)
    later = clinic(90, seed=1, shift=-2).assign(centre=np.arange(90) % 3)
    results = validate(fit(training, {"metric": "f1"}, site="centre"), later)
    assert results.per_site.n.tolist() == [30] * 3 and results.analysis.cohorts[0].metric == "f1"
    assert results.summary.baseline_accuracy[0] == pytest.approx(np.mean(later.label == "yes"))
    assert results.folds.n_train[0] == 120


def test_merged_classes_carry_over_unless_the_user_recodes_a_label(fit, validate):
    def graded(table):
        return table.assign(label=table.label.mask(table.index % 5 == 0, "mild"))

    model, later = fit(graded(TRAINING), classes={"yes": ["yes", "mild"]}), graded(LATER)
    for keys, mild in (({}, "yes"), ({"classes": {"no": ["Mild"]}}, "no")):
        truth = validate(model, later, **keys).predictions.truth
        assert truth.tolist() == later.label.replace("mild", mild).tolist()


def test_another_positive_class_swaps_sensitivity_and_specificity(fit, validate):
    model = fit()
    usual, other = (validate(model, LATER, positive=x).summary for x in (None, "no"))
    assert other.sensitivity[0] == usual.specificity[0] != usual.sensitivity[0]


def test_fit_reports_its_audit_and_a_models_own_caveat_reaches_the_verdict(validate, tmp_path):
    table = TRAINING.assign(glucose=TRAINING.glucose.mask(TRAINING.index % 8 == 0, 0))
    saved = medbench.fit({"dataset": entry(table), "model": "logistic"}, tmp_path / "m")
    assert "zero_pile" in [x.code for x in saved.provenance.findings]
    save_model(replace(saved, caveats=(Finding("old", "Refit it.", "caveat"),)), tmp_path / "m")
    assert "Refit it." in cohort_verdict(validate(tmp_path / "m", LATER).analysis.cohorts[0])


def test_a_forced_column_is_a_caveat_in_the_verdict(fit, validate):
    results = validate(fit(), LATER.assign(glucose=LATER.glucose * 18), force=True)
    assert "Forced: 'glucose'" in cohort_verdict(results.analysis.cohorts[0])


def test_risks_that_are_off_only_by_chance_get_no_sentence(fit, validate):
    model = fit()
    risk = medbench.predict(model, LATER).score_yes
    ill = np.random.default_rng(0).logistic(size=90) < logit(risk)
    results = validate(model, LATER.assign(label=np.where(ill, "yes", "no")))
    assert "The risks are too" not in cohort_verdict(results.analysis.cohorts[0])


def test_each_labelled_row_gets_its_own_prediction_and_its_place_in_the_file(fit, validate):
    later = LATER.assign(label=LATER.label.mask(LATER.index % 4 == 0), part=LATER.index % 3)
    model, kept = fit(), later.query("part != 0").dropna().index
    rows = validate(model, later, exclude={"part": [0]}).predictions
    assert rows.row.tolist() == kept.tolist() and rows.truth.tolist() == later.label[kept].tolist()
    np.testing.assert_allclose(rows.score_yes, medbench.predict(model, LATER).score_yes[kept])


def test_a_folder_that_held_an_earlier_validation_shows_the_new_one(fit, validate):
    validate(fit(), LATER)
    model = fit(spec={"model": {"name": "logistic", "C": 0.01}})
    for rows in (LATER, LATER.assign(age=LATER.age + 1)):
        expected = medbench.predict(model, rows).score_yes
        np.testing.assert_allclose(validate(model, rows).predictions.score_yes, expected)


def test_patients_are_told_apart_as_in_training(fit, validate):
    later = paired(LATER)
    model, count = fit(paired(TRAINING), group="who"), later.who.nunique()
    assert n_patients(validate(model, later)) == count
    assert n_patients(validate(model, later, group="none")) == 90
    with pytest.raises(MedbenchError, match="no column 'who'"):
        validate(model, LATER)
    assert n_patients(validate(fit(group="none"), later, id="who")) == 90


def test_a_groups_pattern_applies_to_its_own_column_alone(fit, validate):
    def slices(table):
        table = paired(table)
        return table.assign(file=table.who + "_" + table.index.astype(str)).drop(columns="who")

    model = fit(slices(TRAINING), group={"column": "file", "pattern": "^(.*)_"})
    assert n_patients(validate(model, slices(LATER))) == paired(LATER).who.nunique()
    other = LATER.assign(mrn=[f"ward_{x // 3}" for x in range(90)])
    assert n_patients(validate(model, other, group="mrn")) == 30


def test_copies_are_one_patient_and_rows_without_an_id_are_not(fit, validate):
    model = fit()
    assert n_patients(validate(model, pd.concat([LATER, LATER[:40]]))) == 90
    ids = ["twice"] * 2 + [""] * 8 + [f"p{x}" for x in range(80)]
    assert n_patients(validate(model, LATER.assign(mrn=ids), id="mrn")) == 89


@pytest.mark.parametrize(("threshold", "rule"), [(0.7, "mean"), ("auto", "max")])
def test_a_patient_gets_one_line_with_the_merged_risk_and_all_warnings(
    fit, validate, threshold, rule
):
    training, later = paired(clinic(120, shift=-1)), paired(LATER)
    later.loc[0, "age"] = 450
    keys = {"spec": {"threshold": threshold}, "group": "who", "positive": "no"}
    rows = later.assign(
        risk=medbench.predict(fit(training, **keys), later, force=True).score_no, row=later.index
    )
    expected = rows.groupby("who", sort=False).agg({"risk": rule, "row": "first"})
    found = medbench.predict(model := fit(training, aggregate=rule, **keys), later, force=True)
    assert np.flatnonzero(medbench.predict(model, later).predicted.isna()).tolist() == [0]
    assert found.row.tolist() == expected.row.tolist() and "age" in found.warning[0]
    # The merged risks are calibrated afresh, which is linear in their log-odds.
    assert np.corrcoef(logit(found.score_no), logit(expected.risk))[0, 1] == pytest.approx(1)
    cut = (
        np.mean(training.groupby("who").label.first() == "no") if threshold == "auto" else threshold
    )
    assert ((found.predicted == "no") == (found.score_no >= cut)).all()
    with pytest.raises(MedbenchError, match="needs their `--group`"):
        validate(model, later, group="none")


@pytest.mark.parametrize(
    ("model", "said"),
    [("logistic", False), ("svm", True), ({"name": "svm", "calibrate": True}, False)],
)
def test_predict_says_when_scores_are_no_probabilities(fit, model, said):
    findings = apply_model(fit(spec={"model": model}), LATER).findings
    assert any(x.code == "not_probabilities" for x in findings) == said


def test_a_lasso_after_a_step_that_mixes_columns_needs_them_all(fit):
    table = cohort(80, 6, signal=2)
    spec = {"reducer": "rank", "model": {"name": "lasso", "max_features": 2}}
    with pytest.raises(MedbenchError, match="lacks columns"):
        medbench.predict(fit(table, spec), table.drop(columns="f5"))


def test_recalibration_needs_ten_patients_of_each_class_and_not_ten_rows(fit, validate, tmp_path):
    model, copy = fit(), tmp_path / "copy"
    later = paired(LATER.groupby("label").head(18))
    with pytest.raises(MedbenchError, match="has 9 of"):
        validate(model, later, group="who", recalibrate=copy)
    assert not copy.exists()
    results = validate(model, LATER.groupby("label").head(10), recalibrate=copy)
    assert copy.exists() and "from before that" in cohort_verdict(results.analysis.cohorts[0])


def test_explain_reads_and_checks_new_rows_as_predict_does(fit, tmp_path):
    model, rows = fit(), LATER[:12]
    coded, gaps = (rows.assign(age=rows.age.mask(rows.index == 0, x)) for x in (55.5, np.nan))
    found = medbench.explain(model, coded, tmp_path / "e", missing=[55.5]).contributions
    pd.testing.assert_frame_equal(
        found, medbench.explain(model, gaps, tmp_path / "e").contributions
    )
    wild = rows.assign(age=rows.age.mask(rows.index == 0, 450))
    explained = medbench.explain(model, wild, tmp_path / "e")
    assert "withheld" in [x.code for x in explained.findings]
    assert explained.contributions.score.isna().tolist() == [True] + [False] * 11
    with pytest.raises(MedbenchError, match="other units"):
        medbench.explain(model, rows.assign(glucose=rows.glucose * 18), tmp_path / "e")


def test_the_users_label_site_and_id_overrule_trainings(fit, validate):
    model = fit(paired(TRAINING).assign(centre=np.arange(120) % 2), site="centre", group="who")
    flipped = LATER.label.map({"yes": "no", "no": "yes"})
    later = paired(LATER).assign(status=flipped, centre=0, unit=np.arange(90) % 3)
    later["mrn"] = [f"n{x}" for x in range(90)]
    results = validate(model, later, label="status", site="unit", id="mrn", exclude={"unit": [2]})
    kept = later.query("unit < 2")
    assert results.predictions.truth.tolist() == kept.status.tolist()
    assert results.predictions.id.tolist() == kept.mrn.tolist() and len(results.per_site) == 2
    assert re.search(
        r"30\D{0,12}excluded|excluded\D{0,12}30",
        (results.folder / "summary.md").read_text("utf-8"),
        re.I,
    )
    with pytest.raises(MedbenchError, match="no column 'unitt'"):
        validate(model, later, exclude={"unitt": [2]})


def test_a_share_of_votes_is_no_probability(fit):
    model = fit(paired(TRAINING), group="who", aggregate="vote")
    assert "not_probabilities" in [x.code for x in apply_model(model, paired(LATER)).findings]


@pytest.mark.parametrize("spec", [{"threshold": "youden"}, {"metric": "accuracy"}])
def test_recalibration_applies_the_specs_rule_afresh(fit, validate, tmp_path, spec):
    later = clinic(200, seed=1, shift=-1.5)
    validate(fit(spec=spec), later, recalibrate=tmp_path / "copy")
    rows = medbench.predict(tmp_path / "copy", later)
    false, true, cuts = roc_curve(later.label == "yes", rows.score_yes)
    cut = cuts[(true - false).argmax()] if "threshold" in spec else 0.5
    assert ((rows.predicted == "yes") == (rows.score_yes >= cut)).all()


def test_a_miscalibration_is_given_with_its_interval(fit, validate):
    results = validate(fit(), clinic(200, seed=1, shift=-2))
    value, _, low, high = results.analysis.cohorts[0].cells[0].estimate("oe_ratio")
    sentence = f"too high by a factor of {1 / value:.1f} (O:E {value:.2f}, {low:.2f} to {high:.2f})"
    assert sentence in cohort_verdict(results.analysis.cohorts[0])


def test_a_patient_gets_the_warning_of_any_of_their_rows(fit):
    model = fit(paired(TRAINING), group="who", aggregate="mean")
    rows = LATER[:2].assign(who="p", ward=["east", "annexe"])
    assert medbench.predict(model, rows).warning.item() == "not seen in training: ward"
