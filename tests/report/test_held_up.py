"""Whether a model held up, its risks can be trusted, and it works in each subgroup."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

import medbench
from medbench.report.sections.verdict import verdict_lines
from medbench.report.verdict.held_up import difference
from medbench.spec.experiment import CV
from medbench.stats.evaluation import Estimate
from medbench.storage.saved_model import load_model
from tests.frames import clinic, entry
from tests.report.fixed import analysis_of, cell, margins


def said(cohort, label):
    return " ".join(x.text for x in verdict_lines(cohort) if x.label == label)


@given(st.integers(0, 90), st.integers(0, 40))
def test_the_change_in_a_proportion_has_newcombes_interval(a, b):
    def wilson(count, n):
        low, high = proportion_confint(count, n, method="wilson")
        return Estimate(count / n, lo=low, hi=high)

    expected = confint_proportions_2indep(b, 40, a, 90, method="newcomb")
    assert difference(wilson(a, 90), wilson(b, 40))[2:] == pytest.approx(expected)


def held_up(inside, outside):
    here, there = (
        [cell(f"m{x}", margins(n, x)) for x, n in enumerate(y)] for y in (inside, outside)
    )
    later = {"cells": there, "cv": CV(scheme="fixed"), "dataset": "clinic"}
    return said(analysis_of({"cells": here}, later).cohorts[1], "Held up")


@pytest.mark.parametrize(
    ("before", "after", "answer"),
    [
        (10, 4, "Yes."),
        (10, 10, "Probably."),
        (10, 14, "Unclear."),
        (10, 16, "In doubt. It fell by 6.0 points, which could still be chance."),
        (10, 30, "No. The model does clearly worse here."),
        (10, 46, "No. The model fails to transfer"),
        (48, 90, "There was little to hold"),
    ],
)
def test_the_answer_follows_the_size_and_the_certainty_of_the_fall(before, after, answer):
    text = held_up([before], [after])
    assert text.startswith(answer)
    assert f"had accuracy {100 - before}.0%" in text and f"has {100 - after}.0%" in text


def test_it_is_asked_of_the_model_that_led_in_development():
    text = held_up([20, 10], [10, 30])
    assert text.startswith("No.") and "m1, which led in development, had accuracy 90.0%" in text


SPEC = {"dataset": entry(clinic(600)), "model": ["logistic", "naive_bayes"], "cv": {"folds": 3}}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    return medbench.run(SPEC, folder, jobs=1, report=False, importance=False)


def validated(tmp_path, rows):
    return medbench.validate(tmp_path / "m", rows, tmp_path / "v", report=False)


@pytest.mark.parametrize("model", SPEC["model"])
def test_fit_keeps_its_own_cross_validated_figures(results, tmp_path, model):
    medbench.fit(SPEC, tmp_path / "m", model=model, results=results.folder)
    row = results.summary.set_index("model").loc[model]
    kept = load_model(tmp_path / "m").development.performance
    assert kept.estimates["auc"] == (row.auc, row.auc_lo, row.auc_hi) and kept.n_patients == 600
    later = validated(tmp_path, clinic(400, seed=1))
    text, auc = said(later.analysis.cohorts[0], "Held up"), later.summary.auc[0]
    assert f"had AUC {row.auc:.1%}" in text and f"has {auc:.1%}" in text
    assert f"AUC, % | {100 * row.auc:.1f} (" in (later.folder / "summary.md").read_text("utf-8")


@pytest.mark.parametrize(
    "change",
    [
        {"dataset": entry(clinic(600).assign(age=lambda x: x.age.mask(x.index == 0, 50)))},
        {"model": {"name": "logistic", "C": 0.1}},
        {"cv": {"folds": 4}},
        {"seed": 5},
    ],
)
def test_figures_of_anything_else_are_not_kept(results, tmp_path, change):
    saved = medbench.fit(SPEC | change, tmp_path / "m", model="logistic", results=results.folder)
    assert saved.development.performance is None
    assert "Run the spec first" in saved.provenance.findings[-1].message
    later = validated(tmp_path, clinic(100, seed=1)).analysis.cohorts[0]
    assert said(later, "Held up").startswith("Not known")


def test_nested_intervals_are_kept_as_the_run_gave_them(run, tmp_path):
    spec = {"dataset": entry(clinic(100)), "model": "naive_bayes", "intervals": "nested"}
    results = run(**spec)
    kept = medbench.fit(spec, tmp_path / "m", results=results.folder).development.performance
    assert kept.estimates["auc"][1] == results.summary.auc_lo[0]


def test_a_cohort_of_one_class_answers_nothing(results, tmp_path):
    medbench.fit(SPEC, tmp_path / "m", model="logistic", results=results.folder)
    (later,) = validated(tmp_path, clinic(seed=1).query("label == 'no'")).analysis.cohorts
    assert said(later, "Held up").startswith("Not known")


def test_a_recalibrated_model_keeps_only_the_auc(results, tmp_path):
    medbench.fit(SPEC, tmp_path / "first", model="logistic", results=results.folder)
    keys = {"recalibrate": tmp_path / "m", "report": False}
    medbench.validate(tmp_path / "first", clinic(seed=1), tmp_path / "r", **keys)
    frozen = validated(tmp_path, clinic(seed=2)).analysis.cohorts[0].record.frozen
    assert set(frozen.development.estimates) == {"auc"}


def test_wrong_risks_keep_a_good_ranking_from_holding_up(results, tmp_path):
    medbench.fit(SPEC, tmp_path / "m", model="logistic", results=results.folder)
    (later,) = validated(tmp_path, clinic(1500, seed=1, shift=-1.5)).analysis.cohorts
    assert said(later, "Held up").startswith("Partly.") and "too high" in said(later, "Held up")


def scored(run, n, *, shift=0.0, useless_in_men=False):
    """A true risk as an existing score, which may be wrong in men."""
    rng = np.random.default_rng(0)
    frame = clinic(n).assign(sex=rng.choice(["men", "women"], n), risk=rng.uniform(0.02, 0.9, n))
    odds, men = np.log(frame.risk / (1 - frame.risk)), frame.sex == "men"
    truth = expit(np.where(men, shift + odds * (not useless_in_men), odds))
    frame["label"] = np.where(rng.random(n) < truth, "yes", "no")
    model = {"name": "score", "column": "risk"}
    return run(dataset=entry(frame, subgroups=["sex"]), model=model).analysis.cohorts[0]


def test_risks_are_about_right_only_where_enough_patients_show_it(run):
    assert said(scored(run, 2000), "Calibration").startswith("The risks are about right in level")
    few = said(scored(run, 40), "Calibration")
    assert "nclear whether" in few and "slope" in few.partition("nclear whether")[2]


def test_the_subgroup_in_which_it_fails_is_named(run):
    sound = said(scored(run, 2000), "Subgroups")
    assert "no clear difference" in sound and "chance" not in sound and "too" not in sound
    assert "does not clearly beat chance for men (" in said(
        scored(run, 2000, useless_in_men=True), "Subgroups"
    )
    shifted = said(scored(run, 2000, shift=-1.0), "Subgroups")
    assert "too high for men" in shifted and "too low for women" not in shifted
    assert "too few events or non-events to judge" in said(scored(run, 30), "Subgroups")
