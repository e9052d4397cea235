"""Tests between cells, subgroups and datasets, against SciPy and statsmodels."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.meta_analysis import combine_effects

from medbench.stats.comparison import compare, compare_by, holm, permutation_p
from medbench.stats.curves import forecasts, net_benefit
from medbench.stats.evaluation import Estimate, Evaluation
from medbench.stats.heterogeneity import heterogeneity_p, independence_p
from medbench.stats.multiplicity import JointErrors
from medbench.stats.rank_tests import friedman
from tests.stats.designs import alike_folds, binormal, counted, evaluate, right

Y, GOOD = binormal(60, 2.5)
FAIR = binormal(60, 1.5, seed=1)[1]


def by_t(difference, variance, freedom=np.inf):
    """The difference, its limits and its p."""
    half_width = stats.t.isf(0.025, freedom) * np.sqrt(variance)
    p = 2 * stats.t.sf(abs(difference) / np.sqrt(variance), freedom)
    return pytest.approx((difference, difference - half_width, difference + half_width, p))


def figures(comparison):
    return comparison.difference, comparison.lo, comparison.hi, comparison.p


@pytest.mark.parametrize(("metric", "code"), [("sensitivity", 1), ("specificity", 0)])
def test_mcnemars_test_of_one_class_reads_that_class_alone(metric, code):
    y, first = binormal(150, 2.5, every=3)
    second = binormal(150, 0.5, seed=1, every=3)[1]
    a, b = (right(y, x)[y == code] for x in (first, second))
    found = compare(evaluate(y, first), evaluate(y, second), metric)
    assert found.test == "McNemar"
    assert found.p == pytest.approx(mcnemar(stats.contingency.crosstab(a, b).count).pvalue)
    # Agresti and Min add half a disagreement each way.
    half_width = stats.norm.isf(0.025) * np.sqrt(np.var(a - b) * len(a) + 1) / len(a)
    assert found[:3] == pytest.approx(np.mean(a - b) + np.array([0, -half_width, half_width]))


def test_with_very_many_disagreements_mcnemars_test_is_the_normal_one():
    y, first = binormal(4000, 0.2, every=3)
    second = binormal(4000, 0.1, seed=1, every=3)[1]
    gains = (right(y, first) - right(y, second)) / np.bincount(y)[y]
    found = compare(evaluate(y, first), evaluate(y, second), "balanced_accuracy")
    assert found.test == "McNemar (class-weighted)"
    assert found.p == pytest.approx(2 * stats.norm.sf(abs(gains.sum()) / np.sqrt(gains @ gains)))


def test_rows_of_one_patient_are_compared_by_a_t_test_of_the_patients():
    pair = (evaluate(Y, x, patient=np.arange(60) // 3) for x in (GOOD, FAIR))
    found = compare(*pair, "accuracy")
    expected = stats.ttest_rel(*(right(Y, x).reshape(20, 3).mean(axis=1) for x in (GOOD, FAIR)))
    assert found.test == "paired t"
    assert figures(found)[1:] == pytest.approx((*expected.confidence_interval(), expected.pvalue))


@pytest.mark.parametrize(
    ("table", "terms", "factor"),
    [
        ((11, 9, 9, 11), (None, None), 2.5),
        ((19, 1, 1, 19), (None, None), 2.0),
        ((11, 9, 9, 11), (0, None), 2.5),
        ((11, 9, 9, 11), (0, 0), 1),
        ((19, 1, 1, 19), (None, 0), 2.0),
        ((11, 9, 9, 11), (0, 1), 2.5),
    ],
)
def test_a_difference_in_cross_validation_has_the_factor_of_the_cells_mean_signal(
    table, terms, factor
):
    y, first = counted(*table)
    second = np.tile([1.0, -1], 20)
    a, b = (alike_folds(y, x, n_terms=n) for x, n in zip((first, second), terms, strict=True))
    gains = np.tile(right(y, first) - right(y, second), 5)
    found = compare(a, b, "balanced_accuracy")
    assert found.test == "variance-inflated paired t"
    assert figures(found) == by_t(gains.mean(), factor * stats.sem(gains) ** 2)
    assert compare(b, a, "balanced_accuracy").p == pytest.approx(found.p)


def uneven_pair(scheme):
    """A perfect cell, and one whose mistakes gather in one of four folds."""
    tables = [counted(20 - x, x, x, 20 - x) for x in (0, 1, 2, 8)]
    y, score = map(np.concatenate, zip(*tables, strict=True))
    return evaluate(y, y - 0.5, scheme, 4), evaluate(y, score, scheme, 4)


def test_sites_are_compared_by_a_t_test_between_them():
    found, gains = compare(*uneven_pair("sites"), "accuracy"), np.array([0, 0.05, 0.1, 0.4])
    assert found.test == "between-site t"
    assert figures(found) == by_t(gains.mean(), gains.var(ddof=1) * (1 / 4 + 1 / 3), 3)


def test_a_difference_that_swings_from_fold_to_fold_rests_on_that_spread():
    found, gains = compare(*uneven_pair("resampled"), "accuracy"), np.array([0, 0.05, 0.1, 0.4])
    assert figures(found) == by_t(gains.mean(), 1.5 * stats.sem(gains) ** 2)


@pytest.mark.parametrize("metric", ["accuracy", "auc"])
def test_two_perfect_cells_may_still_differ_on_new_patients(metric):
    found = compare(*(alike_folds(Y, x * (Y - 0.5)) for x in (1, 2)), metric)
    assert found.p == 1 and -0.02 < found.lo < 0 < found.hi < 0.02


def test_a_cell_that_is_always_right_beats_one_that_is_always_wrong():
    y = np.arange(8) % 2
    for metric in ("accuracy", "auc"):
        found = compare(alike_folds(y, y - 0.5), alike_folds(y, 0.5 - y), metric)
        assert found.p < 0.001 and found.lo < found.hi == 1


def test_a_cell_does_not_differ_from_itself():
    assert figures(compare(evaluate(Y, GOOD), evaluate(Y, GOOD), "auc")) == (0, 0, 0, 1)
    found = compare(evaluate(Y, GOOD), evaluate(Y, GOOD), "accuracy")
    assert found.p == 1 and found.lo < 0 < found.hi


def test_net_benefits_and_brier_scores_are_compared_in_pairs():
    risks = expit([GOOD, FAIR])
    pair = [evaluate(Y, x, kind="probability") for x in risks]
    gains = np.subtract(*((risks >= 0.2) * np.where(Y, 1, -0.25)))
    found = compare_by(*pair, lambda x: net_benefit(*forecasts(x.predictions), 0.2))
    assert figures(found) == by_t(gains.mean(), gains.var() / 60)
    gains = np.subtract(*(risks - Y) ** 2)
    assert figures(compare(*pair, "brier")) == by_t(gains.mean(), gains.var() / 60)


def test_an_undefined_p_is_not_counted_as_a_test_and_never_becomes_a_finding():
    np.testing.assert_allclose(holm(np.array([0.04, np.nan, 0.01])), [0.04, np.nan, 0.02])
    assert np.isnan(permutation_p(np.nan, np.full(19, 0.5)))


@pytest.mark.parametrize("lowest", [0, -1])
def test_subgroups_are_compared_by_cochrans_q(lowest):
    centres, errors = np.array([0.2, 0.9, 0.5]), np.array([0.1, 0.3, 0.2])
    limits = stats.norm.cdf(stats.norm.interval(0.95, centres, errors)) * (1 - lowest) + lowest
    estimates = [Estimate(lo=low, hi=high) for low, high in limits.T]
    expected = combine_effects(centres, errors**2).test_homogeneity().pvalue
    assert heterogeneity_p([*estimates, Estimate()], lowest) == pytest.approx(expected)
    assert np.isnan(heterogeneity_p([estimates[0], Estimate()], lowest))


def test_the_outcome_by_site_gets_pearsons_test():
    rng = np.random.default_rng(0)
    site, y = rng.choice(list("ABCD"), 90), rng.integers(3, size=90)
    expected = stats.chi2_contingency(stats.contingency.crosstab(site, y).count).pvalue
    assert independence_p(stats.contingency.crosstab(site, y).count) == pytest.approx(expected)


def test_friedmans_test_of_many_datasets_with_ties_equals_scipy():
    values = (np.random.default_rng(0).random((90, 4)) + np.arange(4) / 30).round(1)
    found, expected = friedman(values), stats.friedmanchisquare(*values.T)
    assert (found.statistic, found.p) == pytest.approx(tuple(expected))
    assert found.mean_ranks == pytest.approx(stats.rankdata(-values, axis=1).mean(axis=0))


def test_cells_that_err_alike_cost_less_than_independent_ones():
    y, scores = binormal(400, 0)[0], [binormal(400, 0, seed)[1] for seed in range(4)]
    apart = JointErrors([evaluate(y, x) for x in scores], "auc").level_for_each()
    assert apart == pytest.approx(0.05 / 4, rel=0.25)
    alike = JointErrors([evaluate(y, scores[0])] * 4, "auc").level_for_each()
    assert alike == pytest.approx(0.05, rel=0.15)


def test_the_leaders_p_among_independent_cells_is_tukeys():
    y, shared = binormal(400, 0)
    cells = [evaluate(y, shared + binormal(400, 0, seed)[1]) for seed in range(1, 6)]
    z = np.array([2.0, 2.5, 3.0])
    found = JointErrors(cells, "auc").adjusted_for_leader(2 * stats.norm.sf(z))
    assert found == pytest.approx(stats.studentized_range.sf(z * np.sqrt(2), 5, np.inf), abs=0.02)
    two = JointErrors(cells[:2], "auc").adjusted_for_leader(np.array([0.03]))
    assert two == pytest.approx([0.03])


def test_the_spread_between_splits_is_left_out_only_if_both_cells_are_existing_scores():
    def p_with(*terms):
        pair = zip(uneven_pair("resampled"), terms, strict=True)
        return compare(*(Evaluation(replace(x.predictions, n_terms=n)) for x, n in pair), "auc").p

    assert p_with(0, 0) < p_with(0, None) == p_with(None, None)


def test_with_several_classes_only_sums_of_right_answers_get_mcnemars_test():
    y, rng = np.arange(60) % 3, np.random.default_rng(0)
    scores = np.eye(3)[y] + rng.normal(size=(2, 60, 3))
    pair = [evaluate(y, x, positive=None) for x in scores]
    assert compare(*pair, "sensitivity") == compare(*pair, "balanced_accuracy")
    assert compare(*(evaluate(y, x) for x in scores), "specificity").test == "paired t"


def test_leave_one_out_gets_the_corrected_test_from_its_patients_alone():
    pair = [evaluate(np.tile(Y, 2), np.tile(x, 2), "leave-one-out", 60, 2) for x in (Y - 0.5, FAIR)]
    gains = 1 - right(Y, FAIR)
    found, factor = compare(*pair, "accuracy"), np.mean([x.inflation("accuracy") for x in pair])
    assert found.test == "variance-inflated paired t"
    assert figures(found) == by_t(gains.mean(), factor * stats.sem(gains) ** 2)


def test_a_difference_of_mccs_may_pass_1():
    found = compare(evaluate(Y, GOOD), evaluate(Y, -GOOD), "mcc")
    assert 1 < found.difference < found.hi <= 2


def test_values_that_differ_only_by_rounding_share_their_rank():
    assert friedman(np.array([[0.1 + 0.2, 0.3, 0]] * 2)).mean_ranks.tolist() == [1.5, 1.5, 3]
