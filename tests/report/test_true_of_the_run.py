"""The methods paragraph, the verdict and the captions tell only what took place."""

from dataclasses import replace
from typing import get_args

import numpy as np
import pandas as pd
import pytest

import medbench
from medbench.analysis.runs import Analysis
from medbench.core.options import OnlyIf, idle_options, options_of
from medbench.report.figures.discrimination import confusion_matrices, roc_curves
from medbench.report.figures.trends import feature_stability, sweeps
from medbench.report.methods.settings import settings_rows
from medbench.report.sections.methods import methods_sentences
from medbench.spec.building import METHODS
from medbench.spec.experiment import CV, Step
from medbench.storage.store import open_store
from tests.report.fixed import LEAKY, analysis_of, cell, margins
from tests.report.test_methods import GOOD, methods


@pytest.mark.parametrize(
    ("name", "settings", "idle"),
    [
        ("logistic", {"penalty": ["none"], "splines": [[]]}, {"C", "knots"}),
        ("logistic", {"penalty": ["l2"], "splines": [["age"]]}, {"impute", "imputations"}),
        ("svm", {"kernel": ["rbf"]}, {"degree", "coef0"}),
        ("pca", {"k": [5]}, {"variance"}),
        ("pso_kelm", {"search": ["hyperparameters"]}, {"hidden", "activation", "init"}),
        ("pso_elm", {"hidden": [5]}, set()),
    ],
)
def test_idle_options(name, settings, idle):
    assert idle_options(METHODS[name], settings) == idle


def test_each_switch_is_an_option_of_some_method_that_carries_its_mark():
    found = {}
    for options in map(options_of, METHODS.values()):
        for name, option in options.items():
            for mark in get_args(option.annotation):
                if isinstance(mark, OnlyIf):
                    found[name, mark] = found.get((name, mark)) or mark.switch in options
    assert found and all(found.values())


def test_the_table_of_settings_omits_idle_options():
    def sentence(name, options, **tune):
        return settings_rows([cell("m", margins(10), step=Step(name, options, tune))[0]])[0][2]

    assert sentence("svm", {"kernel": "rbf", "degree": 3}) == "kernel = rbf"
    assert "degree = 3" in sentence("svm", {"degree": 3}, kernel=["rbf", "poly"])
    assert "degree = 3" in sentence("mine.Net", {"kernel": "rbf", "degree": 3})


@pytest.mark.parametrize(
    ("options", "told"),
    [({"C": "auto"}, True), ({"C": 1.0}, False), ({"C": "auto", "penalty": "none"}, False)],
)
def test_the_paragraph_tells_how_a_penalty_was_picked(tmp_path, options, told):
    spec = {"dataset": "diabetes", "model": {"name": "logistic", **options}, "cv": "holdout"}
    analysis = medbench.run(spec, tmp_path, report=False, importance=False).analysis
    assert ("marginal likelihood" in " ".join(methods_sentences(analysis))) == told
    # A searched penalty does not earn the narrower interval of a plain regression.


def test_a_cut_off_on_the_risk_tells_of_the_calibration_that_it_needs():
    for name, is_calibrated in (("svm", True), ("naive_bayes", False)):
        text = " ".join(methods(cell("m", margins(10), step=Step(name), threshold=0.2)))
        assert ("Platt" in text) == is_calibrated


@pytest.mark.parametrize(("cv", "averaged"), [(CV(scheme="fixed"), False), (CV(folds=5), True)])
def test_one_test_set_has_no_means_over_splits(cv, averaged):
    (cohort,) = analysis_of({"cells": [GOOD], "cv": cv}).cohorts
    (roc,), (confusion,) = roc_curves(cohort), confusion_matrices(cohort)
    assert ("over splits" in roc.caption) == averaged
    assert ("over splits" in " ".join(methods(cv=cv))) == averaged
    assert "a repeat" not in confusion.caption


def test_a_hold_out_is_told_as_it_was_set():
    cv = CV(scheme="holdout", folds=5, test_size=0.125)
    assert "hold-out of 12.5% of the patients" in " ".join(methods(cv=cv))


def test_a_leak_is_the_exception_to_fitting_on_training_samples():
    (cohort,) = analysis_of({"cells": [GOOD]}).cohorts
    cells, gaps = [cell("m", margins(10), LEAKY)], replace(cohort.data, missing=True)
    text = " ".join(methods_sentences(analysis_of({"cells": cells, "data": gaps}, robust=True)))
    assert "were not ranked. Otherwise, all scaling" in text and "with an indicator" in text


def cohort_of(tmp_path, **spec):
    spec = {"dataset": "wine", "model": "naive_bayes", "cv": {"folds": 2}} | spec
    medbench.run(spec, out=tmp_path / "out", jobs=1, report=False, importance=False)
    with open_store(tmp_path / "out") as store:
        return Analysis(store.run(), store.results).cohorts[0]


@pytest.mark.parametrize(
    ("shares", "names"),
    [
        ([1], ["fair", "early (leaky)"]),
        (
            [0.5, 1],
            [
                "fair at 50% labels",
                "fair at 100% labels",
                "early at 50% labels (leaky)",
                "early at 100% labels (leaky)",
            ],
        ),
    ],
)
def test_a_figure_of_features_names_its_leak_and_its_share_of_labels(tmp_path, shares, names):
    fair = {"name": "anova", "k": 3, "as": "fair"}
    reducers = [fair, fair | {"as": "early", "fit_on": "all"}]
    cohort = cohort_of(tmp_path, reducer=reducers, cv={"folds": 2, "labelled": shares})
    figures = list(feature_stability(cohort))
    titles = [figure.figure.axes[0].get_title() for figure in figures]
    assert sorted(titles) == sorted(names)
    assert all(f"that {x} chose" in y.caption for x, y in zip(titles, figures, strict=True))


def test_a_sweep_says_when_it_leaves_lines_out(tmp_path):
    model = {"name": "knn", "sweep": {"k": list(range(1, 9)), "weights": ["uniform", "distance"]}}
    by_k, by_weights = sweeps(cohort_of(tmp_path, model=model))
    assert "are shown" not in by_k.caption
    assert "The best 7 of 8 lines are shown." in by_weights.caption


def test_a_test_file_of_one_class_shows_no_added_value(tmp_path):
    rng = np.random.default_rng(0)
    y = rng.permutation([0, 1] * 60)
    table = pd.DataFrame({"x": rng.normal(y), "risk": rng.random(120), "y": y})
    table[:80].to_csv(tmp_path / "train.csv", index=False)
    table[80:].query("y == 0").to_csv(tmp_path / "test.csv", index=False)
    spec = {
        "dataset": {"path": str(tmp_path / "train.csv"), "test": str(tmp_path / "test.csv")},
        "model": ["logistic", {"name": "score", "column": "risk"}],
        "reference": "score",
        "cv": {"scheme": "fixed"},
    }
    spec["dataset"]["label"] = "y"
    medbench.run(spec, out=tmp_path / "out", jobs=1, report=False)
    text = (tmp_path / "out" / "summary.md").read_text()
    assert "so these figures cannot show that the classes are told apart" in text
    assert "Against the reference" not in text


def test_a_wide_table_without_a_label_names_its_last_column():
    table = pd.DataFrame(np.random.default_rng(0).random((20, 30))).add_prefix("x")
    with pytest.raises(medbench.MedbenchError, match="The last is x29"):
        medbench.run({"dataset": {"path": table}, "model": "logistic"}, jobs=1)


def test_a_score_alone_speaks_of_no_training(tmp_path):
    y = np.arange(60) % 2
    table = pd.DataFrame({"marker": np.random.default_rng(0).normal(y), "y": y})
    spec = {
        "dataset": {"path": table, "label": "y"},
        "model": {"name": "score", "column": "marker"},
    }
    medbench.run(spec, out=tmp_path / "out", jobs=1, report=False)
    text = (tmp_path / "out" / "summary.md").read_text()
    assert "with the median as the cut-off" in text
    assert "training" not in text.replace("Test against training patients", "")
