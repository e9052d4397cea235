"""Each sentence of the verdict and of the methods paragraph, on predictions with known figures."""

import re
from dataclasses import replace

import pytest

from medbench.core.findings import Finding
from medbench.report.document import compose
from medbench.report.renderers.markdown import render_markdown
from medbench.report.sections.methods import methods_sentences
from medbench.report.sections.verdict import across_datasets, cohort_verdict
from medbench.spec.experiment import CV, Step, Threshold
from tests.report.fixed import LEAKY, analysis_of, cell, margins

GOOD, CLOSE = cell("good", margins(10)), cell("close", margins(11, seed=1))
POOR, COIN = cell("poor", margins(35, seed=2)), cell("coin", margins(50, seed=3))


def verdict(*cells, **fields):
    text = cohort_verdict(analysis_of({"cells": cells, **fields}).cohorts[0])
    return re.split(r"(?<=\.) ", re.sub(r"CI [\d.]+ to [\d.]+", "CI", text))


def methods(*cells, **fields):
    return list(methods_sentences(analysis_of({"cells": cells or [GOOD], **fields})))


def test_one_cell_on_one_test_set_has_wilsons_interval():
    (cohort,) = analysis_of({"cells": [GOOD], "cv": CV(scheme="fixed")}).cohorts
    assert cohort_verdict(cohort) == (
        "good has accuracy 90.0% (95% CI 85.1 to 93.4). It beats the majority baseline"
        " (accuracy 50.0%)."
    )


def test_the_leader_its_peers_and_the_beaten():
    assert verdict(COIN, CLOSE, GOOD, POOR) == [
        "good leads, with accuracy 90.0% (95% CI).",
        "close cannot be told apart from it.",
        "It beats poor and coin.",
        "coin does not clearly beat the majority baseline (accuracy 50.0%).",
    ]


@pytest.mark.parametrize(
    ("cells", "sentence"),
    [
        ([GOOD, CLOSE], "All beat the"),
        ([COIN, cell("die", margins(49))], "None clearly beats the"),
        ([GOOD, COIN, cell("die", margins(51))], "coin and die do not clearly beat the"),
    ],
)
def test_the_baseline(cells, sentence):
    assert verdict(*cells)[-1] == f"{sentence} majority baseline (accuracy 50.0%)."


def test_permutations_set_the_leader_against_each_shuffles_best():
    shuffles = [margins(50, seed) for seed in range(9)]
    good = cell("good", margins(10), permuted=shuffles)
    lucky = cell("lucky", margins(30), permuted=[margins(5), *shuffles[1:]])
    assert verdict(good)[-1] == "Against 9 shuffles of the labels, good has p = 0.1."
    assert verdict(good, lucky)[-1] == (
        "Against the best cell on each of 9 shuffles of the labels, good has p = 0.2."
    )
    assert "The whole pipeline was rerun on 9 permutations of the labels." in methods(good)


def test_a_caveat_ends_the_verdict_and_a_note_does_not():
    findings = [Finding("a", "A note."), Finding("b", "A caveat.", "caveat")]
    sentences = verdict(GOOD, findings=findings)
    assert sentences[-1] == "A caveat." and "A note." not in sentences


def test_a_leaky_cell_is_marked_and_never_leads():
    cells = [POOR, cell("perfect", margins(0), LEAKY)]
    assert verdict(*cells)[0] == "poor has accuracy 65.0% (95% CI)."
    text = render_markdown(compose(analysis_of({"cells": cells}), "files").blocks)
    assert "| anova + perfect (leaky) | 100.0" in text
    assert "anova + perfect (leaky): leaky: the reducer saw the test rows" in text
    assert (
        "The exception is anova, fitted before cross-validation to show that leak; those results"
        " are marked as leaky and were not ranked."
    ) in methods(*cells)


def test_nothing_to_rank():
    assert verdict(cell("broken", "It diverged."))[0] == "No cell could be ranked."


def test_ranks_across_datasets_count_an_external_test_once():
    cohorts = [{"name": f"d{x} (external)", "cells": [GOOD, POOR, COIN]} for x in range(6)]
    again = {"name": "other", "dataset": "d0 (external)", "cv": CV(scheme="fixed")}
    analysis = analysis_of(*cohorts, cohorts[0] | again)
    assert list(across_datasets(analysis))[-1].text.startswith(
        "Across 6 datasets, good has the best mean rank (1.0 of 3). The cells differ (Friedman's"
    )
    assert "Across datasets we used Friedman's test" in " ".join(methods_sentences(analysis))
    assert "could differ by chance" in list(across_datasets(analysis_of(*cohorts[:2])))[-1].text


def test_the_methods_paragraph():
    assert methods(GOOD, cell("tuned", margins(12), step=Step("knn", tune={"k": [1, 9]}))) == [
        "We evaluated good (k nearest neighbours; k = 3) and tuned (k nearest neighbours; k tuned"
        " over 1, 9).",
        "On clinic (200 samples, 7 features, 2 classes) we used stratified 5-fold"
        " cross-validation.",
        "Any scaling that a model needed was fitted on training samples only.",
        "Tuned options were chosen by accuracy in cross-validation within each training set (up"
        " to 5 folds).",
        "Metrics pool each repeat's test predictions, except the AUC and average precision, which"
        " are means over splits.",
        "We give 95% Wilson intervals at an effective sample size from the Nadeau-Bengio corrected"
        " variance, capped at the number of patients.",
        "Methods were compared on accuracy by the corrected resampled t test, with Holm's"
        " adjustment.",
        "Analyses used medbench 9.9 (Python 3.11, NumPy 2.0) with seed 4.",
    ]


@pytest.mark.parametrize(
    ("cv", "words"),
    [
        (CV(folds=4, stratify=False), "we used 4-fold cross-validation."),
        (CV(scheme="holdout", folds=1, test_size=0.3), "stratified random hold-out of 30% of the"),
        (CV(scheme="loo", folds=200), "leave-one-sample-out cross-validation."),
        (CV(scheme="loo", folds=2, by="site"), "leave-one-site-out cross-validation."),
        (CV(scheme="fixed"), "(200 training samples, 7 features, 2 classes) we used a fixed test"),
        (CV(folds=5, labelled=(0.1,)), "keeping 10% of the training labels."),
    ],
)
def test_the_scheme_is_stated_as_it_ran(cv, words):
    assert words in methods(cv=cv)[1]


@pytest.mark.parametrize(
    ("settings", "sentence"),
    [
        ({"calibrate": True}, "Scores of m were calibrated by Platt scaling on cross-validation"),
        ({"threshold": "youden"}, "The threshold of m was set to maximise Youden's index in"),
        ({"threshold": Threshold(specificity=0.9)}, "set for a specificity of at least 0.9 in"),
        ({"class_weight": "balanced"}, "Classes were weighted inversely to their size in m."),
        ({"reducer": replace(LEAKY, fit_on="train")}, "Features were reduced by anova (ANOVA"),
    ],
)
def test_each_setting_has_its_sentence(settings, sentence):
    assert sentence in " ".join(methods(cell("m", margins(10), **settings)))
    assert sentence not in " ".join(methods(cell("m", margins(10))))
