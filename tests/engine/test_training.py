"""Tuning, cut-offs, existing scores and what a fit records, against plain arithmetic."""

import time

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit
from sklearn.feature_selection import f_classif
from sklearn.metrics import roc_curve

import medbench
from medbench.core.errors import DataError
from medbench.core.outcome import Outcome
from medbench.core.truth import Truth
from medbench.engine import scores as loading
from medbench.engine.decisions import DecisionPlan, HeldOut
from medbench.engine.tuning import losses
from medbench.reducers import Anova
from medbench.spec.building import build_model
from medbench.spec.experiment import ModelEntry, Step
from medbench.stats.aggregation import Merge
from tests.engine.spies import MODEL
from tests.engine.test_outcomes import survey  # noqa: F401
from tests.frames import cohort, entry
from tests.helpers import samples


def uneven(n_ill=20, n_well=60, seed=0):
    """The last column is a fair marker, from which the spy takes its risks."""
    table = cohort(200, 3, signal=1.2, seed=seed).groupby("label")
    return pd.concat([table.get_group("yes")[:n_ill], table.get_group("no")[:n_well]]).sort_index()


TRAIN, TEST = uneven(), uneven(60, 60, seed=1)
ILL = (TRAIN.label == "yes").to_numpy()


@pytest.fixture
def on_test_file(run):
    return lambda train=TRAIN, **spec: run(
        dataset=entry(train, test={"path": TEST}), cv="fixed", **spec
    )


def platt(score):
    targets = np.where(ILL, 21 / 22, 1 / 62)
    fit = sm.GLM(targets, sm.add_constant(score), sm.families.Binomial()).fit()
    return lambda x: expit(fit.params.iloc[0] + fit.params.iloc[1] * x)


def test_calibration_and_the_cut_off_come_from_the_chosen_candidates_scores(on_test_file):
    model = MODEL | {"tune": {"sign": [-1, 1]}, "calibrate": True}
    for threshold in ("auto", "youden"):
        rows = on_test_file(model=model | {"threshold": threshold}).predictions
        np.testing.assert_allclose(rows.score_yes, platt(TRAIN.f2)(TEST.f2), atol=1e-3)
        called = rows.score_yes >= 0.25 if threshold == "auto" else youden() <= TEST.f2.values
        assert ((rows.predicted == "yes") == called).all()


def youden():
    false, true, cuts = roc_curve(ILL, TRAIN.f2, drop_intermediate=False)
    return cuts[(true - false).argmax() :][:2].mean()


def test_each_rule_cuts_where_it_says_and_the_training_accuracy_follows_it(on_test_file):
    rules = ["youden", 0.7, "none", {"sensitivity": 1}, {"specificity": 1}]
    results = on_test_file(
        model=[MODEL | {"threshold": x, "as": f"m{n}"} for n, x in enumerate(rules)]
    )
    lowest, highest = TRAIN.f2[ILL].min(), TRAIN.f2[~ILL].max()
    for place, cut in enumerate([youden(), logit(0.7), 0, lowest, highest + 1e-6]):
        assert results.summary.train_accuracy[place] == np.mean((cut <= TRAIN.f2) == ILL)
    np.testing.assert_allclose(results.predictions.score_yes, np.tile(expit(TEST.f2), 5))
    assert "threshold=0.7" in results.folds.params[1]


def test_a_least_squares_fit_is_cut_at_the_prevalence_unless_it_is_weighted(on_test_file):
    elm = {"name": "elm", "hidden": 8}
    rows = on_test_file(model=elm).predictions
    assert ((rows.predicted == "yes") == ((rows.score_yes + 1) / 2 >= 0.25)).all()
    rows = on_test_file(model=elm | {"class_weight": "balanced"}).predictions
    assert ((rows.predicted == "yes") == (rows.score_yes >= 0)).all()
    rows = on_test_file(model=elm | {"calibrate": True}).predictions
    assert ((rows.predicted == "yes") == (rows.score_yes >= 0.25)).all()


def test_a_weighted_fit_keeps_its_own_decisions_when_its_risks_are_rescaled(on_test_file):
    rows = on_test_file(model=MODEL | {"class_weight": "balanced", "threshold": "none"}).predictions
    np.testing.assert_allclose(rows.score_yes, expit(TEST.f2 + logit(0.25)))
    assert ((rows.predicted == "yes") == (TEST.f2.values > 0)).all()


@pytest.mark.parametrize(
    ("n_ill", "keys", "searches"),
    [(27, {}, False), (22, {}, True), (2, {}, False), (9, {"class_weight": "balanced"}, False)],
)
def test_raw_scores_get_a_searched_cut_off_only_on_uneven_classes(
    on_test_file, n_ill, keys, searches
):
    results = on_test_file(uneven(n_ill, 30), model={"name": "svm", **keys})
    assert (results.summary.tune_seconds[0] > 0) == searches


@pytest.mark.parametrize(
    ("metric", "shift"), [("sensitivity", 9), ("specificity", -9), ("accuracy", -1), ("auc", -9)]
)
def test_tuning_follows_the_metric_and_the_smaller_value_wins_a_tie(on_test_file, metric, shift):
    model = MODEL | {"tune": {"shift": [-9, -1, 9]}, "threshold": "none"}
    assert on_test_file(model=model, metric=metric).folds.params[0] == f"shift={shift}"


def test_the_chosen_reducer_is_the_one_fitted_and_the_smaller_wins_a_tie(on_test_file):
    best = TRAIN.assign(f0=TRAIN.f0.values[::-1])
    reducer = {"name": "columns", "tune": {"use": [["f0"], ["f0", "f2"], ["f1", "f2"]]}}
    results = on_test_file(best, model=MODEL, reducer=reducer)
    np.testing.assert_allclose(results.predictions.score_yes, expit(TEST.f2))
    assert "f0" in results.folds.params[0]


def losses_of(scores, truth, fold, metric, **keys):
    model = ModelEntry(label="", series="", step=Step("svm"), **keys)
    plan = DecisionPlan(model, build_model(model.step, 0), metric, truth)
    return losses([plan] * len(scores), np.array(scores), HeldOut(truth, truth.codes >= 0), fold)


def test_where_the_metric_is_undefined_tuning_goes_by_balanced_accuracy():
    truth = Truth.unweighted(np.repeat([0, 1], 4), 2, 1)
    # Each fold holds one class.
    wrong, right = losses_of(np.eye(2)[[1 - truth.codes, truth.codes]], truth, truth.codes, "auc")
    assert right < wrong


def test_a_candidate_is_ranked_within_each_inner_fold_and_decides_by_its_own_cut_off():
    truth, fold = Truth.unweighted(np.arange(8) % 2, 2, 1), np.arange(8) // 4
    scores = np.eye(2)[truth.codes]
    assert losses_of([scores + 9 * fold[:, None]], truth, fold, "auc")[0][0] == -1
    found = losses_of([scores, scores + 9], truth, fold, "accuracy", threshold="youden")
    assert [x[0] for x in found] == [-1, -1]


def test_with_several_classes_a_candidate_is_ranked_by_its_calibrated_risks():
    truth = Truth.unweighted(np.arange(30) % 3, 3)
    # Each row's scores share an offset, which calibration removes.
    scores = truth.indicators() + np.random.default_rng(0).normal(0, 9, (30, 1))
    assert losses_of([scores], truth, np.arange(30) // 15, "auc", calibrate=True)[0][0] == -1


def test_a_model_that_takes_no_weights_is_cut_at_its_own_rows_prevalence(survey):  # noqa: F811
    table = cohort(80, signal=0.7)
    model = {"name": "sklearn.discriminant_analysis.LinearDiscriminantAnalysis"}
    rows = survey(table, np.where(table.label == "no", 9.0, 1), model=model).predictions
    assert ((rows.predicted == "yes") == (rows.score_yes >= 0.5)).all()


def test_a_cohorts_weights_are_estimated_from_its_own_rows_and_none_is_no_label():
    class Shares(Outcome, tag="shares"):
        def weights(self):
            return np.arange(len(self.y)) * 1.0

    outcome = Shares(classes=("a", "b"), positive=1, y=np.array([0, 0, 1, 0, 1]))
    truth = outcome.truth(np.array([4, 1, 4, 2]))
    assert truth.weights.tolist() == [2, 0, 2, 1] and truth.codes.tolist() == [1, 0, 1, 1]
    assert truth.prevalence == 1 and truth.row_counts.tolist() == [0, 3]
    assert truth.tiled(2).weights.tolist() == [2, 0, 2, 1] * 2
    data = samples(np.zeros((5, 1)), outcome.y)
    assert outcome.for_fitting(data).y.tolist() == [-1, 0, 1, 0, 1]


@pytest.mark.parametrize("rule", ["mean", "max"])
def test_a_patients_merged_risk_is_cut_as_a_rows_would_be(run, rule):
    table = TRAIN.sort_values("label", ascending=False).assign(who=np.arange(80) // 2)
    dataset = entry(table, group="who", aggregate=rule, positive="no")
    models = [{"name": "logistic", "threshold": x, "as": f"m{x}"} for x in (0.9, "auto")]
    rows = run(dataset=dataset, model=models, cv={"folds": 2}).predictions
    assert ((rows.predicted == "no") == (rows.score_no >= np.repeat([0.9, 0.75], 40))).all()
    assert set(rows.groupby(["model", "group"]).size()) == {1}


def test_steps_that_run_once_for_all_splits_give_each_cell_and_dataset_its_own_columns(run):
    tables = {"a": cohort(30), "b": cohort(30, seed=1)}
    reducers = [{"name": "columns", "use": [x], "as": x} for x in ("f0", "f1")]
    datasets = [entry(table, **{"as": name}) for name, table in tables.items()]
    rows = run(dataset=datasets, reducer=reducers, model=MODEL, cv="holdout").predictions
    for (name, column), found in rows.groupby(["dataset", "reducer"]):
        np.testing.assert_allclose(found.score_yes, expit(tables[name][column][found.row]))


def test_a_step_that_takes_its_floor_from_the_data_takes_it_from_the_training_rows(run):
    train, test = (
        cohort(30, seed=x).pipe(lambda x: x.assign(**np.exp(x.iloc[:, :4]))) for x in (0, 1)
    )
    test.loc[0, "f0"], test.loc[20:, "f0"] = 0, test.f0[20:] / 1000
    spec = {"reducer": "log2", "model": "logistic", "cv": "fixed"}
    first, second = (
        run(dataset=entry(train, test={"path": x}), **spec).predictions for x in (test, test[:5])
    )
    np.testing.assert_allclose(first.score_yes[:5], second.score_yes)


def test_a_selection_is_counted_by_split_and_a_leaky_one_is_reported_too(run):
    reducers = [{"name": "anova", "k": 2, "as": x, "fit_on": x} for x in ("train", "all")]
    table = cohort(40, 8, signal=0.4)
    results = run(dataset=entry(table), reducer=reducers, model="knn", cv={"folds": 4})

    def best(rows):
        return rows.columns[np.argsort(-f_classif(rows.iloc[:, :8], rows.label)[0])[:2]].tolist()

    folds = results.predictions.query("reducer == 'train'").groupby("fold").row
    expected = (
        pd.Series([x for _, rows in folds for x in best(table.drop(rows))]).value_counts() / 4
    )
    found = results.features.set_index(["reducer", "feature"]).selected
    assert found["train"].to_dict() == expected.to_dict()
    assert found["all"].to_dict() == dict.fromkeys(best(table), 1)
    assert results.summary.n_features.tolist() == [2, 2]


def test_a_trees_leaves_name_the_datasets_classes(run):
    table = cohort(40, 1, signal=9)
    results = run(dataset=entry(table, positive="no"), model="c45", cv="holdout")
    (found,) = results.analysis.cohorts
    assert found.explained_classes(found.cells[0]) == ["yes", "no"]


def test_wide_data_are_screened_for_importance_by_the_training_rows(run):
    train, test = cohort(40, 120, seed=0), cohort(40, 120, signal=0, seed=1)
    train = train.iloc[:, ::-1]
    dataset = entry(train, test={"path": test})
    results = run(dataset=dataset, model="naive_bayes", cv="fixed", importance=True)
    X = train.drop(columns="label")
    assert set(results.importance.feature) == set(
        X.columns[np.argsort(-f_classif(X, train.label)[0])[:20]]
    )


def test_importance_is_the_fall_in_the_runs_metric_over_five_different_shuffles(on_test_file):
    results = on_test_file(
        model=MODEL | {"threshold": "none"}, metric="sensitivity", importance=True
    )
    (refit,) = results.analysis.cohorts[0].refits
    shuffled = refit.scores[3, :, :, 1]
    assert len(np.unique(shuffled, axis=0)) == 5
    np.testing.assert_allclose(np.sort(shuffled), np.tile(np.sort(expit(TEST.f2)), (5, 1)))
    ill = (TEST.label == "yes").values
    fall = np.mean(TEST.f2[ill] > 0) - np.mean(shuffled[:, ill] > 0.5)
    assert results.importance.feature[0] == "f2"
    assert results.importance.importance.tolist() == pytest.approx([fall, 0, 0])


def score(column, **keys):
    return {"name": "score", "column": column, "as": column, **keys}


SCORED = cohort(40).assign(risk=lambda x: expit(x.f0).round(3))


def test_rows_that_lack_any_score_leave_every_cell_and_each_score_reads_its_own_column(run):
    table = SCORED.assign(
        f1=SCORED.f1.mask(SCORED.index < 3), risk=SCORED.risk.mask(SCORED.index > 37)
    )
    rows = run(dataset=entry(table), model=[score("f1"), score("risk"), "knn"], cv={"folds": 2})
    assert set(rows.folds.n_train) == {17, 18}
    for name, found in rows.predictions.groupby("model"):
        assert sorted(found.row) == list(range(3, 38))
        assert name == "knn" or found.score_yes.tolist() == table[name][found.row].tolist()


@pytest.mark.parametrize(
    ("model", "n_splits", "n_terms"),
    [
        (score("f1"), 1, 1),
        (score("risk"), 1, 0),
        (score("risk", threshold=0.3), 1, 0),
        (score("f1", threshold=0.3, calibrate=True), 2, 1),
        (score("risk", calibrate=True), 2, 1),
        (score("f1", threshold="youden"), 2, None),
        (score("f1", threshold={"sensitivity": 0.9}), 2, None),
        (score("f1", tune={"lower": [False, True]}), 2, None),
    ],
)
def test_a_score_is_cross_validated_only_if_it_learns_something(run, model, n_splits, n_terms):
    results = run(dataset=entry(SCORED), model=model, cv={"folds": 2})
    assert len(results.folds) == n_splits and len(results.predictions) == 40
    assert results.analysis.cohorts[0].cells[0].predictions.n_terms == n_terms


def test_a_marker_is_cut_at_its_median_unless_there_are_training_rows(run, on_test_file):
    rows = run(dataset=entry(TRAIN), model=score("f2")).predictions
    assert ((rows.predicted == "yes") == (rows.score_yes >= TRAIN.f2.median())).all()
    results = on_test_file(model=score("f2"))
    false, true, _ = roc_curve(ILL, TRAIN.f2)
    corner = np.hypot(false, 1 - true).argmin()
    assert len(results.predictions) == len(TEST)
    assert results.summary.train_accuracy[0] == pytest.approx(
        true[corner] / 4 + (1 - false[corner]) * 3 / 4
    )


def test_values_between_0_and_1_are_risks_unless_the_spec_denies_it(run):
    summary = run(
        dataset=entry(SCORED), model=[score("risk"), score("risk", risk=False) | {"as": "x"}]
    ).summary
    assert summary.brier.notna().tolist() == [True, False]
    with pytest.raises(DataError, match="is no risk"):
        run(dataset=entry(SCORED), model=score("f1", risk=True))


def test_fit_uses_the_specs_seed_and_inner_folds_as_a_run_does(tmp_path):
    spec = {"model": {"name": "elm", "hidden": 8, "calibrate": True}, "seed": 3}
    cv = {"scheme": "fixed", "inner": 2}
    dataset = entry(TRAIN, test={"path": TEST})
    medbench.fit({"dataset": dataset, "cv": cv, **spec}, tmp_path / "m")
    rows = medbench.run(
        {"dataset": dataset, "cv": cv, **spec},
        tmp_path / "run",
        report=False,
        importance=False,
        jobs=1,
    )
    np.testing.assert_allclose(
        medbench.predict(tmp_path / "m", TEST).score_yes, rows.predictions.score_yes
    )


def test_the_last_stage_of_a_search_is_its_prediction_in_the_datasets_classes(run):
    model = {"name": "pso_elm", "iterations": 2, "stages": True, "threshold": "none"}
    results = run(dataset=entry(cohort(30), positive="no"), model=model, cv="holdout")
    (fit,) = results.analysis.cohorts[0].cells[0].fits
    assert fit.staged[-1].tolist() == fit.y_pred.tolist()


def test_even_classes_keep_a_raw_scores_own_rule_even_when_it_is_tuned(on_test_file):
    rows = on_test_file(uneven(30, 30), model={"name": "svm", "tune": {"C": [0.1, 1]}}).predictions
    assert ((rows.predicted == "yes") == (rows.score_yes > rows.score_no)).all()


@pytest.mark.parametrize("rule", ["mean", "max"])
def test_under_aggregate_risks_are_calibrated_and_cut_on_the_patients(run, rule):
    """The spy's risks do not depend on its fit, so they are their own held-out scores."""

    def in_pairs(table, start):
        table = table.sort_values("label", ignore_index=True)
        return table.assign(who=start + table.index // 2)

    train, test = in_pairs(TRAIN, 0), in_pairs(TEST, 100)
    before, after = (logit(expit(x.f2).groupby(x.who).agg(rule)).values for x in (train, test))
    ill = np.arange(40) >= 30
    fit = sm.GLM(np.where(ill, 11 / 12, 1 / 32), sm.add_constant(before), sm.families.Binomial())
    known, risks = (fit.fit().predict(sm.add_constant(x)) for x in (before, after))
    lowest = known[ill].min()
    cuts = 0.25, 0.5, 0.7, (lowest + known[known < lowest].max()) / 2
    rules = "auto", "none", 0.7, {"sensitivity": 1}
    models = [MODEL | {"threshold": x, "as": f"m{place}"} for place, x in enumerate(rules)]
    dataset = entry(train, test={"path": test}, group="who", aggregate=rule)
    results = run(dataset=dataset, model=models, cv="fixed")
    rows, stated = results.predictions, results.folds.params[3].partition("threshold=")[2]
    assert float(stated) == pytest.approx(cuts[3], abs=2e-3)
    np.testing.assert_allclose(rows.score_yes, np.tile(risks, 4), atol=2e-3)
    assert ((rows.predicted == "yes") == np.concatenate([risks >= x for x in cuts])).all()


def test_under_aggregate_a_candidates_patients_are_ranked_within_their_own_inner_folds():
    patients, model = np.arange(16) // 2, ModelEntry(label="", series="", step=Step("svm"))
    truth, fold = Truth.unweighted(patients % 2, 2, 1), patients // 4
    plan = DecisionPlan(model, build_model(model.step, 0), "auc", truth)
    held_out = HeldOut(truth, np.ones(16, bool), Merge("mean", 1), patients)
    scores = truth.indicators() + 9 * fold[:, None]
    assert losses([plan], scores[None], held_out, fold)[0][0] == -1


def test_the_time_to_reduce_includes_the_reducers_fit(run, monkeypatch):
    fit = Anova.fit_samples
    monkeypatch.setattr(Anova, "fit_samples", lambda *given: time.sleep(0.03) or fit(*given))
    summary = run(dataset=entry(TRAIN), reducer="anova", model="logistic", cv="holdout").summary
    assert summary.reduce_seconds[0] >= 0.03


def test_fit_reads_its_file_once_to_find_the_runs_figures(run, tmp_path, monkeypatch):
    spec = {"dataset": entry(TRAIN), "model": "logistic", "cv": {"folds": 2}}
    folder, opened, real = run(**spec).folder, [], loading.open_source
    monkeypatch.setattr(loading, "open_source", lambda *x, **y: opened.append(x) or real(*x, **y))
    assert medbench.fit(spec, tmp_path / "m", results=folder).development.performance is not None
    assert len(opened) == 1
