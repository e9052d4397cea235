"""What is concluded about chance, sites, subgroups and an external test."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from medbench.analysis.sites import by_site, confounding, transfer, within_sites
from medbench.analysis.subgroups import Breakdown, Level, breakdowns
from medbench.analysis.verdicts import against_baseline, chance_level
from medbench.spec.experiment import CV
from medbench.stats.evaluation import Evaluation
from medbench.stats.heterogeneity import heterogeneity_p
from tests.frames import cohort, entry
from tests.report.fixed import N, Y, analysis_of, cell, margins
from tests.stats.designs import counted, evaluate
from tests.verdicts import cohort_verdict

FIXED = CV(scheme="fixed")


def cohort_of(*cells, metric="accuracy", **fields):
    return analysis_of({"cells": cells, **fields}, metric=metric).cohorts[0]


def test_a_cell_that_beats_chance_alone_may_not_as_the_best_of_many():
    lucky = cell("lucky", margins(42))
    assert against_baseline(cohort_of(lucky, cv=FIXED)).weak == []
    others = [cell(f"m{x}", margins(50, x)) for x in range(1, 8)]
    assert len(against_baseline(cohort_of(lucky, *others, cv=FIXED)).weak) == 8


def test_chance_is_the_commoner_test_class_or_one_over_the_classes(run):
    train, test = cohort(40).sort_values("label")[:30], cohort(60, seed=1).sort_values("label")[20:]
    (found,) = run(
        dataset=entry(train, test={"path": test}), model="knn", cv="fixed"
    ).analysis.cohorts
    levels = [chance_level(found, x) for x in ("accuracy", "balanced_accuracy", "auc", "ppv")]
    assert levels == [0.75, 0.5, 0.5, None]
    (found,) = run(dataset="iris", model="knn", cv="holdout", metric="f1").analysis.cohorts
    assert against_baseline(found)[:2] == ("balanced_accuracy", pytest.approx(1 / 3))


def sites_with(n_matching):
    """Of each class's 100 rows, this many are at the site of that class."""
    return np.where(np.arange(N) // 2 < n_matching, Y, 1 - Y)


@pytest.mark.parametrize(
    ("n_matching", "lift", "confounded"),
    [(60, 9, True), (58, 9, False), (70, 0, True), (97, 9, True), (98, 9, True), (100, 9, True)],
)
def test_sites_confound_if_the_outcome_differs_whatever_the_scores(n_matching, lift, confounded):
    site = sites_with(n_matching)
    score = np.random.default_rng(0).normal(size=N) + 0.3 * Y + lift * site
    found = cohort_of(cell("m", score), sites=site.astype(str), cv=FIXED)
    assert bool(confounding(found)) == confounded
    assert ("The outcome follows the site" in cohort_verdict(found)) == (n_matching >= 98)
    if n_matching >= 98:
        assert "beat" not in cohort_verdict(found)
        return
    within = np.mean([roc_auc_score(Y[site == x], score[site == x]) for x in (0, 1)])
    assert within_sites(found, found.cells[0]).value("auc") == pytest.approx(within)
    p = stats.chi2_contingency(stats.contingency.crosstab(site, Y).count, correction=False).pvalue
    assert (p < 0.01) == confounded


def test_repeats_do_not_make_the_outcome_differ_by_site(run):
    site = sites_with(58)
    table = cohort(N, 1, signal=0).assign(label=Y, centre=site)
    table["f0"] += 5 * site
    spec = {"model": "logistic", "cv": {"folds": 2}, "repeats": 3}
    assert not confounding(run(dataset=entry(table, site="centre"), **spec).analysis.cohorts[0])


def left_out(*n_wrong):
    """Sites of 40 patients with this many mistakes each."""
    wrong = np.arange(N) % 40 < np.repeat(n_wrong, 40)
    score = np.where(wrong, -1, 1) * (Y - 0.5)
    cv = CV(scheme="loo", by="site", folds=5)
    return cohort_of(cell("m", score), cv=cv, sites=np.repeat(list("ABCDE"), 40))


@pytest.mark.parametrize(
    ("n_wrong", "reversed_at", "failed_at"),
    [
        ((0, 0, 0, 20, 36), ["E"], ["D"]),
        # Below chance at the 5% level, but not as one of five sites.
        ((0, 0, 0, 0, 28), [], ["E"]),
        ((20, 20, 18, 18, 22), [], []),
    ],
)
def test_a_site_is_named_only_where_the_model_clearly_fails(n_wrong, reversed_at, failed_at):
    found = transfer(left_out(*n_wrong))
    assert (found.reversed, found.failed) == (reversed_at, failed_at)


def test_a_site_that_is_left_out_is_a_test_set_of_its_own():
    found = left_out(0, 4, 8, 12, 16)
    expected = stats.binomtest(32, 40).proportion_ci(method="wilson")
    assert by_site(found, found.cells[0])["C"].limits("accuracy") == pytest.approx(tuple(expected))
    assert "about another; at these, the AUC of m ran from 60.0% to 100.0%" in cohort_verdict(found)
    (sites,) = breakdowns(found, found.cells[0])
    assert [(x.name, x.n_patients, x.n_events) for x in sites.levels] == [
        (x, 40, 20) for x in "ABCDE"
    ]


@pytest.mark.parametrize(("ill", "well", "shown"), [(10, 10, True), (9, 50, False), (50, 9, False)])
def test_a_subgroup_needs_ten_patients_with_the_outcome_and_ten_without(ill, well, shown):
    y, score = counted(ill - 2, 2, 2, well - 2)
    twice = evaluate(np.tile(y, 2), np.tile(score, 2), "resampled", repeats=2)
    level = Level("", twice)
    assert (level.n_events, np.isfinite(level.estimate("auc").value)) == (ill, shown)


def test_without_a_positive_class_the_events_are_all_but_the_commonest():
    y = np.repeat([0, 1, 2], [5, 20, 8])
    assert Level("", evaluate(y, np.eye(3)[y], positive=None)).n_events == 13


def test_subgroups_differ_on_the_measures_own_scale_and_small_ones_take_no_part():
    tables = (10, 30, 30, 10), (17, 23, 23, 17), (5, 0, 0, 50)
    levels = [Level("", evaluate(*counted(*x))) for x in tables]
    expected = heterogeneity_p([x.estimate("mcc") for x in levels[:2]], -1)
    assert 0.01 < Breakdown("", levels).p_difference("mcc") == expected < 0.05


def test_the_verdict_names_the_classes_that_the_test_rows_lack():
    found = cohort_of(cell("m", margins(10)))
    rows = replace(found.rows, outcome=replace(found.outcome, y=np.zeros(N, int)))
    assert "lack 'ill', so these figures cannot" in cohort_verdict(
        cohort_of(cell("m", Y - 2.0), rows=rows)
    )
    three = replace(found.rows, outcome=replace(found.outcome, classes=("well", "ill", "frail")))
    wider = cohort_of(cell("m", margins(10)), rows=three)
    assert "lack 'frail', so these figures say nothing of finding it" in cohort_verdict(wider)


def test_the_figure_within_sites_is_the_leaders_and_sites_that_are_left_out_need_none():
    site, rng = sites_with(80), np.random.default_rng(0)
    cells = [cell(f"m{x}", rng.normal(size=N) + x * Y + 9 * site) for x in (0, 1)]
    found = cohort_of(*cells, sites=site.astype(str), cv=FIXED, metric="auc")
    assert against_baseline(found).within_sites == within_sites(found, found.cells[1]).estimate(
        "auc"
    )
    cv = CV(scheme="loo", by="site", folds=2)
    found = cohort_of(*cells, sites=site.astype(str), cv=cv)
    assert against_baseline(found).within_sites is None
    assert "The outcome differs by site" in cohort_verdict(found)


def test_cells_without_a_figure_are_named_and_never_said_to_beat_chance():
    found = cohort_of(cell("m", margins(10)), cell("never", Y - 2.0), metric="ppv")
    assert "never has no PPV to be ranked by." in cohort_verdict(found)
    found = cohort_of(cell("m", margins(0)), sites=Y.astype(str))
    assert against_baseline(found).weak == found.cells


def test_balanced_accuracy_stands_in_across_datasets_where_no_split_has_an_auc():
    cells = [cell(f"m{x}", margins(x)) for x in (5, 9)]
    cohorts = [{"name": x, "cells": cells, "cv": CV(folds=N)} for x in "ab"]
    analysis = analysis_of(*cohorts, metric="auc")
    assert analysis.across.metric == "balanced_accuracy"
    assert not analysis.cohorts[0].is_whole_study


def test_a_site_is_judged_by_balanced_accuracy_if_the_model_gives_no_scores():
    found = left_out(0, 0, 0, 0, 36)
    (only,) = found.cells
    only.predictions = replace(only.predictions, kind="vote")
    only.evaluation = Evaluation(only.predictions)
    result = transfer(found)
    assert (result.measure, result.reversed) == ("balanced_accuracy", ["E"])
