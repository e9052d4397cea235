"""Which rows each fit is trained and tested on, as a plug-in sees them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import medbench
from medbench.core.errors import DataError
from medbench.engine.schemes import training_pool
from medbench.spec.experiment import CV
from tests.engine import spies
from tests.engine.spies import MODEL
from tests.frames import cohort, entry, load

TUNED = MODEL | {"tune": {"sign": [-1, 1]}}


@pytest.fixture
def calls():
    spies.CALLS.clear()
    return spies.CALLS


def table_of(n=48, seed=0):
    """Patients of two rows, at three sites."""
    table = cohort(n, 3, seed=seed)
    table["f0"] += np.arange(n) * 1e-8
    table = table.sort_values("label", kind="stable")
    table["who"] = [f"p{seed}-{x // 2}" for x in range(n)]
    table["centre"] = [f"s{x // 2 % 3}" for x in range(n)]
    return table.sort_index()


def plain(n=48, seed=0):
    return table_of(n, seed).drop(columns=["who", "centre"])


@pytest.mark.parametrize(
    "cv", [{"folds": 3}, {"scheme": "holdout"}, {"scheme": "loo"}, {"scheme": "loo", "by": "site"}]
)
def test_no_fit_of_any_kind_is_tested_on_a_patient_that_it_saw(run, calls, cv):
    """That includes tuning, permutations and the refits for importance."""
    table = table_of(24)
    dataset = entry(table, group="who", site="centre")
    run(dataset=dataset, model=TUNED, cv=cv | {"inner": 2}, permutations=1, importance=True)
    who = table.set_index("f0").who
    for call in calls:
        (tested,) = call.tests
        assert not set(who[list(call.rows)]) & set(who[list(tested)])
        assert set(who[list(call.rows | tested)].value_counts()) == {2}


def test_importance_leaves_whole_sites_out_if_the_run_does(run, calls):
    table = table_of().drop(columns="who")
    cv = {"scheme": "loo", "by": "site"}
    results = run(dataset=entry(table, site="centre"), model=MODEL, cv=cv, importance=True)
    assert [x.rows for x in calls[3:]] == [x.rows for x in calls[:3]] * 2
    assert {x.test for x in results.analysis.cohorts[0].importance.falls.values()} == {
        "between-site t"
    }


@pytest.mark.parametrize("cv", [{"folds": 2}, {"scheme": "holdout"}, {"scheme": "loo"}])
def test_the_users_test_rows_reach_no_fit_and_only_the_external_test(run, calls, cv):
    train, test = plain(12), plain(10, seed=1)
    dataset = entry(train, test={"path": test})
    results = run(dataset=dataset, model=MODEL, cv=cv, permutations=2, importance=True)
    assert all(call.rows <= set(train.f0) for call in calls)
    external = [call for call in calls if call.tests[0] & set(test.f0)]
    assert [(x.rows, x.tests) for x in external] == [(set(train.f0), [set(test.f0)])] * 5
    inside, outside = results.analysis.cohorts
    assert inside.record.overview.startswith("12 rows")
    assert inside.data.n_rows == outside.data.n_rows == 12
    assert inside.record.rebalanced == (cv.get("scheme") == "loo")
    ages = results.cohort.query("variable == 'f1' and `class` == 'all'")
    assert ages["mean"].tolist() == pytest.approx([train.f1.mean(), test.f1.mean()])


def test_a_leaky_reducer_and_the_rules_of_all_rows_still_never_see_a_test_file(run):
    reducers = ["none", {"name": "pca", "k": 2, "fit_on": "all"}]
    spec = {"reducer": reducers, "model": "c45", "cv": "fixed"}
    train, test = cohort(), cohort(30, seed=1)
    first = run(dataset=entry(train, test={"path": test}), **spec)
    others = pd.concat([test, cohort(40, signal=-3, seed=2)])
    second = run(dataset=entry(train, test={"path": others}), **spec)
    assert first.predictions.equals(second.predictions.query("row < 30").reset_index(drop=True))
    assert len({(x.folder / "trees.txt").read_bytes() for x in (first, second)}) == 1
    assert "never uses a fixed test set" in first.summary.notes[1]


def test_rows_that_importance_has_no_time_to_test_are_still_not_trained_on(run, calls):
    table, cv = plain(2300), {"scheme": "holdout", "test_size": 2100}
    run(dataset=entry(table), model=MODEL, cv=cv, repeats=2, importance=True)
    first, _, refit, without = calls[:4]
    assert refit.rows == without.rows == first.rows
    assert len(tested := set().union(*refit.tests)) == 2000 and tested < first.tests[0]


def test_scaling_is_fitted_afresh_inside_each_inner_fold(run, calls):
    run(dataset=entry(plain()), model=TUNED | {"scale": "standard"}, cv={"scheme": "holdout"})
    assert len(calls) == 2 * 5 + 1
    assert all(np.allclose(call.X.mean(axis=0), 0) for call in calls)


def test_hidden_labels_are_nested_and_their_rows_never_scale_a_supervised_model(run, calls):
    cv = {"scheme": "holdout", "labelled": [0.25, 0.5, 1]}
    run(dataset=entry(plain(64)), model=MODEL, cv=cv)
    few, half, everyone = calls
    assert few.rows < half.rows < everyone.rows
    assert [np.bincount(x.y).tolist() for x in calls] == [[6, 6], [12, 12], [24, 24]]
    calls.clear()
    run(dataset=entry(plain(64)), model=TUNED | {"scale": "standard"}, cv=cv | {"labelled": 0.5})
    assert all(np.allclose(call.X.mean(axis=0), 0) for call in calls)


def test_class_weights_reach_the_inner_folds_too(run, calls):
    table = plain(80).sort_values("label")[:50].sort_index()
    run(dataset=entry(table), model=TUNED | {"class_weight": "balanced"}, cv={"scheme": "holdout"})
    for call in calls:
        assert np.divide(*np.bincount(call.y, call.weights)) == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("cv", [{"scheme": "loo"}, {"folds": 12}])
def test_leave_one_out_also_drops_one_row_of_each_other_class(run, calls, cv):
    results = run(dataset=entry(plain(12)), model=MODEL, cv=cv)
    assert [np.bincount(call.y).tolist() for call in calls] == [[5, 5]] * 12
    assert set(results.folds.n_train) == {10}


def test_each_repeat_and_seed_has_its_own_stratified_folds_and_random_starts(run, calls):
    spec = {"dataset": entry(plain()), "model": MODEL, "repeats": 2}
    for seed in (0, 1):
        rows = run(**spec, cv={"folds": 4}, seed=seed).predictions
        assert set(rows.groupby(["repeat", "fold", "truth"]).size()) == {6}
        assert set(rows.groupby(["repeat", "row"]).size()) == {1}
    assert len({frozenset(x.rows) for x in calls}) == len({x.seed for x in calls}) == 16
    rows = run(**spec, cv={"folds": 4, "stratify": False}).predictions
    assert set(rows.groupby(["repeat", "fold", "truth"]).size()) != {6}


def test_permutations_move_labels_by_patient_and_never_across_to_the_test_rows(run, calls):
    train, test = table_of(), table_of(40, seed=1).sort_values("label")[16:]
    dataset = entry(train, test={"path": test}, group="who", drop=["centre"])
    run(dataset=dataset, model=MODEL, cv="fixed", permutations=4)
    assert len({tuple(call.y) for call in calls}) == 5
    for call in calls:
        assert call.y.sum() == 24
        assert set(train.assign(y=call.y).groupby("who").y.nunique()) == {1}


def test_a_permutation_is_stratified_repeated_and_measured_by_its_own_labels(run, calls):
    table = plain(24)
    results = run(dataset=entry(table), model=MODEL, cv={"folds": 2}, repeats=2, permutations=1)
    assert [call.y.sum() for call in calls] == [6] * 8
    truth = dict(zip(table.f0, table.label == "yes", strict=True))
    shuffled = [x for x in calls if [truth[row] for row in x.X[:, 0]] != x.y.tolist()]
    # The two folds of a repeat test each other's training rows.
    wins = [x.X[x.y == 1, -1, None] > x.X[x.y == 0, -1] for x in shuffled]
    assert results.analysis.cohorts[0].cells[0].permuted == pytest.approx([np.mean(wins)])


def test_unlabelled_rows_of_a_test_file_are_not_tested(run):
    test = plain(20, seed=1)
    test.loc[:3, "label"] = None
    results = run(dataset=entry(plain(), test={"path": test}), model="logistic", cv="fixed")
    assert results.predictions.row.tolist() == list(range(4, 20))
    assert results.analysis.cohorts[0].data.n_unlabelled == 0


def test_the_baseline_is_the_majority_of_the_training_rows(run):
    train, test = plain(40).sort_values("label")[:30], plain(120, 1).sort_values("label")[50:]
    results = run(dataset=entry(train, test={"path": test}), model="logistic", cv="fixed")
    assert results.summary.baseline_accuracy[0] == pytest.approx(10 / 70)


def test_a_catalogues_own_test_set_is_held_out_only_by_the_fixed_scheme():
    dataset = replace(load(plain(), test={"path": plain(20, seed=1)}), from_catalogue=True)
    sizes = [training_pool(dataset, CV(scheme=x)).sum() for x in ("fixed", "kfold")]
    assert sizes == [48, 68]


def test_a_class_that_some_or_all_test_folds_lack_is_named(run):
    def notes(dataset, cv):
        (found,) = run(dataset=dataset, model="knn", cv=cv).analysis.cohorts
        return " ".join(x.message for x in found.record.findings if x.code == "small_class")

    table = plain()
    table.loc[:2, "label"] = "rare"
    assert notes(entry(table), {"folds": 3, "inner": 32}) == ""
    assert "some test folds lack: rare (3)" in notes(entry(table), {"folds": 4})
    assert "metrics, lack: rare" in notes(entry(table, test={"path": plain(seed=1)}), "fixed")


@pytest.mark.parametrize(
    ("keys", "spec", "message"),
    [
        ({}, {"reference": "lasso"}, "which is no cell"),
        ({}, {"reducer": {"name": "pca", "fit_on": "all"}, "reference": "pca + knn"}, "no cell"),
        ({}, {"cv": "fixed"}, "needs a test set"),
        ({}, {"cv": {"folds": 25}}, "only 24 groups"),
        ({}, {"cv": {"folds": 2, "inner": 13}}, "allows 12"),
        ({}, {"cv": {"scheme": "holdout", "test_size": 47}}, "leaves too few"),
        (
            {"exclude": {"centre": ["s0", "s1"]}},
            {"cv": {"scheme": "loo", "by": "site"}},
            "two sites",
        ),
    ],
)
def test_a_plan_that_cannot_be_kept_is_refused(run, keys, spec, message):
    with pytest.raises(DataError, match=message):
        run(dataset=entry(table_of(), group="who", site="centre", **keys), model="knn", **spec)


def test_a_cut_off_needs_a_positive_class(run, tmp_path):
    spec = {"dataset": "iris", "model": {"name": "logistic", "threshold": 0.2}}
    with pytest.raises(DataError, match="needs `positive`"):
        run(**spec)
    with pytest.raises(DataError, match="needs `positive`"):
        medbench.fit(spec, tmp_path / "m")


def test_the_limit_on_fits_counts_the_nested_ones(run, monkeypatch):
    monkeypatch.setattr("medbench.engine.plan.MAX_FITS", 100)
    spec = {"dataset": "iris", "model": "naive_bayes", "cv": {"folds": 3}}
    assert len(run(**spec).folds) == 3
    with pytest.raises(DataError, match="needs 153 fits"):
        run(**spec, intervals="nested")
