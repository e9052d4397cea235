"""Ranking, comparisons and added value, on hand-made predictions."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit
from sklearn import metrics
from statsmodels.stats.multitest import multipletests

from medbench.analysis.added_value import added_value
from medbench.analysis.cells import prediction_set
from medbench.analysis.importance import importance
from medbench.analysis.runs import Across, standings
from medbench.records.fits import FitResult, ShuffledFit
from medbench.spec.experiment import CV
from tests.frames import cohort, entry
from tests.report.fixed import N, Y, analysis_of, cell, margins
from tests.verdicts import cohort_verdict

FIXED = CV(scheme="fixed")


def one_test_set(*cells, **run):
    return analysis_of({"cells": cells, "cv": FIXED}, **run).cohorts[0]


def first_wrong(n_wrong):
    """Each cell's mistakes include those of every better one."""
    return np.where(np.arange(N) < n_wrong, -1, 1) * (Y - 0.5)


def test_equal_cells_are_ranked_by_name_whatever_their_order():
    cells = [cell(x, margins(10)) for x in "bca"]
    assert [x.label for x in one_test_set(*cells).ranked] == ["a", "b", "c"]


@pytest.mark.parametrize("reference", [None, "m30"])
def test_each_pair_has_holms_p_and_only_the_verdicts_pairs_have_its_own(reference):
    found = one_test_set(
        *(cell(f"m{x}", margins(x, x)) for x in (30, 15, 22, 26)), reference=reference
    )
    raw = [x.comparison.p for x in found.pairs]
    assert len(raw) == 6 and all(x.comparison.difference > 0 for x in found.pairs)
    assert [x.p_holm for x in found.pairs] == pytest.approx(multipletests(raw, method="holm")[1])
    for pair in found.pairs:
        is_used = (reference or "m15") in (pair.a.label, pair.b.label)
        assert (pair.p_adjusted >= pair.comparison.p) == is_used


@pytest.mark.parametrize("reference", [None, "best"])
def test_a_gap_that_passes_only_without_adjustment_is_no_finding(reference):
    pair = cell("best", first_wrong(20)), cell("next", first_wrong(26))
    (alone,) = one_test_set(*pair, reference=reference).contrasts
    assert alone.differs and alone.p_adjusted == pytest.approx(2 / 2**6)
    others = [cell(f"m{x}", margins(11, x)) for x in range(4)]
    assert "beats next" not in cohort_verdict(
        found := one_test_set(*pair, *others, reference=reference)
    )
    assert not any(x.differs for x in found.contrasts)


def test_the_verdict_takes_the_luck_out_of_the_leaders_figure():
    found = one_test_set(*(cell(f"m{x}", margins(x, x)) for x in (47, 50, 53)))
    value, _, low, high = found.contests[0].corrected_estimate
    assert low < 0.47 < value < 0.51 < 0.53 < high
    assert "accuracy 53.0%" in (verdict := cohort_verdict(found))
    assert (
        f"or {value:.1%} ({100 * low:.1f} to {100 * high:.1f}) allowing for the choice" in verdict
    )


def test_a_long_list_of_beaten_cells_starts_with_the_largest_gap():
    cells = [cell(f"m{x}", first_wrong(x)) for x in (0, 20, 30, 40, 50, 60, 70)]
    assert "m0 beats m70, m60" in cohort_verdict(one_test_set(*cells))


def test_cells_compete_only_with_those_that_had_the_same_share_of_labels(run):
    cv = {"scheme": "holdout", "labelled": [0.4, 0.6, 0.8, 1]}
    results = run(dataset=entry(cohort()), model=["logistic", "knn"], cv=cv)
    (found,) = results.analysis.cohorts
    shares = [[x.cell.labelled for x in contest.cells] for contest in found.contests]
    assert shares == [[x, x] for x in cv["labelled"]]
    verdict = cohort_verdict(found)
    assert [f"at {x}% labels: AUC" in verdict for x in (40, 60, 80, 100)] == [1, 0, 0, 1]
    assert set(results.comparisons.test) == {"DeLong"}


@pytest.mark.parametrize(("threshold", "at"), [("auto", 0.5), (0.2, 0.2)])
def test_added_value_is_the_cell_less_the_reference_at_the_clinical_threshold(run, threshold, at):
    table = cohort(100, 3).assign(
        f2=np.random.default_rng(1).normal(size=100),
        new=lambda x: expit(2 * x.f0 - 1.5),
        old=lambda x: expit(x.f1 / 3),
    )
    models = [
        {"name": "score", "column": x, "as": x, "threshold": threshold} for x in ("old", "new")
    ]
    models.append({"name": "score", "column": "f2", "as": "marker"})
    results = run(dataset=entry(table), model=models, reference="old")
    (found,), ill = results.analysis.cohorts, table.label == "yes"
    gains = {x.contrast.a.label: x for x in added_value(found, found.contests[0])}

    def net_benefit(ill, risk):
        return np.mean(ill & (risk >= at)) - np.mean(~ill & (risk >= at)) * at / (1 - at)

    peers = metrics.roc_auc_score, metrics.brier_score_loss, net_benefit
    expected = [peer(ill, table.new) - peer(ill, table.old) for peer in peers]
    assert [x.difference for x in gains["new"][1:]] == pytest.approx(expected)
    gain, verdict = gains["new"].net_benefit, cohort_verdict(found)
    assert f"at a risk of {at:.1%} by " in verdict
    assert f"per 100 patients ({100 * gain.lo:.1f} to {100 * gain.hi:.1f})" in verdict
    assert gains["marker"].brier is gains["marker"].net_benefit is None


def test_a_better_model_of_the_same_predictors_is_never_said_to_add_value():
    cells = [cell(f"m{x}", margins(x)) for x in (5, 25, 45)]
    verdict = cohort_verdict(one_test_set(*cells, reference="m25"))
    assert "m5 is better than the reference" in verdict and " add" not in verdict
    verdict = cohort_verdict(one_test_set(*cells, reference="m5"))
    assert "Against the reference, m25 changes AUC by -" in verdict


def test_past_200_cells_the_pairs_are_the_verdicts_with_the_better_cell_first():
    cells = [cell(f"m{x}", first_wrong(x % 60)) for x in range(201)]
    pairs = one_test_set(*cells, reference="m30").pairs
    assert len(pairs) == 200 and all(x.comparison.difference >= 0 for x in pairs)


def test_scores_are_risks_only_if_they_are_in_every_split():
    design = one_test_set(cell("m", margins(5))).design
    risks = FitResult(y_pred=Y[:100], scores=np.eye(2)[Y[:100]], probabilities=True)
    others = risks, replace(risks, probabilities=False), replace(risks, votes=True)
    kinds = [prediction_set(design, slice(None), [risks, x]).kind for x in others]
    assert kinds == ["probability", "score", "vote"]


def test_a_permutation_that_fails_counts_against_the_cell():
    found = one_test_set(cell("m", margins(5), permuted=[margins(50), "It broke.", margins(50, 1)]))
    (only,) = found.cells
    assert only.p_chance("accuracy") == 2 / 4
    assert "1 permutations gave no figure" in only.findings[-1].message
    (only,) = (
        analysis_of({"cells": [cell("m", margins(5), permuted=[margins(50), "No."])]})
        .cohorts[0]
        .cells
    )
    worked, failed = only.cell.permuted_keys
    assert np.isnan(only.measure_permuted(worked[:-1] + failed[-1:]))


def test_a_summarys_sizes_and_accuracies_are_means_over_the_splits(run):
    results = run(dataset=entry(cohort(signal=0.5)), model="c45", cv={"folds": 4})
    for name in ("train_accuracy", "model_size", "train_seconds"):
        assert results.summary[name][0] == pytest.approx(results.folds[name].mean())


def test_a_patients_rows_count_once_in_a_runs_intervals(run):
    table = cohort(30, signal=1).assign(who=lambda x: x.index)
    thrice = table.loc[table.index.repeat(3)].assign(f3=np.random.default_rng(0).normal(size=90))
    once, grouped = (
        run(dataset=entry(x, group="who"), model={"name": "score", "column": "f0"})
        for x in (table, thrice)
    )
    assert grouped.analysis.cohorts[0].data.n_patients == 30
    for name in ("auc_lo", "accuracy_lo", "sensitivity_lo"):
        assert grouped.summary[name][0] == pytest.approx(once.summary[name][0], abs=0.035)


def test_importance_counts_patients_once_and_a_feature_as_0_where_it_was_not_shuffled():
    def fit(test, features, *versions):
        y_pred = np.array(versions)[:, None, test]
        names = np.array(features)
        return ShuffledFit(
            test=test, features=names, n_used=2, y_pred=y_pred, scores=np.eye(2)[y_pred]
        )

    rows, halves = one_test_set(cell("m", margins(5))).rows, np.split(np.arange(N), 2)
    some = np.where(np.arange(N) % 20 < 4, 1 - Y, Y)
    fits = [fit(halves[0], ["a", "b"], Y, some, 1 - Y), fit(halves[1], ["a"], Y, some)]
    falls = importance(fits, rows, "accuracy", "resampled").falls
    assert [(x, y.difference) for x, y in falls.items()] == [("b", 0.5), ("a", pytest.approx(0.2))]
    assert importance(fits * 2, rows, "accuracy", "resampled").n_rows == N
    grouped = replace(rows, group_codes=np.arange(N) // 4)
    wider = importance(fits, grouped, "accuracy", "resampled").falls["a"]
    assert wider.hi - wider.lo > 1.8 * (falls["a"].hi - falls["a"].lo)


@pytest.mark.parametrize(("reference", "rival"), [(None, 2), ("a", 0)])
def test_standings_across_datasets_equal_scipys(reference, rival):
    values = np.random.default_rng(0).random((9, 3)) + 0.3 * np.arange(3)
    values[0, 1] = values[0, rival]
    found = standings(Across(list("abc"), [], "auc", values, [], [], reference, None))
    assert [x.label for x in found] == ["c", "b", "a"] and {x.rival for x in found} == {
        "abc"[rival]
    }
    ranks = stats.rankdata(-values, axis=1).mean(axis=0)
    for place, row in enumerate(found[::-1]):
        gaps = values[:, place] - values[:, rival]
        assert (row.wins, row.ties, row.losses) == (sum(gaps > 0), sum(gaps == 0), sum(gaps < 0))
        p = np.nan if place == rival else stats.wilcoxon(gaps).pvalue
        assert (row.mean_rank, row.p) == pytest.approx((ranks[place], p), nan_ok=True)


def test_the_leader_pays_for_having_been_picked():
    # Of two cells, either could have led, and the two-sided p-value already allows for that.
    # Of five equal ones, the gap to the last is the range of five, which Holm's four understate.
    cells = [cell(f"m{x}", margins(20 + 3 * x, x)) for x in range(5)]
    widest = min(one_test_set(*cells).contrasts, key=lambda x: x.comparison.p)
    z = stats.norm.isf(widest.comparison.p / 2)
    expected = stats.studentized_range.sf(z * np.sqrt(2), 5, 1e6)
    assert widest.p_adjusted == pytest.approx(expected, rel=0.25)
    assert widest.p_adjusted > 1.3 * 4 * widest.comparison.p


def test_a_dataset_with_a_fixed_test_set_counts_across_datasets():
    cells = [cell("a", margins(10)), cell("b", margins(30))]
    cohorts = [{"cells": cells, "name": x, "dataset": x} for x in "xy"]
    cohorts.append({"cells": cells, "name": "z", "dataset": "z", "cv": FIXED, "kind": "external"})
    assert analysis_of(*cohorts).across.datasets == ["x", "y", "z"]
