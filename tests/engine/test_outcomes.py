"""Another kind of outcome goes through a whole run, with no edit to the package."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import medbench
from medbench.core.arrays import Floats
from medbench.core.outcome import Outcome
from medbench.engine import scores
from tests.frames import cohort, entry


@dataclass(frozen=True, eq=False, kw_only=True)
class Surveyed(Outcome, tag="surveyed"):
    """Each patient stands for this many people."""

    stands_for: Floats

    def weights(self):
        return self.stands_for


@pytest.fixture
def survey(run, monkeypatch):
    def run_survey(table, weights, **spec):
        def load(*given, **keys):
            dataset = real(*given, **keys)
            plain = {x: getattr(dataset.outcome, x) for x in ("classes", "positive", "y")}
            return replace(dataset, outcome=Surveyed(**plain, stands_for=np.asarray(weights)))

        with monkeypatch.context() as patch:
            patch.setattr(scores, "build_dataset", load)
            return run(dataset=entry(table), **{"cv": {"scheme": "holdout"}} | spec)

    real = scores.build_dataset
    return run_survey


def test_fits_and_figures_are_weighted_and_can_be_rebuilt(survey):
    table = cohort(200, signal=0.7)
    weights = np.where(table.label == "no", 4, 1) * np.random.default_rng(0).integers(3, size=200)
    keys = {"report": True, "importance": True, "permutations": 2, "prepare": "plain"}
    results = survey(table, weights * 1.0, model=["logistic", "knn"], **keys)
    rows, summary = results.predictions.query("model == 'logistic'"), results.summary.iloc[0]
    X, y, train = table.drop(columns="label"), table.label == "yes", weights > 0
    train[rows.row] = False
    peer = make_pipeline(StandardScaler(), LogisticRegression(tol=1e-10))
    peer.fit(X[train], y[train], logisticregression__sample_weight=weights[train])
    np.testing.assert_allclose(rows.score_yes, peer.predict_proba(X.loc[rows.row])[:, 1], atol=1e-5)
    prevalence = np.average(y[train], weights=weights[train])
    assert ((rows.predicted == "yes") == (rows.score_yes >= prevalence)).all()
    truth, by = y[rows.row], {"sample_weight": weights[rows.row]}
    assert summary.auc == pytest.approx(metrics.roc_auc_score(truth, rows.score_yes, **by))
    assert summary.brier == pytest.approx(metrics.brier_score_loss(truth, rows.score_yes, **by))
    assert summary.ppv == pytest.approx(
        metrics.precision_score(truth, rows.predicted == "yes", **by)
    )
    assert summary.baseline_accuracy == pytest.approx(
        1 - np.average(truth, weights=weights[rows.row])
    )
    assert summary.p_chance == pytest.approx(1 / 3)
    pd.testing.assert_frame_equal(medbench.rebuild(results.folder).summary, results.summary)


def test_tuning_and_cut_offs_follow_the_weights(survey):
    """`a` is the better marker in most rows, and `b` in the rest."""
    rng = np.random.default_rng(0)
    y, few = np.arange(1200) % 2, np.arange(1200) % 6 < 2
    a, b = rng.normal(size=(2, 1200)) + 2.5 * y * np.array([~few, few])
    table = pd.DataFrame({"a": a, "b": b, "label": y})
    reducer = {"name": "columns", "tune": {"use": [["a"], ["b"]]}}
    model = {"name": "naive_bayes", "threshold": {"sensitivity": 0.9}}
    for heavy, marker in ((~few, "a"), (few, "b")):
        results = survey(table, np.where(heavy, 100.0, 1), reducer=reducer, model=model)
        assert f"use={marker}," in results.folds.params[0]
        # A cut-off for nine in ten of all the rows would find nearly all of the heavy ones.
        assert 0.8 < results.summary.sensitivity[0] < 0.97 and results.summary.specificity[0] > 0.75


def test_other_weights_never_serve_a_stored_fit(survey, tmp_path):
    table, spec = cohort(), {"model": "logistic", "out": tmp_path / "same"}
    first = survey(table, np.ones(60), **spec).predictions
    second = survey(table, np.linspace(1, 9, 60), **spec).predictions
    assert not np.allclose(first.score_yes, second.score_yes)


def test_models_with_the_same_predictions_have_the_same_intervals(run):
    twin = {"name": "sklearn.linear_model.LogisticRegression", "tol": 1e-10}
    summary = run(dataset=entry(cohort(200)), model=["logistic", twin], prepare="plain").summary
    limits = summary.filter(regex="(?<!corrected)_(lo|hi)$")
    np.testing.assert_allclose(limits.iloc[0], limits.iloc[1], rtol=1e-3)
