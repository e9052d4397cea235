from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import entropy
from sklearn.metrics import mutual_info_score, normalized_mutual_info_score

from medbench.core.samples import Columns
from medbench.reducers.selection.discretise import MAX_LEVELS, discretise
from medbench.reducers.selection.information import MISSING, Discrete, information
from tests.helpers import samples

seeds = st.integers(0, 10_000)


def recursive_cuts(x, y):
    """Fayyad and Irani's rule as printed. A cut is the least value on its right."""

    def bits(labels):
        shares = np.unique(labels, return_counts=True)[1] / len(labels)
        return -shares @ np.log2(shares)

    def remaining(cut):
        return np.mean(x < cut) * bits(y[x < cut]) + np.mean(x >= cut) * bits(y[x >= cut])

    candidates = np.unique(x)[1:]
    if not len(candidates):
        return []
    cut = min(candidates, key=lambda cut: round(remaining(cut), 10))
    left, right, gain = x < cut, x >= cut, bits(y) - remaining(cut)
    whole, first, second = (len(set(part)) * bits(part) for part in (y, y[left], y[right]))
    price = np.log2(len(candidates)) + np.log2(3 ** len(set(y)) - 2) - (whole - first - second)
    if gain <= max(price, 0) / len(x) + 1e-10:
        return []
    return [*recursive_cuts(x[left], y[left]), cut, *recursive_cuts(x[right], y[right])]


@given(seeds, st.integers(2, 60), st.integers(2, 6))
def test_all_columns_at_once_match_the_recursion(seed, n, classes):
    rng = np.random.default_rng(seed)
    y = rng.integers(classes, size=n)
    X = np.round(3 * y[:, None] + rng.normal(size=(n, 4)) * [0.3, 1, 2, 6])
    X[rng.random(X.shape) < 0.1] = np.nan
    for x, codes in zip(X.T, discretise(samples(X, y)).variables.codes, strict=False):
        seen = ~np.isnan(x)
        expected = np.searchsorted(recursive_cuts(x[seen], y[seen]), x, side="right") + 1
        np.testing.assert_array_equal(codes, np.where(seen, expected, MISSING))


def test_hundreds_of_classes_each_get_an_interval():
    y = np.arange(700).repeat(3)
    assert discretise(samples(y[:, None] * 1.0, y)).variables.levels[0] == 700


def test_the_rarest_levels_of_a_huge_category_share_a_code():
    x = np.append(np.arange(3000.0), [2999] * 5)
    columns = Columns(np.array(["code"]), levels={0: tuple(map(str, range(3000)))})
    data = replace(samples(x[:, None], (x == 2999) * 1), columns=columns)
    discretised = discretise(data)
    assert discretised.variables.levels[0] == MAX_LEVELS
    assert discretised.with_class.mutual[0] == pytest.approx(entropy([6, 2999], base=2))


@given(seeds)
def test_information_matches_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    levels = rng.integers(2, 7, 3)
    codes = rng.integers(1, levels[:, None] + 1, (3, 40))
    first, second = np.triu_indices(3, 1)
    found = information(Discrete(codes, levels), first, second)
    for a, b, bits, share in zip(
        codes[first], codes[second], found.mutual, found.symmetrical_uncertainty, strict=True
    ):
        assert bits == pytest.approx(mutual_info_score(a, b) / np.log(2), abs=1e-9)
        assert share == pytest.approx(normalized_mutual_info_score(a, b), abs=1e-9)


@pytest.mark.parametrize(
    ("a", "b", "table"),
    [
        ([1, 1, 2, 2, 0, 0], [1, 1, 2, 2, 1, 2], [[2.5, 0.5], [0.5, 2.5]]),
        ([1, 1, 1, 2, 0], [1, 1, 1, 2, 0], [[3.75, 0], [0, 1.25]]),
        ([1, 2, 0, 0, 0], [0, 0, 1, 2, 0], [[1, 1], [1, 1]]),
    ],
)
def test_missing_values_are_shared_out_by_frequency(a, b, table):
    table = np.array(table)
    margins = entropy(table.sum(axis=0), base=2) + entropy(table.sum(axis=1), base=2)
    found = information(
        Discrete(np.array([a, b]), np.array([2, 2])), np.arange(2), np.array([1, 0])
    )
    np.testing.assert_allclose(found.mutual, margins - entropy(table.ravel(), base=2), atol=1e-12)
