"""What a run records of its splits and fits, and how it plans the refits for importance."""

import warnings

import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from scipy.special import expit
from sklearn import metrics
from threadpoolctl import threadpool_info, threadpool_limits

import medbench
from medbench.core.errors import DataError
from medbench.engine.task import one_thread
from tests.engine import spies
from tests.engine.spies import MODEL
from tests.frames import cohort, entry


@pytest.fixture
def calls():
    spies.CALLS.clear()
    return spies.CALLS


def before_each_fit(monkeypatch, action):
    fit = spies.Spy.fit

    def fit_after(self, X, y):
        action()
        return fit(self, X, y)

    monkeypatch.setattr(spies.Spy, "fit", fit_after)


def test_folds_count_from_0_and_count_only_labelled_training_rows(run):
    table = cohort(44)
    table.loc[:3, "label"] = None
    results = run(
        dataset=entry(table), reducer={"name": "pca", "k": 2}, model="knn", cv={"folds": 2}
    )
    assert results.folds[["fold", "n_train"]].values.tolist() == [[0, 20], [1, 20]]
    data = results.analysis.cohorts[0].data
    assert (data.n_unlabelled, data.missing, data.categories) == (4, False, False)
    assert "k=2" in results.summary.params[0]


def test_each_site_is_tested_on_its_own_rows_against_its_own_training_majority(run):
    table = cohort(60).sort_values("label", ignore_index=True)
    table["centre"] = np.repeat(list("ABAB"), [25, 5, 5, 25])
    table = table.sample(frac=1, random_state=0, ignore_index=True)
    table.loc[table.query("centre == 'A' and label == 'no'").index[0], "label"] = None
    spec = {"dataset": entry(table, site="centre"), "model": MODEL}
    results = run(**spec, cv={"scheme": "loo", "by": "site"})
    assert (table.centre[results.predictions.row] == np.repeat(list("AB"), [29, 30])).all()
    assert results.summary.baseline_accuracy[0] == pytest.approx(10 / 59)
    assert results.analysis.cohorts[0].design.scheme == "sites"
    right = ((table.f3 > 0) == (table.label == "yes"))[table.label.notna()]
    found = run(**spec, cv={"folds": 2}, metric="accuracy").per_site.accuracy
    assert found.tolist() == pytest.approx(right.groupby(table.centre).mean().tolist())


def test_a_failure_in_one_split_or_refit_leaves_no_figure_from_the_others(run, calls, monkeypatch):
    def fail_once():
        if len(calls) == 2 and not failed:
            failed.append(True)
            raise ValueError("No.")

    before_each_fit(monkeypatch, fail_once)
    failed, spec = [], {"dataset": entry(cohort(30)), "importance": True}
    results = run(**spec, model=[MODEL, "knn"], cv={"folds": 3})
    assert results.summary.status.tolist() == ["failed", "ok"] and not results.analysis.complete
    assert np.isnan(results.summary.auc[0])
    calls.clear()
    failed.clear()
    assert run(**spec, model=MODEL, cv={"folds": 2}).analysis.cohorts[0].importance is None


def test_blas_is_held_to_one_thread():
    with threadpool_limits(2), one_thread():
        assert {x["num_threads"] for x in threadpool_info() if x["user_api"] == "blas"} == {1}


def test_a_fits_warnings_become_notes(run, monkeypatch):
    before_each_fit(monkeypatch, lambda: warnings.warn("Slow going", stacklevel=1))
    notes = run(dataset=entry(cohort(30)), model=MODEL, cv={"folds": 2}).summary.notes[0]
    assert "Slow going (2 of 2 splits)" in notes


def test_a_class_of_two_rows_has_its_own_auc_and_a_note_on_the_splits_that_hold_it(run):
    table = cohort(40)
    table.loc[:1, "label"] = "rare"
    results = run(dataset=entry(table, positive="rare"), model="logistic", cv={"folds": 4})
    assert "auc is from 2 of 4 splits" in results.summary.notes[0]
    folds = [x for _, x in results.predictions.groupby("fold")]
    expected = np.mean([metrics.roc_auc_score(x.truth == "no", x.score_no) for x in folds])
    assert results.per_class.set_index("class").auc["no"] == pytest.approx(expected)


def test_a_models_own_selection_and_a_reducers_note_are_reported(run):
    spec = {"dataset": entry(cohort(60, 8, signal=2)), "cv": "holdout"}
    features = run(**spec, model={"name": "lasso", "max_features": 3}).features
    assert set(features.feature) == {"f0", "f1", "f2"}
    notes = run(**spec, model="knn", reducer={"name": "relieff", "rows": 10}).summary.notes[0]
    assert "ReliefF scored a sample" in notes


def test_the_seed_sets_the_permutations_and_a_reducers_random_start(run, calls):
    dataset = entry(cohort(20), test={"path": cohort(20, seed=1)})
    reducer = {"name": "sklearn.random_projection.GaussianRandomProjection", "n_components": 2}
    for seed in (0, 1):
        run(dataset=dataset, reducer=reducer, model=MODEL, cv="fixed", permutations=1, seed=seed)
    assert len({tuple(x.y) for x in calls}) == 3 and len({frozenset(x.rows) for x in calls}) == 2


def test_a_permutation_p_is_of_the_runs_metric(run):
    """The risks rank perfectly, but their cut-off calls everyone ill."""
    table = cohort(30).assign(f3=lambda x: x.f3 / 9 + (x.label == "yes") + x.f0 / 9)
    model = MODEL | {"shift": 9, "threshold": "none"}
    summary = run(dataset=entry(table), model=model, cv={"folds": 2}, permutations=9).summary
    assert (summary.accuracy[0], summary.p_chance[0]) == (0.5, pytest.approx(0.1))


def test_draws_try_the_same_values_in_every_split(run, monkeypatch):
    tried, predict = set(), spies.Spy.predict_proba
    monkeypatch.setattr(
        spies.Spy, "predict_proba", lambda x, X: tried.add(x.shift) or predict(x, X)
    )
    model = MODEL | {"tune": {"shift": list(range(20))}, "draws": 2}
    run(dataset=entry(cohort(30)), model=model, cv={"folds": 3, "inner": 2})
    assert len(tried) == 2


def test_each_inner_fold_has_its_own_reducer(run, calls):
    model = MODEL | {"calibrate": True}
    run(dataset=entry(cohort(40)), reducer={"name": "pca", "k": 2}, model=model, cv="holdout")
    # Principal components are centred on the rows to which they were fitted.
    assert len(calls) == 6 and all(np.allclose(x.X.mean(axis=0), 0) for x in calls)


def test_a_calibrated_model_without_a_cut_off_still_gives_risks(run):
    model = {"name": "elm", "hidden": 5, "calibrate": True, "threshold": "none"}
    rows = run(dataset=entry(cohort(40)), model=model, cv="holdout").predictions
    np.testing.assert_allclose(rows.score_yes + rows.score_no, 1)
    assert ((rows.predicted == "yes") == (rows.score_yes > 0.5)).all()


def test_a_score_is_tested_once_on_two_classes_and_negative_values_are_no_risks(run):
    table = cohort(30).assign(old=lambda x: expit(x.f0) - 0.5)
    spec = {"model": {"name": "score", "column": "old"}, "importance": True}
    results = run(dataset=entry(table), cv={"labelled": [0.5, 1]}, **spec)
    (found,) = results.analysis.cohorts
    assert results.summary.brier.isna().tolist() == [True]
    assert found.record.evaluation_only and found.importance is None
    with pytest.raises(DataError, match="needs two classes"):
        run(dataset=entry(table.assign(label=np.arange(30) % 3)), **spec)


@pytest.mark.parametrize(
    ("width", "cv", "refits", "rows", "shuffled", "shuffles"),
    [
        (4, {"folds": 2}, 2, 30, 4, 5),
        (4, {"scheme": "fixed"}, 1, 20, 4, 5),
        (100, {"scheme": "fixed"}, 1, 20, 100, 5),
        (501, {"folds": 3}, 1, 10, 20, 1),
        (5001, {"scheme": "fixed"}, 1, 20, 10, 1),
    ],
)
def test_importance_costs_what_the_docs_say(run, width, cv, refits, rows, shuffled, shuffles):
    keys = {"test": {"path": cohort(20, width, seed=1)}} if "scheme" in cv else {}
    spec = {"model": "naive_bayes", "cv": cv, "repeats": 2, "importance": True}
    found = run(dataset=entry(cohort(30, width), **keys), **spec).analysis.cohorts[0].importance
    assert (found.n_fits, found.n_rows, found.n_shuffled) == (refits, rows, shuffled)
    assert found.shuffles == shuffles


def test_importance_is_repeatable_and_on_wide_data_keeps_to_the_models_selection(run):
    spec = {"dataset": entry(cohort(30, 120, signal=2)), "cv": {"folds": 2}, "importance": True}
    model = {"name": "lasso", "max_features": 2}
    first, second = (run(**spec, model=model).importance for _ in range(2))
    pd.testing.assert_frame_equal(first, second)
    assert len(first) <= 4


def test_a_cluster_with_other_code_is_refused(tmp_path, monkeypatch):
    shape = {"n_workers": 1, "processes": False, "dashboard_address": None}
    monkeypatch.setattr(Client, "run", lambda *given, **keys: {"worker": "another version"})
    with (
        LocalCluster(**shape, protocol="tcp://", host="127.0.0.1", local_directory=tmp_path) as own,
        pytest.raises(medbench.MedbenchError, match="does not have this medbench"),
    ):
        medbench.run(
            {"dataset": "iris", "model": "knn"}, tmp_path / "out", dask=own.scheduler_address
        )
