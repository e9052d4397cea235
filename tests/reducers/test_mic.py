import csv
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import mutual_info_score

from medbench.reducers.selection.mic import mic
from tests.helpers import catalogue

# minepy 1.2.6, with alpha 0.6 and c 15.
MINEPY = list(csv.DictReader(Path(__file__).with_name("minepy_mic.csv").read_text().splitlines()))
seeds = st.integers(0, 10_000)


def one(a, b):
    return mic(np.array([a, b], dtype=float), np.array([0]), np.array([1]))[0]


@pytest.mark.parametrize("name", sorted({row["dataset"] for row in MINEPY}))
def test_it_matches_minepy_with_ties_and_a_constant_column(name):
    data, rows = catalogue(name), [row for row in MINEPY if row["dataset"] == name]
    place = data.columns.names.tolist().index
    first, second = (np.array([place(row[axis]) for row in rows]) for axis in "xy")
    expected = [float(row["mic"]) for row in rows]
    np.testing.assert_allclose(mic(data.X.T, first, second), expected, rtol=0, atol=1e-6)


@pytest.mark.parametrize("function", [np.exp, np.square, lambda x: np.sin(9 * x + 1)])
def test_a_noiseless_function_scores_one(function):
    x = np.random.default_rng(0).uniform(-1, 1, 200)
    assert one(x, function(x)) == pytest.approx(1, abs=1e-6)


@given(seeds)
def test_two_by_two_grids_match_an_exhaustive_search(seed):
    a, b = np.random.default_rng(seed).normal(size=(2, 12))
    best = max(
        mutual_info_score(y > np.median(y), x > cut) for x, y in ((a, b), (b, a)) for cut in x
    )
    assert one(a, b) == pytest.approx(best / np.log(2), abs=1e-6)


def test_two_binary_columns_score_their_mutual_information():
    rng = np.random.default_rng(0)
    a = rng.random(20_000) < 0.1
    b = a ^ (rng.random(20_000) < 0.2)
    assert one(a, b) == pytest.approx(mutual_info_score(a, b) / np.log(2), abs=1e-6)


@given(seeds, st.integers(2, 60), st.sampled_from([1, 3, 1000]))
def test_only_the_order_of_values_matters(seed, n, fineness):
    rng = np.random.default_rng(seed)
    a, b = np.round(rng.normal(size=(2, n)) * fineness)
    order = rng.permutation(n)
    assert 0 <= one(a, b) <= 1
    assert one(a, b) == one(b, a) == one(a[order] ** 3, 2 * b[order] + 1)


def test_in_a_batch_each_pair_uses_the_rows_where_both_are_observed():
    rng = np.random.default_rng(1)
    values = np.round(rng.normal(size=(20, 50)) * np.geomspace(0.5, 100, 20)[:, None])
    values[:4][rng.random((4, 50)) < 0.2] = np.nan
    values[0] = np.nan
    pairs = list(combinations(range(20), 2))
    alone = [one(*values[[f, g]][:, ~np.isnan(values[f] + values[g])]) for f, g in pairs]
    np.testing.assert_array_equal(mic(values, *np.array(pairs).T), alone)
    assert not any(alone[:19]) and all(alone[19:])
