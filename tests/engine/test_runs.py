import gc
import os
import random
import signal
import warnings

import matplotlib
import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_info, threadpool_limits

from medbench.core.errors import DataError
from medbench.engine import scheduler, workers
from medbench.engine.training import Settings, Trainer
from medbench.models.elm.elm import ELM
from medbench.reducers import Anova
from medbench.spec.experiment import ModelEntry, Step
from tests.frames import cohort, entry
from tests.helpers import catalogue, outcome_of

ELM_20 = {"name": "elm", "hidden": 20}
TUNED = {"name": "elm", "as": "tuned", "ridge": 0.1, "tune": {"hidden": [5, 20, 60]}}
KEYS = ["dataset", "reducer", "model", "repeat", "fold", "row"]


def in_order(predictions):
    return predictions.sort_values(KEYS).sort_index(axis=1).reset_index(drop=True)


def test_workers_and_order_change_no_prediction(run, monkeypatch):
    lists = {"dataset": ["colon", "liver"], "reducer": ["none", "pca"], "model": [TUNED, "bp"]}
    alone = in_order(run(**lists, cv={"folds": 3}).predictions)
    backwards = {key: entries[::-1] for key, entries in lists.items()}
    monkeypatch.setattr(scheduler, "WORTH_WORKERS_SECONDS", 0)
    together = in_order(run(**backwards, cv={"folds": 3}, jobs=2).predictions)
    pd.testing.assert_frame_equal(alone, together, check_exact=True)


@pytest.mark.parametrize("name", ["diabetes", "wine", "glass"])
def test_scikit_learn_gets_the_summary_from_predictions_csv(run, name):
    results = run(dataset=name, model=ELM_20, cv={"folds": 4}, repeats=2)
    rows, (summary,) = pd.read_csv(results.folder / "predictions.csv"), results.summary.itertuples()
    classes = ["positive"] if name == "diabetes" else sorted(set(rows.truth))

    def by_repeat(metric, **keys):
        return np.mean([metric(x.truth, x.predicted, **keys) for _, x in rows.groupby("repeat")])

    macro = {"labels": classes, "average": "macro", "zero_division": np.nan}
    assert summary.accuracy == pytest.approx(by_repeat(metrics.accuracy_score))
    assert summary.balanced_accuracy == pytest.approx(by_repeat(metrics.balanced_accuracy_score))
    every_class = rows.groupby("repeat").predicted.nunique().max() == rows.truth.nunique()
    precision = by_repeat(metrics.precision_score, **macro) if every_class else np.nan
    assert summary.ppv == pytest.approx(precision, nan_ok=True)
    assert summary.f1 == pytest.approx(by_repeat(metrics.f1_score, **macro))
    splits = [x for _, x in rows.groupby(["repeat", "fold"])]
    areas = [metrics.roc_auc_score(x.truth == c, x[f"score_{c}"]) for x in splits for c in classes]
    assert summary.auc == pytest.approx(np.mean(areas))
    assert summary.accuracy_sd == pytest.approx(results.folds.accuracy.std())
    assert summary.baseline_accuracy == pytest.approx(rows.truth.value_counts(normalize=True).max())


def test_nested_tuning_equals_grid_search_over_the_whole_pipeline():
    data, ks, widths = catalogue("wdbc").take(np.arange(0, 500, 5)), [2, 10], [2, 6, 30]
    steps = (Step("anova", tune={"k": ks}),)
    trainer = Trainer(data, outcome_of(data.y, 1), steps, Settings(0, "auc", 4), seed=7)
    fitted = trainer.fit(
        ModelEntry(label="", series="", step=Step("elm", {"ridge": 1}, {"hidden": widths}))
    )
    pipeline = make_pipeline(Anova(), StandardScaler(), ELM(ridge=1, seed=7))
    grid = {"anova__k": ks, "elm__hidden": widths}
    search = GridSearchCV(pipeline, grid, scoring="roc_auc", cv=trainer._folds).fit(data.X, data.y)
    assert list(fitted.chosen.values()) == list(search.best_params_.values())
    scores = fitted.pipeline.predict(fitted.pipeline.prepare(data.X))[1]
    np.testing.assert_allclose(
        scores[:, 1] - scores[:, 0], search.decision_function(data.X), atol=1e-9
    )


def test_selection_stays_at_chance_on_noise_unless_it_leaks(run):
    noise = [entry(cohort(60, 2000, signal=0, seed=x), **{"as": f"d{x}"}) for x in range(4)]
    reducers = [
        {"name": "anova", "k": 20},
        {"name": "anova", "k": 20, "fit_on": "all", "as": "all"},
    ]
    results = run(dataset=noise, reducer=reducers, model=TUNED, cv={"folds": 5})
    accuracy = results.summary.groupby("leaky").accuracy.mean()
    assert abs(accuracy[False] - 0.5) < 0.1 and accuracy[True] > 0.8
    assert results.comparisons.empty and all(len(x.ranked) == 1 for x in results.analysis.cohorts)


def test_a_test_row_changes_no_other_prediction_of_its_split(run):
    table = cohort(50, 30)
    table.loc[[3, 9], "f1"] = np.nan
    table["ward"] = np.array(list("abc"))[np.arange(50) % 3]
    spec = {
        "reducer": ["none", {"steps": ["rank", {"name": "anova", "tune": {"k": [3, 9]}}, "pca"]}],
        "model": [TUNED | {"calibrate": True, "threshold": "youden"}, {"name": "bp", "epochs": 20}],
        "cv": {"scheme": "holdout"},
    }
    before = run(dataset=entry(table), **spec).predictions
    changed = before.row[0]
    table.loc[changed, ["f0", "f2", "ward"]] = [1e6, np.nan, "A new ward"]
    after = run(dataset=entry(table, keep=["f0"]), **spec).predictions
    others = before.row != changed
    pd.testing.assert_frame_equal(before[others], after[others], check_exact=True)
    assert (before.score_yes != after.score_yes)[~others].any()


@pytest.mark.parametrize("cv", [{"folds": 10}, {"scheme": "holdout"}, {"folds": 40}])
def test_auc_on_noise_is_near_a_half(run, cv):
    noise = [entry(cohort(80, 50, signal=0, seed=x), **{"as": f"d{x}"}) for x in range(6)]
    assert abs(run(dataset=noise, model=ELM_20, cv=cv).summary.auc.mean() - 0.5) < 0.13


def test_more_repeats_do_not_shrink_an_interval_to_nothing(run):
    few, many = (
        run(dataset=entry(cohort(signal=1)), model=ELM_20, cv={"folds": 5}, repeats=x).summary
        for x in (5, 50)
    )
    assert (many.accuracy_hi - many.accuracy_lo)[0] > 0.8 * (few.accuracy_hi - few.accuracy_lo)[0]


def test_patients_with_near_identical_rows_need_their_group(run):
    table = cohort(40, 10, signal=0).loc[np.arange(200) // 5].reset_index(drop=True)
    table.iloc[:, :10] += np.random.default_rng(0).normal(0, 0.01, (200, 10))
    table["patient"] = [f"P{row // 5}" for row in range(200)]
    with pytest.raises(DataError, match='group: "patient"'):
        run(dataset=entry(table), model="elm")
    grouped = run(
        dataset=entry(table, group="patient"), model="elm", permutations=9, cv={"folds": 4}
    )
    assert grouped.summary.accuracy_lo[0] < 0.5 < grouped.summary.accuracy_hi[0]
    assert grouped.summary.p_chance[0] > 0.1
    assert grouped.predictions.groupby("group").fold.nunique().max() == 1
    assert (
        run(dataset=entry(table, drop="patient", group="none"), model="elm").summary.accuracy[0]
        > 0.95
    )


def test_real_signal_beats_every_permutation(run):
    results = run(dataset=entry(cohort()), model=ELM_20, cv={"folds": 3}, permutations=19)
    assert results.summary.p_chance[0] == pytest.approx(0.05)


def test_an_external_test_set_is_never_trained_on(run):
    train, test = cohort(), cohort(30, seed=1)
    first = run(dataset=entry(train, test={"path": test}), model=[ELM_20, TUNED])
    assert first.folds.groupby("dataset").n_train.max().to_dict() == {
        "data": 54,
        "data (external)": 60,
    }
    assert first.comparisons.test.tolist() == ["variance-inflated paired t", "DeLong"]
    assert first.analysis.cohorts[1].record.overview.startswith("Test set: 30 rows")
    flipped = test.assign(label=test.label.map({"yes": "no", "no": "yes"}))
    both = pd.concat([train.assign(part="Train"), flipped.assign(part="TEST ")], ignore_index=True)
    second = run(dataset=entry(both, split="part"), model=[ELM_20, TUNED])
    assert first.predictions.score_yes.equals(second.predictions.score_yes)


def test_reseeded_repeats_of_one_test_set_count_each_patient_once(run):
    results = run(
        dataset=entry(cohort(), test={"path": cohort(seed=1)}),
        model=[ELM_20, TUNED],
        cv="fixed",
        repeats=3,
    )
    assert results.comparisons.test.tolist() == ["paired t"]
    assert results.predictions.groupby(["model", "row"]).score_yes.nunique().min() == 3


def test_sites_are_left_out_whole_and_reported(run):
    table = cohort().assign(hospital=np.repeat(list("ABC"), [10, 20, 30]))
    results = run(
        dataset=entry(table, site="hospital"), model=ELM_20, cv={"scheme": "loo", "by": "site"}
    )
    assert results.folds.n_test.tolist() == results.per_site.n.tolist() == [10, 20, 30]
    np.testing.assert_allclose(results.per_site.accuracy, results.folds.accuracy)


def test_a_site_that_is_left_out_lends_not_even_its_unlabelled_rows(run):
    table = cohort().assign(hospital=np.repeat(list("ABC"), 20))
    table.loc[:5, "label"] = None
    spec = {"reducer": "pca", "model": ELM_20, "cv": {"scheme": "loo", "by": "site"}}
    before = run(dataset=entry(table, site="hospital"), **spec).predictions
    table.loc[:5, "f0"] += 30
    after = run(dataset=entry(table, site="hospital"), **spec).predictions
    assert ((before.score_yes == after.score_yes) == (before.fold == 0)).all()


def test_repeated_holdout_reaches_a_rare_class(run):
    table = cohort()
    table.loc[:1, "label"] = "rare"
    cv = {"scheme": "holdout", "test_size": 0.2}
    assert "rare" in set(
        run(dataset=entry(table), model="knn", cv=cv, repeats=20).predictions.truth
    )


def test_tuning_survives_an_undefined_metric_and_an_impossible_value(run):
    table = cohort(40, signal=3).sort_values("label").assign(who=np.arange(40) // 10)
    dataset = entry(table, group="who", test={"path": cohort(signal=3).assign(who=9)})
    model = {"name": "sklearn.neighbors.KNeighborsClassifier", "tune": {"n_neighbors": [3, 35]}}
    results = run(dataset=dataset, model=model, cv="fixed", metric="auc")
    assert results.folds.params[0] == "n_neighbors=3"
    assert (
        "auc was undefined" in results.summary.notes[0] and "left out" in results.summary.notes[0]
    )


def test_unlabelled_rows_are_neither_tested_nor_seen_by_a_supervised_model(run):
    extra = cohort(20, seed=5).assign(label=None)
    spec = {"model": TUNED, "reducer": "anova", "cv": {"folds": 3, "labelled": [0.3, 1]}}
    plain = run(dataset=entry(cohort()), **spec).predictions
    for shift in (0, 100):
        table = pd.concat([cohort(), extra.assign(f0=extra.f0 + shift)], ignore_index=True)
        found = run(dataset=entry(table), **spec).predictions
        assert found[found.labelled == 1].equals(plain[plain.labelled == 1])
        assert not np.allclose(found.score_yes[:60], found.score_yes[60:])


def test_operating_points_and_weights_do_what_they_say(run):
    models = {
        "plain": {"threshold": "none"},
        "calibrated": {"calibrate": True},
        "sensitive": {"threshold": {"sensitivity": 0.9}},
        "weighted": {"class_weight": "balanced"},
    }
    results = run(
        dataset="diabetes",
        model=[ELM_20 | {"as": x} | y for x, y in models.items()],
        cv={"folds": 5},
    )
    summary = results.summary.set_index("model")
    assert (
        summary.brier.notna().tolist() == [False, True, False, False]
        and summary.brier["calibrated"] < 0.18
    )
    assert summary.sensitivity["sensitive"] == pytest.approx(0.9, abs=0.04)
    assert summary.sensitivity["weighted"] > summary.sensitivity["plain"] + 0.1


def test_a_failing_cell_leaves_the_others_standing(run):
    diverging = {"name": "bp", "optimizer": "momentum", "rate": 1e5}
    summary = run(dataset=["iris", "leukemia"], model=[diverging, ELM_20], cv={"folds": 2}).summary
    assert summary.status.tolist() == ["failed", "ok", "failed", "failed"]
    assert "diverged" in summary.error[0] and np.isnan(summary.accuracy[0])
    assert "https://" in summary.error[2] and "MEDBENCH_DATA" in summary.error[2]


def test_fold_counts_shrink_only_by_default(run):
    assert len(run(dataset=entry(cohort(6)), model=TUNED).folds) == 6
    for cv in ({"folds": 7}, {"inner": 6}):
        with pytest.raises(DataError, match=next(iter(cv))):
            run(dataset=entry(cohort(6)), model=TUNED, cv=cv)


def test_plug_ins_are_seeded_and_report_their_selection(run):
    spec = {
        "dataset": "liver",
        "reducer": {"name": "sklearn.feature_selection.SelectKBest", "k": 3},
        "model": {"name": "sklearn.ensemble.RandomForestClassifier", "n_estimators": 5},
        "cv": {"folds": 2},
    }
    first, second = run(**spec), run(**spec)
    assert first.predictions.equals(second.predictions) and first.summary.brier[0] < 0.3
    assert first.features.selected.sum() == 3 and "hepato" in first.features.feature.tolist()


def test_a_run_changes_nothing_in_its_callers_process(run):
    def state():
        return (
            random.getstate(),
            np.random.get_state()[1].tolist(),  # noqa: NPY002
            dict(os.environ),
            [pool["num_threads"] for pool in threadpool_info()],
            list(warnings.filters),
            dict(matplotlib.rcParams),
            signal.getsignal(signal.SIGINT),
            gc.get_freeze_count(),
        )

    spec = {"dataset": "iris", "model": "sklearn.tree.ExtraTreeClassifier", "cv": {"folds": 2}}
    run(**spec, report=True)  # Importing a library is not the run's doing.
    with threadpool_limits(2):
        before = state()
        run(**spec, report=True, seed=1)
        assert state() == before


def test_leaving_the_workers_early_gives_no_warning(monkeypatch):
    monkeypatch.setattr(workers, "run_task", pow)
    with warnings.catch_warnings(record=True, action="always") as caught:
        results = workers.in_workers([(x, 2) for x in range(50)], 2)
        assert next(results) in {x**2 for x in range(50)}
        results.close()
    assert not [x for x in caught if x.category is UserWarning]


def test_tuning_fits_the_reducer_without_the_inner_test_rows(run, monkeypatch):
    seen, select = [], Anova._select
    monkeypatch.setattr(
        Anova, "_select", lambda self, data: seen.append(set(data.X[:, 0])) or select(self, data)
    )
    model = {"name": "knn", "tune": {"k": [1, 3]}}
    cv = {"scheme": "holdout", "inner": 3}
    run(dataset=entry(cohort(60)), reducer={"name": "anova", "k": 2}, model=model, cv=cv)
    *inner, final = seen
    left_out = [final - rows for rows in inner]
    assert [len(rows) for rows in left_out] == [15, 15, 15] and set().union(*left_out) == final


def test_workers_start_beside_the_equations_fit_and_change_no_table(run, monkeypatch):
    spec = {"dataset": entry(cohort(80)), "model": "logistic", "cv": {"folds": 6}}
    alone, sent, real = run(**spec, importance=True), [], workers.in_workers
    monkeypatch.setattr(scheduler, "WORTH_WORKERS_SECONDS", 0)
    monkeypatch.setattr(scheduler, "in_workers", lambda x, n: sent.append(len(x)) or real(x, n))
    together = run(**spec, importance=True, jobs=2)
    assert sent[0] == 6 + 5  # Every fold, and the refits for importance.
    for table in ("predictions", "terms", "importance"):
        pd.testing.assert_frame_equal(alone[table], together[table], check_exact=True)
