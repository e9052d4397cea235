"""Each sentence of the methods paragraph, on predictions with known figures."""

from dataclasses import replace

import numpy as np
import pytest
from statsmodels.stats.multitest import multipletests

from medbench.report.document import compose
from medbench.report.renderers.markdown import render_markdown
from medbench.report.sections.methods import methods_sentences
from medbench.spec.experiment import CV, Step, Threshold
from tests.report.fixed import LEAKY, analysis_of, cell, margins

GOOD, CLOSE = cell("good", margins(10)), cell("close", margins(11, seed=1))
POOR, COIN = cell("poor", margins(35, seed=2)), cell("coin", margins(50, seed=3))


def methods(*cells, **fields):
    return list(methods_sentences(analysis_of({"cells": cells or [GOOD], **fields})))


def test_permutations_are_stated():
    shuffles = [margins(50, seed) for seed in range(9)]
    good = cell("good", margins(10), permuted=shuffles)
    assert "The whole pipeline was rerun on 9 permutations of the labels." in methods(good)


def test_a_leaky_cell_is_marked_and_never_leads():
    cells = [POOR, cell("perfect", margins(0), LEAKY)]
    text = render_markdown(compose(analysis_of({"cells": cells}), "files").blocks)
    assert "| anova + perfect (leaky) | 100.0" in text
    assert "anova + perfect (leaky): leaky: the reducer saw the test rows" in text
    assert (
        "The exception is anova, fitted before cross-validation to show that leak; those results"
        " are marked as leaky and were not ranked."
    ) in methods(*cells)


def test_ranks_across_datasets_count_an_external_test_once():
    cohorts = [{"name": f"d{x} (external)", "cells": [GOOD, POOR, COIN]} for x in range(6)]
    again = {"name": "other", "dataset": "d0 (external)", "cv": CV(scheme="fixed")}
    analysis = analysis_of(*cohorts, cohorts[0] | again)
    assert "Across datasets we used Friedman's test" in " ".join(methods_sentences(analysis))


def test_the_methods_paragraph():
    assert methods(GOOD, cell("tuned", margins(12), step=Step("knn", tune={"k": [1, 9]}))) == [
        "We evaluated good (k nearest neighbours; k = 3) and tuned (k nearest neighbours; k tuned"
        " over 1, 9).",
        "On clinic (200 samples, 7 features, 2 classes) we used stratified 5-fold"
        " cross-validation.",
        "Any scaling that a model needed was fitted on training samples only.",
        "Tuned options were chosen by accuracy in cross-validation within each training set (up"
        " to 5 folds).",
        "Decisions followed the method's own rule.",
        "Metrics pool each repeat's test predictions, as does a subgroup's AUC; the overall AUCs"
        " are means over splits.",
        "We give 95% intervals (Wilson's at an effective sample size for proportions, and from"
        " DeLong's placements on the probit scale for the AUC) from the variation between"
        " patients, allowing for each patient's part in training the other fits.",
        "That allowance is medbench's own: it multiplies variances by 1.5 to 2.5,"
        " the more the weaker the signal. The factors were set by"
        " simulation, and are smaller for an existing score.",
        "Methods were compared with the leader on accuracy by the variance-inflated paired t"
        " test, adjusted for their number and for its having been picked.",
        "The leader's estimate was corrected for the optimism of picking the best.",
        "Analyses used medbench 9.9 (Python 3.11, NumPy 2.0, SciPy 1.15) with seed 4.",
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
        ({"threshold": "youden"}, "Decisions used the cut-off of largest Youden's index in"),
        ({"threshold": 0.2}, "Decisions used a cut-off of 0.2 on the risk."),
        (
            {"threshold": Threshold(specificity=0.9)},
            "the cut-off for a specificity of at least 0.9 in",
        ),
        (
            {"class_weight": "balanced"},
            "Classes were weighted inversely to their size in m, and any risks",
        ),
        ({"reducer": replace(LEAKY, fit_on="train")}, "Features were reduced by anova (ANOVA"),
    ],
)
def test_each_setting_has_its_sentence(settings, sentence):
    assert sentence in " ".join(methods(cell("m", margins(10), **settings)))
    assert sentence not in " ".join(methods(cell("m", margins(10))))


def test_comparisons_with_the_reference_are_adjusted_by_holms_method():
    others = [cell(f"m{x}", margins(x, seed=x)) for x in (21, 24, 27, 30)]
    (cohort,) = analysis_of({"cells": [POOR, *others]}, reference="poor").cohorts
    raw, adjusted = np.array([(x.comparison.p, x.p_adjusted) for x in cohort.contrasts]).T
    assert adjusted == pytest.approx(multipletests(raw, method="holm")[1])
    assert (adjusted > raw).any()
