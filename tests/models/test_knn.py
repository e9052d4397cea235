import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.neighbors import KNeighborsClassifier

from medbench.core.grid_scores import separate_scores
from medbench.core.splitting import kfold
from medbench.models import KNN
from tests.helpers import blobs, catalogue


@pytest.mark.parametrize("name", ["wdbc", "brain"])
@pytest.mark.parametrize("k", [1, 4])
@pytest.mark.parametrize("options", [{}, {"weights": "distance"}, {"metric": "manhattan"}])
def test_it_matches_scikit_learn(name, k, options):
    data = catalogue(name, "standard")
    X, y = data.X[::2], data.y[::2]
    expected = KNeighborsClassifier(k, **options).fit(X, y).predict_proba(data.X)
    found = KNN(k=k, **options).fit(X, y).predict_proba(data.X)
    np.testing.assert_allclose(found, expected, atol=1e-6)


def test_rows_that_tie_share_the_last_place():
    model = KNN(k=2).fit([[0.3], [0.1], [0.5], [0.5], [9]], [0, 0, 1, 1, 1])
    np.testing.assert_allclose(model.predict_proba([[0.3]]), [[2 / 3, 1 / 3]])


@given(st.integers(0, 10**6), st.integers(1, 12), st.sampled_from(["uniform", "distance"]))
def test_the_order_of_the_rows_never_matters(seed, k, weights):
    rng = np.random.default_rng(seed)
    X, y, order = rng.integers(3, size=(40, 3)) / 7, np.arange(40) % 3, rng.permutation(40)
    first, second = (KNN(k=k, weights=weights).fit(X[x], y[x]) for x in (order, np.arange(40)))
    np.testing.assert_allclose(first.predict_proba(X), second.predict_proba(X))


def test_a_large_offset_changes_nothing():
    X, y = blobs(spread=0.6)
    far = KNN().fit(X + 1e7, y).predict_proba(X + 1e7)
    np.testing.assert_allclose(far, KNN().fit(X, y).predict_proba(X))


def test_with_too_few_rows_all_vote():
    model = KNN().fit([[0], [1], [2]], [0, 1, 1])
    np.testing.assert_allclose(model.predict_proba([[0]]), [[1 / 3, 2 / 3]])
    assert model.notes_


def test_the_shared_grid_equals_separate_fits():
    data = catalogue("iris", "standard")
    kinds = [{}, {"weights": "distance"}, {"metric": "manhattan"}]
    candidates = [KNN(k=k, **kind) for k in (7, 1, 2, 500) for kind in kinds]
    folds = kfold(data.y, None, 3, np.random.default_rng(0))
    for scores, fold in zip(KNN.score_grid(candidates, data, folds), folds, strict=True):
        np.testing.assert_allclose(scores, separate_scores(candidates, data, fold))
