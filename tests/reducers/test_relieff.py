from dataclasses import replace

import numpy as np
import pytest

from medbench.core.samples import Columns
from medbench.reducers import ReliefF
from tests.helpers import samples


def plain_weights(data, neighbours, scored=None):
    X, y, n = data.X, data.y, len(data)
    gaps = np.abs(X[:, None] - X) / (np.nanmax(X, axis=0) - np.nanmin(X, axis=0))
    gaps = np.where(data.columns.categorical, np.sign(gaps), gaps)
    gaps = np.where(np.isnan(gaps), np.nanmean(gaps[~np.eye(n, dtype=bool)], axis=0), gaps)
    groups = np.arange(n) if data.groups is None else data.groups
    priors, weights = np.bincount(y) / n, np.zeros(X.shape[1])
    scored = range(n) if scored is None else scored
    for row in scored:
        order = np.argsort(gaps[row].sum(axis=1), kind="stable")
        for label, prior in enumerate(priors):
            nearest = order[(y[order] == label) & (groups[order] != groups[row])][:neighbours]
            if len(nearest):
                share = -1 if label == y[row] else prior / (1 - priors[y[row]])
                weights += share * gaps[row, nearest].mean(axis=0)
    return weights / len(scored)


def table(p, categories=0, missing=0.0):
    """Classes of 25, 14 and 1 rows."""
    rng = np.random.default_rng(p)
    y = rng.permutation(np.repeat([0, 1, 2], [25, 14, 1]))
    X = rng.normal(size=(40, p)) + y[:, None] * rng.random(p)
    X[:, :categories] = rng.integers(3, size=(40, categories))
    X[:, ::2][rng.random(X[:, ::2].shape) < missing] = np.nan
    levels = dict.fromkeys(range(categories), ("a", "b", "c"))
    return replace(samples(X, y), columns=Columns(np.arange(p).astype(str), levels))


@pytest.mark.parametrize("missing", [0, 0.1])
@pytest.mark.parametrize(("p", "categories"), [(8, 0), (12, 3), (3100, 0), (240, 110)])
def test_it_matches_the_definition(p, categories, missing):
    data = table(p, categories, missing)
    found = ReliefF(neighbours=4).fit_samples(data).weights_
    np.testing.assert_allclose(found, plain_weights(data, 4), atol=1e-6)


def test_the_earlier_row_wins_a_tie():
    data = table(4, categories=4)
    np.testing.assert_allclose(
        ReliefF().fit_samples(data).weights_, plain_weights(data, 10), atol=1e-6
    )


def test_a_patient_is_not_their_own_neighbour():
    data = replace(table(8), groups=np.arange(40) // 5)
    np.testing.assert_allclose(
        ReliefF().fit_samples(data).weights_, plain_weights(data, 10), atol=1e-6
    )


@pytest.mark.parametrize("p", [8, 150])
def test_a_sample_of_rows_finds_its_neighbours_among_all(p):
    data, scored = table(p), np.random.default_rng(5).choice(40, 12, replace=False)
    fitted = ReliefF(rows=12, seed=5).fit_samples(data)
    np.testing.assert_allclose(fitted.weights_, plain_weights(data, 10, scored), atol=1e-6)
    assert "sample" in fitted.notes_[0]


def test_it_finds_columns_that_matter_only_together():
    X = np.random.default_rng(0).normal(size=(1600, 12))
    assert ReliefF(k=2).fit(X, X[:, 3] * X[:, 8] > 0).selected_.tolist() == [3, 8]


@pytest.mark.parametrize("n", [11, 12])
def test_very_wide_rows_give_the_weights_of_their_repeated_columns(n):
    X, y = np.random.default_rng(n).random((n, 7)), np.arange(n) % 2
    X[0, 0] = np.nan
    narrow, wide = (ReliefF(neighbours=2).fit(np.tile(X, x), y).weights_ for x in (1, 300))
    np.testing.assert_allclose(wide, np.tile(narrow, 300), atol=1e-6)
