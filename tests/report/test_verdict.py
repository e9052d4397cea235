"""Each line of the verdict, on predictions with known figures."""

import re

import numpy as np
import pytest

from medbench.core.findings import Finding
from medbench.report.document import compose
from medbench.report.renderers.markdown import render_markdown
from medbench.report.sections.across import conclusion, standings_table
from medbench.spec.experiment import CV
from tests.report.fixed import LEAKY, N, Y, analysis_of, cell, margins
from tests.verdicts import cohort_verdict

GOOD, CLOSE = cell("good", margins(10)), cell("close", margins(11, seed=1))
POOR, COIN = cell("poor", margins(35, seed=2)), cell("coin", margins(50, seed=3))
BASELINE = "majority baseline (accuracy 50.0%)."


def verdict(*cells, run={}, label="", **fields):  # noqa: B006
    text = cohort_verdict(analysis_of({"cells": cells, **fields}, **run).cohorts[0])
    lines = re.sub(r"\([\d.]+ to [\d.]+\)", "(CI)", text).split("\n")
    return [x.removeprefix(f"{label}: ") for x in lines if x.startswith(label)]


def test_one_model_on_one_test_set_has_wilsons_interval():
    (cohort,) = analysis_of({"cells": [GOOD], "cv": CV(scheme="fixed")}).cohorts
    assert cohort_verdict(cohort) == (
        f"Model: good: accuracy 90.0% (85.1 to 93.4). It beats the {BASELINE}\n"
        "Calibration: good gives scores, which are not risks."
    )


def test_the_leader_its_peers_and_the_beaten():
    best, *others = verdict(COIN, CLOSE, GOOD, POOR)[:4]
    pattern = (
        r"Best: good: accuracy 90.0% \(CI\), or 8\d.\d% \(CI\) allowing for the choice among 4."
    )
    assert re.fullmatch(pattern, best)
    assert others == [
        "Compared: close cannot be told apart from good.",
        "Compared: good beats poor and coin.",
        f"Compared: coin does not clearly beat the {BASELINE}",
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
    assert verdict(*cells, label="Compared")[-1].endswith(f"{sentence} {BASELINE}")


def test_permutations_set_the_leader_against_each_shuffles_best():
    shuffles = [margins(50, seed) for seed in range(9)]
    good = cell("good", margins(10), permuted=shuffles)
    lucky = cell("lucky", margins(30), permuted=[margins(5), *shuffles[1:]])
    assert verdict(good, label="Compared") == [
        "Against 9 shuffles of the labels, good has p = 0.1."
    ]
    assert verdict(good, lucky, label="Compared")[-1] == (
        "Against the best model on each of 9 shuffles of the labels, good has p = 0.2."
    )


@pytest.mark.parametrize("model", [GOOD, cell("bad", "it broke")])
def test_a_caveat_ends_the_verdict_and_a_note_does_not(model):
    lines = verdict(model, findings=[Finding("a", "A note."), Finding("b", "A caveat.", "caveat")])
    assert lines[-1] == "Caution: A caveat." and "A note." not in " ".join(lines)


def test_a_leaky_model_never_leads():
    assert verdict(POOR, cell("perfect", margins(0), LEAKY))[0].startswith(
        "Model: poor: accuracy 65"
    )


def test_nothing_to_rank():
    broken, failed = cell("broken", "It diverged."), "Failure: broken failed, and is not ranked."
    assert verdict(broken) == ["Failure: No model could be ranked.", failed]
    assert failed in verdict(GOOD, broken)


def test_a_reference_takes_the_leaders_place_in_the_comparisons():
    cells = GOOD, POOR, cell("similar", margins(34, seed=5)), cell("awful", margins(80))
    assert verdict(*cells, run={"reference": "poor"}, label="Compared")[:3] == [
        "good is better than the reference, poor.",
        "similar is not clearly different from the reference.",
        "awful is worse than the reference.",
    ]


def test_forty_more_models_cannot_hide_a_large_gap():
    others = [cell(f"m{x}", margins(21 + x % 3, seed=x)) for x in range(40)]
    lines = verdict(cell("best", margins(20)), COIN, *others, cv=CV(folds=4))
    assert "Compared: best beats coin." in lines


def test_the_time_shown_is_all_that_training_took():
    assert "| 250 ms |" in render_markdown(compose(analysis_of({"cells": [GOOD]}), "files").blocks)


BY_SITE = {"cv": CV(scheme="loo", by="site", folds=4), "sites": np.repeat(list("ABCD"), N // 4)}


def test_a_marker_that_fails_at_a_site_is_reported_as_that():
    margin = margins(0)
    margin[:50] *= -1
    margin[50:100] = np.tile([1, 1, -1, -1], 13)[:50]
    assert verdict(cell("m", margin), label="Sites", **BY_SITE) == [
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
    known, keys = cell("m", 2 * site - 1 + rng.normal(0, 0.1, N)), {"sites": site.astype(str)}
    cause, within, bar = verdict(known, run={"metric": "auc"}, label="Sites", **keys)
    assert cause == "The outcome differs by site, so a model can score by telling sites apart."
    assert re.fullmatch(r"Within sites, m has AUC [345]\d.\d% \(CI\).", within)
    assert bar == "m does not clearly beat chance within sites."
    assert cause in verdict(cell("m", margins(0)), label="Sites", **keys)


def overall(*cohorts, **settings):
    return "\n".join(x.text for x in conclusion(analysis_of(*cohorts, **settings)))


def test_ranks_across_datasets_count_an_external_test_once():
    cohorts = [{"name": f"d{x}", "cells": [GOOD, POOR, COIN]} for x in range(6)]
    again = cohorts[0] | {"name": "other", "dataset": "d0", "cv": CV(scheme="fixed")}
    assert overall(*cohorts, again).startswith(
        "Across 6 datasets, good has the best mean rank (1.0 of 3). The models differ (Friedman's"
    )
    assert "could differ by chance" in overall(*cohorts[:2])
    cohorts[1]["cells"] = [GOOD, POOR, COIN, CLOSE]
    assert "figure on some dataset: close." in (text := overall(*cohorts))
    assert "good beats every other model on d0, d2, d3, d4 and d5.\nOn the other datasets" in text


@pytest.mark.parametrize("reference", [None, "good", "poor"])
def test_two_models_are_concluded_on_by_their_wins(reference):
    cohorts = [{"name": f"d{x}", "cells": [POOR, GOOD]} for x in range(7)]
    assert overall(*cohorts, reference=reference).startswith(
        "Across 7 datasets, good has the higher accuracy on 7 and poor on 0. The models differ"
        " (Wilcoxon's test, p = 0.016)."
    )


@pytest.mark.parametrize(("reference", "record"), [(None, "0, 0, 7"), ("coin", "7, 0, 0")])
def test_the_table_across_datasets(reference, record):
    cohorts = [{"name": f"d{x}", "cells": [POOR, GOOD, COIN]} for x in range(7)]
    analysis = analysis_of(*cohorts, reference=reference)
    table = standings_table(analysis, analysis.across)
    assert table.header == ["Dataset", "good", "poor", "coin"]
    right = np.sign(POOR[2]) == 2 * Y - 1
    sd = 100 * right.reshape(5, -1).mean(axis=1).std(ddof=1)
    # Seven wins of seven have p = 2/128, and Holm doubles it for two comparisons.
    expected = [f"65.0 ({sd:.1f})", "250 ms", "2.00", record, "0.016", "0.031"]
    assert [str(row[2]) for row in table.rows[-6:]] == expected
    assert [x.is_best for x in table.rows[0][1:]] == [True, False, False]


def test_several_datasets_get_one_table_and_one_conclusion_that_keeps_each_warning():
    doubt = {"findings": [Finding("b", "A caveat.", "caveat")]}
    cohorts = [{"name": f"d{x}", "cells": [GOOD, COIN]} | doubt for x in range(3)]
    blocks = compose(analysis_of(*cohorts), "terminal").blocks
    (table,), (said,) = ([x for x in blocks if hasattr(x, y)] for y in ("rows", "lines"))
    assert [row[-1] for row in table.rows] == ["250 ms"] * 6
    assert [x.text for x in said.lines if x.label == "Caution"] == [
        f"d0, d1, d2: coin does not clearly beat the {BASELINE}",
        "d0, d1, d2: A caveat.",
    ]


def test_a_label_that_is_no_noun_is_quoted_in_a_sentence():
    cells = cell("with troponin", margins(10)), cell("withers", margins(35, seed=2))
    assert verdict(*cells, label="Compared")[0].startswith("“with troponin” beats withers.")
