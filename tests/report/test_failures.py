"""The verdict says when a model fails, and small folds bias no figure."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

from medbench.core.splines import harrell_knots
from tests.frames import clinic, cohort, entry
from tests.verdicts import cohort_verdict


def verdict(results):
    return cohort_verdict(results.analysis.cohorts[-1])


def test_a_marker_that_runs_the_other_way_is_named_with_its_remedy(run):
    frame, score = (
        clinic().assign(egfr=lambda x: 100 - x.glucose),
        {"name": "score", "column": "egfr"},
    )
    right = run(dataset=entry(frame), model=score | {"lower": True})
    expected = f"its AUC is {100 * right.summary.auc[0]:.1f}%. Add `lower: true`."
    assert expected in verdict(run(dataset=entry(frame), model=score))
    assert "other way" not in verdict(right)


def test_a_model_that_calls_everyone_one_class(run):
    models = ["logistic", {"name": "logistic", "threshold": 0.999, "as": "strict"}]
    assert "strict calls every patient 'label: no'" in verdict(
        run(dataset=entry(clinic()), model=models)
    )


@pytest.mark.parametrize(("shift", "said"), [(-2, True), (0, False)])
def test_risks_that_are_off_in_a_test_file(run, shift, said):
    dataset = entry(clinic(2000), test={"path": clinic(seed=1, shift=shift)})
    results = run(dataset=dataset, model="logistic", cv={"folds": 2})
    assert ("The risks are too high" in verdict(results)) == said
    assert "no evidence of calibration" in (results.folder / "summary.md").read_text("utf-8")


def test_risks_of_exactly_0_or_1_are_left_out_of_the_slope(run):
    frame = clinic().assign(risk=lambda x: ((x.glucose - 4.5) / 3).clip(0, 1).round(1))
    found = run(dataset=entry(frame), model={"name": "score", "column": "risk"}).summary
    rest = frame[frame.risk.between(0, 1, "neither")]
    peer = LogisticRegression(C=1e9, tol=1e-10).fit(logit(rest[["risk"]]), rest.label)
    assert found.calibration_slope[0] == pytest.approx(peer.coef_[0, 0], abs=1e-4)
    assert f"{1 - len(rest) / 300:.1%} of the risks are exactly 0 or 1" in found.notes[0]


def test_average_precision_and_a_subgroups_auc_pool_the_folds(run):
    frame = clinic(400, shift=-1).assign(rare=lambda x: x.index < 90)
    results = run(dataset=entry(frame, subgroups=["rare"]), model="logistic")
    rows = results.predictions.assign(ill=lambda x: x.truth == "yes")
    expected = metrics.average_precision_score(rows.ill, rows.score_yes)
    assert results.summary.average_precision[0] == pytest.approx(expected)
    few = rows[rows.row < 90]
    assert results.subgroups.auc[1] == pytest.approx(metrics.roc_auc_score(few.ill, few.score_yes))


def test_a_yes_no_variables_smd_has_its_sign(run):
    frame = cohort(200).assign(low=lambda x: (x.f0 < 0.5) * 1, high=lambda x: (x.f0 > 0.5) * 1)
    smd = run(dataset=entry(frame), model="knn").cohort.groupby("variable").smd_classes.first()
    assert smd["low"] == pytest.approx(-smd["high"]) and smd["high"] > 0


@pytest.mark.parametrize(
    ("spec", "n_terms"),
    [
        ({"model": "logistic"}, 6),
        ({"model": {"name": "logistic", "splines": ["age", "crp"], "knots": 5}}, 12),
        ({"model": "logistic", "reducer": {"name": "columns", "use": ["age", "ward"]}}, 3),
        ({"model": "logistic", "reducer": {"name": "anova", "k": 2}}, 6),
    ],
)
def test_the_sample_size_counts_the_terms_that_are_fitted(run, spec, n_terms):
    folder = run(dataset=entry(clinic()), cv={"folds": 2}, **spec).folder
    assert f"with {n_terms} parameters" in (folder / "summary.md").read_text("utf-8")


def test_knots_step_aside_from_a_pile_and_in_from_a_small_samples_ends():
    smokers = np.arange(1.0, 121)
    expected = [1, *pd.Series(smokers[1:]).quantile([0.05, 0.5, 0.95])]
    assert harrell_knots(np.r_[np.zeros(280), smokers], 4) == pytest.approx(expected)
    assert harrell_knots(smokers[:60], 3).tolist() == [5, 30.5, 56]
    assert harrell_knots(np.arange(5.0).repeat(30), 4).tolist() == [1, 2, 3]
