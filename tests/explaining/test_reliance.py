"""The verdict says what the leader rests on, and how it does without that."""

import re
from functools import partial

import numpy as np
import pandas as pd
import pytest

import medbench
from medbench.analysis.reliance import without_strongest
from medbench.engine.training import Trainer
from tests.engine.test_outcomes import survey  # noqa: F401
from tests.explaining.test_importance import fits  # noqa: F401
from tests.frames import clinic, cohort, entry, load, stop_of
from tests.timed import followed, timed
from tests.verdicts import cohort_verdict

STRONG = ["f0", "f1", "f2"]


@pytest.fixture
def run(run):
    return partial(run, importance=True, model="logistic")


def verdict(results, index=0):
    return cohort_verdict(results.analysis.cohorts[index])


def named(results, index=0):
    return list(results.analysis.cohorts[index].ranked[0].cell.strongest)


def assert_as_dropped(run, table, keys=None, tolerance=1e-6, **spec):
    """Checks every cohort's figure against a run that drops the named predictors."""
    results = run(dataset=entry(table, **keys or {}), **spec)
    for index, result in enumerate(results.analysis.cohorts):
        dropped = run(dataset=entry(table, drop=named(results, index), **keys or {}), **spec)
        expected = dropped.summary.auc[index]
        assert without_strongest(result).without == pytest.approx(expected, abs=tolerance)
    return results


@pytest.mark.parametrize("model", ["logistic", "auto", "lasso", "naive_bayes", "knn", "c45"])
def test_the_figure_is_that_of_a_run_without_them(run, model):
    results = assert_as_dropped(run, clinic(), model=model, tolerance=0.005)
    assert named(results)[0] == "glucose"


def test_the_sentences(run):
    table = cohort(200, 6, signal=1)
    results = run(dataset=entry(table))
    (a, b, c), auc = named(results), run(dataset=entry(table, drop=STRONG)).summary.auc[0]
    assert sorted((a, b, c)) == STRONG
    assert (
        f"Rests on: {a}, {b} and {c}; AUC {auc:.1%} without them. Were they known at the time of"
        " prediction?"
    ) in verdict(results)


def test_several_classes(run):
    table = cohort(240, 6, signal=1)
    table["label"] = table.label.mask(table.f0 > 1.2, "severe")
    assert named(assert_as_dropped(run, table))[0] == "f0"


def test_a_test_file(run, tmp_path):
    cohort(150, 6, signal=1, seed=1).to_csv(tmp_path / "test.csv", index=False)
    results = assert_as_dropped(run, cohort(200, 6, signal=1), {"test": str(tmp_path / "test.csv")})
    assert sorted(named(results, 1)) == STRONG


@pytest.mark.parametrize("repeats", [1, 4])
def test_merged_patients(run, repeats):
    table = cohort(300, 6, signal=0.6).sort_values("label").assign(patient=np.arange(300) // 3)
    keys, spec = {"group": "patient", "aggregate": "mean"}, {"cv": {"folds": 5}, "repeats": repeats}
    results = assert_as_dropped(run, table, keys, 1e-6 if repeats == 1 else 0.1, **spec)
    assert ("separate check" in verdict(results)) == (repeats > 1)


def test_weights(survey):  # noqa: F811
    table, weights = cohort(200, 6, signal=1), np.linspace(0.1, 9, 200)
    results = survey(table, weights)
    expected = survey(table.drop(columns=named(results)), weights).summary.auc[0]
    assert without_strongest(results.analysis.cohorts[0]).without == pytest.approx(expected)


@pytest.mark.parametrize("model", ["cox", "auto", "lasso"])
def test_follow_up(run, model):
    table = followed(competing=0.05)
    results = run(dataset=timed(table), model=model)
    expected = run(dataset=timed(table, drop=named(results)), model=model).summary.auc[0]
    assert named(results)[0] == "a"
    assert without_strongest(results.analysis.cohorts[0]).without == pytest.approx(expected)


def test_on_other_splits_both_figures_are_given(run):
    table = cohort(60, 6, signal=1)
    results = run(dataset=entry(table), cv={"scheme": "loo"})
    # Importance's folds depend on the labels alone, so a run with `drop` has the same ones.
    dropped = run(dataset=entry(table, drop=named(results)), cv={"scheme": "loo"})
    full, less = (without_strongest(x.analysis.cohorts[0]).intact for x in (results, dropped))
    assert f"AUC {full:.1%} with them and {less:.1%} without" in verdict(results)


def test_options_that_name_columns_still_work(run):
    table, model = cohort(200, 6, signal=1), {"name": "logistic", "penalty": "none"}
    reducer = {"name": "columns", "use": ["f0", "f1", "f5"]}
    results = run(dataset=entry(table), reducer=reducer, model=model | {"splines": ["f0"]})
    assert sorted(named(results)) == ["f0", "f1"]
    expected = run(dataset=entry(table, features=["f5"]), model=model).summary.auc[0]
    assert without_strongest(results.analysis.cohorts[0]).without == pytest.approx(expected)


def test_a_selector_turns_to_the_other_predictors(run):
    table = cohort(200, 6, signal=0.5)
    table["f0"] += 1.5 * (table.label == "yes")
    results = assert_as_dropped(run, table, reducer={"name": "anova", "k": 1})
    assert "Rests on: f0; AUC" in verdict(results)


def test_one_predictor_is_named_and_not_refitted(run):
    said = verdict(run(dataset=entry(cohort(100), features=["f1"])))
    assert "Rests on: f1 alone. Was it known at the time of prediction?" in said


def test_a_failed_refit_still_names_them(run, monkeypatch):
    def fit(trainer, model):
        if not trainer.data.X.std(axis=0).all():
            raise ValueError("a constant")
        return real(trainer, model)

    real = Trainer.fit
    monkeypatch.setattr(Trainer, "fit", fit)
    assert "could not be tested without them. Were" in verdict(run(dataset=entry(cohort(100))))


def test_the_refits_are_stored(run, fits):  # noqa: F811
    spec = {"dataset": entry(cohort(100, 6)), "cv": {"folds": 5}, "repeats": 3}
    first = run(**spec)
    assert len(fits) == 1 + 15 + 5 + 15  # The first is for the equation.
    assert verdict(run(first.folder, **spec)) == verdict(first)
    assert verdict(medbench.rebuild(first.folder)) == verdict(first) and len(fits) == 36
    assert "Rests" not in verdict(run(**spec, importance=False))


def test_a_label_made_from_the_predictors_gets_a_caveat(run):
    items = pd.DataFrame(np.random.default_rng(0).integers(2, size=(400, 12))).add_prefix("q")
    table = items.assign(label=np.where(items.sum(axis=1) > 6, "yes", "no"))
    assert "99.5% or more is unusual" in verdict(run(dataset=entry(table), importance=False))
    assert "unusual" not in verdict(run(dataset=entry(clinic())))


@pytest.mark.parametrize("marked", ["yes", "no"])
def test_a_gap_in_one_class_gets_a_caveat(marked):
    table = cohort(200)
    table.loc[table.index[table.label == marked][:36], "f3"] = np.nan
    (caveat,) = (x.message for x in load(table).findings if x.code == "giveaway")
    assert re.match("A missing value of 'f3' gives the outcome away", caveat)
    table.loc[table.index[table.label != marked][:10], "f3"] = np.nan
    assert not [x for x in load(table).findings if x.code == "giveaway"]


def test_a_top_grade_of_cases_alone_is_kept_but_such_a_flag_stops():
    table = cohort(400).assign(label=np.where(np.arange(400) % 4, "no", "yes"))
    grade = np.random.default_rng(0).integers(2, size=400)
    grade[table.index[table.label == "yes"][::3]] = 2
    assert [x.level for x in load(table.assign(x=grade)).findings if "'x'" in x.message] == [
        "caveat"
    ]
    assert stop_of(table.assign(x=grade // 2)).fix == {"drop": ("x",)}


def test_a_predictor_that_the_model_never_reads_is_not_named(run):
    table = cohort(200, 6, signal=0).assign(f0=lambda x: x.f0 + 4 * (x.label == "yes"))
    model = {"name": "lasso", "max_features": 1}
    assert named(run(dataset=entry(table), model=model)) == ["f0"]
