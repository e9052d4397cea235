from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from medbench.core.samples import Columns
from medbench.models import C45
from medbench.reducers.scale import Scale
from tests.helpers import catalogue, samples

WARD = Columns(np.array(["ward"]), {0: ("east", "west", "north")})


def mixed_table(seed, n=120):
    """Two numbers with ties and two categories, a tenth missing, and three noisy classes."""
    rng = np.random.default_rng(seed)
    X = np.column_stack([rng.normal(size=(n, 2)).round(1), rng.integers(4, size=(n, 2))])
    y = ((X[:, 0] > 0) * 1 + (X[:, 2] % 2).astype(int) + (rng.random(n) < 0.2)) % 3
    X[rng.random(X.shape) < 0.1] = np.nan
    columns = Columns(np.array(list("abcd")), dict.fromkeys((2, 3), tuple("wxyz")))
    return replace(samples(X, y), columns=columns)


# What Weka 3.6.14's J48 gives on all rows. `liver` has a category and missing values.
@pytest.mark.parametrize(
    ("name", "leaves", "right"),
    [
        ("diabetes", 20, 646),
        ("ionosphere", 18, 350),
        ("wine", 5, 176),
        ("wdbc", 13, 564),
        ("liver", 10, 327),
    ],
)
def test_it_matches_j48(name, leaves, right):
    data = catalogue(name)
    model = C45().fit_samples(data)
    assert (model.size(), np.sum(model.outputs(data.X).argmax(axis=1) == data.y)) == (leaves, right)


def test_missing_and_unseen_levels_go_down_every_branch():
    X = np.array([0] * 6 + [1] * 3 + [np.nan])[:, None]
    model = C45().fit(X, ["well"] * 6 + ["ill"] * 4, columns=WARD)
    assert model.describe() == "ward = east: well (6.67/0.67)\nward = west: ill (3.33)"
    assert model.describe(["A", "B"]).endswith("west: A (3.33)")
    expected = [[0.1, 0.9], [1, 0], [0.4, 0.6], [0.4, 0.6]]
    np.testing.assert_allclose(model.predict_proba([[0], [1], [np.nan], [2]]), expected)


def test_thresholds_are_printed_in_the_users_units_after_scaling():
    data = catalogue("iris")
    scale = Scale().fit_samples(data)
    scaled = replace(data, X=scale.apply(data.X), columns=scale.columns_)
    text = C45().fit_samples(scaled).describe()
    assert text == C45().fit_samples(data).describe() and "|   " in text
    assert text.splitlines()[0] == f"{data.columns.names[3]} <= 0.6: 0 (50)"


def test_a_tree_without_a_test_prints_its_one_leaf():
    assert C45().fit([[0], [0], [0]], list("abb")).describe() == "every row: b (3/1)"
    assert C45().fit([[0], [1]], list("aa")).describe() == "every row: a"


@given(st.integers(0, 10**6))
def test_a_weight_is_a_count_of_rows(seed):
    data = mixed_table(seed)
    counts = np.random.default_rng(seed).integers(1, 4, len(data))
    weighted = C45().fit_samples(replace(data, weights=counts * 1.0))
    repeated = C45().fit_samples(data.take(np.arange(len(data)).repeat(counts)[::-1]))
    np.testing.assert_allclose(weighted.outputs(data.X), repeated.outputs(data.X), atol=1e-9)


@given(st.integers(0, 10**6))
def test_no_weight_is_lost_and_pruning_never_adds_leaves(seed):
    data = mixed_table(seed)
    pruned, grown = C45().fit_samples(data), C45(prune=False).fit_samples(data)
    assert pruned.size() <= grown.size()
    for model in (pruned, grown):
        leaves = [line.counts for line in model.explain(data) if line.counts]
        np.testing.assert_allclose(np.sum(leaves, axis=0), data.class_counts())
        np.testing.assert_allclose(model.outputs(data.X).sum(axis=1), 1)
        blank = model.outputs(np.full((1, 4), np.nan))
        np.testing.assert_allclose(blank[0], data.class_counts() / len(data))


def test_a_tree_may_be_deeper_than_pythons_stack():
    steps = 1100
    X, y = np.arange(steps)[:, None], np.arange(steps) % 2
    model = C45(prune=False).fit(X, y, np.full(steps, 1000))
    assert max(line.depth for line in model.tree_.outline(model.columns_)) > 1000
    assert model.score(X, y) == 1
