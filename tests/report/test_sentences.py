"""Each sentence of the verdict and of the methods paragraph, on predictions with known figures."""

import re
from dataclasses import replace

import numpy as np
import pytest
from statsmodels.stats.multitest import multipletests

from medbench.core.findings import Finding
from medbench.report.document import compose
from medbench.report.renderers.markdown import render_markdown
from medbench.report.sections.across import across_datasets, standings_table
from medbench.report.sections.methods import methods_sentences
from medbench.report.sections.verdict import cohort_verdict
from medbench.spec.experiment import CV, Step, Threshold
from tests.report.fixed import LEAKY, N, Y, analysis_of, cell, margins

GOOD, CLOSE = cell("good", margins(10)), cell("close", margins(11, seed=1))
POOR, COIN = cell("poor", margins(35, seed=2)), cell("coin", margins(50, seed=3))


def verdict(*cells, run={}, **fields):  # noqa: B006
    text = cohort_verdict(analysis_of({"cells": cells, **fields}, **run).cohorts[0])
    text = re.sub(r"or [\d.]+% after", "or less after", text)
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
        "good leads, with accuracy 90.0% (95% CI), or less after allowing for picking the best"
        " of 4.",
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
    broken = cell("broken", "It diverged.")
    assert verdict(broken) == ["No cell could be ranked.", "broken failed, and is not ranked."]
    assert verdict(GOOD, broken)[-1] == "broken failed, and is not ranked."


def test_a_reference_takes_the_leaders_place_in_the_comparisons():
    similar = cell("similar", margins(34, seed=5))
    assert verdict(GOOD, POOR, similar, cell("awful", margins(80)), run={"reference": "poor"})[
        1:4
    ] == [
        "good is better than the reference, poor.",
        "similar is not clearly different from the reference, poor.",
        "awful is worse than the reference, poor.",
    ]


def test_forty_more_cells_cannot_hide_a_large_gap():
    others = [cell(f"m{x}", margins(21 + x % 3, seed=x)) for x in range(40)]
    assert "It beats coin." in verdict(cell("best", margins(20)), COIN, *others, cv=CV(folds=4))


def test_the_time_shown_is_all_that_training_took():
    assert "| 250 ms |" in render_markdown(compose(analysis_of({"cells": [GOOD]}), "files").blocks)


BY_SITE = {"cv": CV(scheme="loo", by="site", folds=4), "sites": np.repeat(list("ABCD"), N // 4)}


def test_a_marker_that_fails_at_a_site_is_reported_as_that():
    margin = margins(0)
    margin[:50] *= -1
    margin[50:100] = np.tile([1, 1, -1, -1], 13)[:50]
    assert verdict(cell("m", margin), **BY_SITE)[2:] == [
        "m fails to transfer: it is worse than chance at site A (AUC 0.0%).",
        "m fails to transfer to site B (AUC 50.0%), though it works elsewhere.",
        "Only 4 sites were tested, which says little about another; at these, the AUC of m ran"
        " from 0.0% to 100.0%.",
        "At a new site, expect m to have AUC 0.0% to 100.0% (95% prediction interval).",
    ]
    assert "transfer" not in " ".join(verdict(GOOD, **BY_SITE))


def test_a_model_that_only_knows_the_site_is_judged_within_sites():
    rng = np.random.default_rng(0)
    site = np.where(rng.random(N) < 0.85, Y, 1 - Y)
    known = cell("m", 2 * site - 1 + rng.normal(0, 0.1, N))
    _, cause, within, bar = verdict(known, sites=site.astype(str), run={"metric": "auc"})
    assert cause == "The outcome differs by site, so a model can score by telling sites apart."
    assert re.fullmatch(r"Within sites, m has AUC [345]\d.\d% \(95% CI\).", within)
    assert bar == "m does not clearly beat chance (AUC 50.0%) within sites."
    assert cause in verdict(cell("m", margins(0)), sites=site.astype(str))


@pytest.mark.parametrize(("n_wrong", "words"), [(50, "fails to transfer"), (30, "does worse here")])
def test_a_fall_on_the_external_test_is_named(n_wrong, words):
    there = {
        "cells": [cell("good", margins(n_wrong))],
        "cv": CV(scheme="fixed"),
        "dataset": "clinic",
    }
    assert cohort_verdict(analysis_of({"cells": [GOOD]}, there).cohorts[1]).endswith(
        f"good, which led in cross-validation, {words}: its accuracy falls from 90.0% to"
        f" {100 - n_wrong}.0%."
    )


def test_a_caveat_is_told_even_if_no_cell_is_ranked():
    caveat = Finding("zeros", "Zeros may be gaps.", "caveat")
    assert verdict(cell("bad", "it broke"), findings=[caveat])[-1] == caveat.message


def test_ranks_across_datasets_count_an_external_test_once():
    cohorts = [{"name": f"d{x} (external)", "cells": [GOOD, POOR, COIN]} for x in range(6)]
    again = {"name": "other", "dataset": "d0 (external)", "cv": CV(scheme="fixed")}
    analysis = analysis_of(*cohorts, cohorts[0] | again)
    assert list(across_datasets(analysis))[1].text.startswith(
        "Across 6 datasets, good has the best mean rank (1.0 of 3). The cells differ (Friedman's"
    )
    assert "Across datasets we used Friedman's test" in " ".join(methods_sentences(analysis))
    cohorts[1]["cells"] = [GOOD, POOR, COIN, CLOSE]
    assert "figure on some dataset: close." in list(across_datasets(analysis_of(*cohorts)))[1].text
    assert "could differ by chance" in list(across_datasets(analysis_of(*cohorts[:2])))[1].text


@pytest.mark.parametrize(("reference", "record"), [(None, "0, 0, 7"), ("coin", "7, 0, 0")])
def test_the_table_across_datasets(reference, record):
    cohorts = [{"name": f"d{x}", "cells": [POOR, GOOD, COIN]} for x in range(7)]
    table = standings_table(analysis_of(*cohorts, reference=reference).across)
    assert table.header == ["Dataset", "good", "poor", "coin"]
    # Seven wins of seven have p = 2/128, and Holm doubles it for two comparisons.
    assert [row[2] for row in table.rows[-5:]] == ["65.0", "2.00", record, "0.016", "0.031"]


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
        "That allowance is medbench's own: it multiplies variances by 1.2 to 2, and those of"
        " differences by 2 to 2.5, the more the weaker the signal. The factors were set by"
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


@pytest.mark.parametrize("n_wrong", [12, 16])
def test_a_fall_within_the_intervals_is_not_called_worse(n_wrong):
    there = {"cells": [cell("good", margins(n_wrong))], "cv": CV(scheme="fixed")}
    analysis = analysis_of({"cells": [GOOD]}, there | {"dataset": "clinic"})
    assert "led in cross-validation" not in cohort_verdict(analysis.cohorts[1])
