"""Table 1, and the sample size that a study needs."""

from math import ceil, log

import numpy as np
import pytest

from medbench.stats.description import RARE, Variable, describe, with_safe_levels
from medbench.stats.sample_size import largest_r_squared, minimum_size


def test_a_level_needs_five_patients_to_be_named():
    values = np.r_[np.repeat([0.0, 1, 2], [4, 9, 5]), np.nan]
    found = with_safe_levels(Variable("ward", values, ("a", "b", "c")))
    assert found.levels == ("b", "c", RARE)
    np.testing.assert_array_equal(found.values, np.r_[np.repeat([2, 0, 1], [4, 9, 5]), np.nan])
    patients = np.r_[np.arange(17), 16, 17]
    assert with_safe_levels(Variable("ward", values, ("a", "b", "c"), patients)).levels == (
        "b",
        RARE,
    )
    found = with_safe_levels(Variable("dose", np.array([5, 2.5, 5, np.nan] * 5)))
    assert found.levels == ("2.5", "5")
    np.testing.assert_array_equal(found.values, [1, 0, 1, np.nan] * 5)
    assert with_safe_levels(Variable("dose", np.r_[2.5, [5] * 9])).levels == ("5", RARE)


def test_unlabelled_rows_are_left_out_and_a_class_of_four_shows_no_figures():
    values, y = np.r_[np.arange(13.0), 1000], np.repeat([0, 1, 2, -1], [5, 4, 4, 1])
    found = describe(Variable("age", values), y, 3)
    assert found.n_rows.tolist() == [13, 5, 4, 4]
    assert found.figures[1] == pytest.approx([2, np.sqrt(2.5), 2, 1, 3])
    assert found.figures[0, 0] == 6 and np.isnan(found.figures[2:]).all()


def test_a_standardised_difference_is_the_positive_class_less_the_other():
    y = np.repeat([0, 1], 5)
    found = describe(Variable("age", np.r_[0:5, 3:8].astype(float)), y, 2)
    differences = [found.class_difference(x) for x in (1, 0, None)]
    assert differences == pytest.approx(np.array([3, -3, -3]) / np.sqrt(2.5))
    found = describe(Variable("sex", np.r_[1.0, 0, 0, 0, 0, 1, 1, 1, 0, 0], ("F", "M")), y, 2)
    assert found.class_difference(1) == pytest.approx(0.4 / np.sqrt((0.2 * 0.8 + 0.6 * 0.4) / 2))


def test_each_of_rileys_three_criteria():
    # Riley et al. (2020) give these largest values of R², and 385 and 139 for the overall risk.
    assert [largest_r_squared(x) for x in (0.5, 0.1)] == pytest.approx([0.75, 0.48], abs=0.005)
    assert minimum_size(1, 0.5, 0.2).needed == 385
    assert minimum_size(1, 0.1, 0.2).for_overall_risk == 139
    assert minimum_size(20, 0.5, None).r_squared == pytest.approx(0.15 * 0.75)
    shrinkage = 0.6 / (0.6 + 0.05 * 0.75)
    expected = ceil(40 / ((shrinkage - 1) * log(1 - 0.6 / shrinkage)))
    assert minimum_size(40, 0.5, 0.6).needed == expected


def test_the_thirty_commonest_levels_are_named_and_other_levels_cannot_be_compared():
    names = tuple(map(str, range(32)))
    variable = Variable("ward", np.arange(32.0).repeat(np.arange(32) + 5), names)
    assert with_safe_levels(variable).levels == (*names[2:], RARE)
    y = np.arange(10) % 2
    a, b = (describe(Variable("", y * 1.0, x), y, 2) for x in (("F", "M"), ("A", "B")))
    assert np.isnan(a.difference(0, b, 0))
