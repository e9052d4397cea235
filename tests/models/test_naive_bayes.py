import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from scipy.stats import norm
from sklearn.naive_bayes import CategoricalNB, GaussianNB

from medbench.core.samples import Columns
from medbench.models import NaiveBayes
from tests.helpers import blobs, catalogue


@pytest.mark.parametrize("name", ["diabetes", "ionosphere", "glass", "brain"])
def test_numbers_match_scikit_learn(name):
    data = catalogue(name)
    X, y = data.X[::2], data.y[::2]
    found = NaiveBayes().fit(X, y).predict_proba(data.X)
    np.testing.assert_allclose(found, GaussianNB().fit(X, y).predict_proba(data.X), atol=1e-6)


def test_weighted_categories_match_scikit_learn():
    rng = np.random.default_rng(0)
    X, y, weights = rng.integers(3, size=(90, 4)), np.arange(90) % 3, rng.uniform(0.5, 2, 90)
    columns = Columns(np.array(list("abcd")), dict.fromkeys(range(4), tuple("wxyz")))
    model = NaiveBayes(alpha=0.5).fit(X, y, weights, columns=columns)
    expected = CategoricalNB(alpha=0.5).fit(X, y, weights).predict_proba(X)
    np.testing.assert_allclose(model.predict_proba(X), expected)
    unseen, missing = model.predict_proba([[3, 0, 1, 2], [np.nan, 0, 1, 2]])
    without = CategoricalNB(alpha=0.5).fit(X[:, 1:], y, weights).predict_proba([[0, 1, 2]])[0]
    np.testing.assert_allclose([unseen, missing], [without, without])


@given(st.integers(0, 10**6))
def test_missing_numbers_are_left_out_of_the_product(seed):
    X, y = blobs(n=90, classes=3, spread=0.6, seed=seed)
    X[np.random.default_rng(seed).random(X.shape) < 0.3] = np.nan
    densities = [norm(np.nanmean(X[y == c], 0), np.nanstd(X[y == c], 0)) for c in range(3)]
    expected = softmax([np.nansum(density.logpdf(X), axis=1) for density in densities], axis=0)
    np.testing.assert_allclose(NaiveBayes().fit(X, y).predict_proba(X), expected.T, atol=1e-6)


def test_a_column_never_observed_in_one_class_says_nothing():
    X, y = blobs(spread=0.6)
    expected = NaiveBayes().fit(X[:, 1:], y).predict_proba(X[:, 1:])
    holed = X.copy()
    holed[y == 1, 0] = np.nan
    np.testing.assert_allclose(NaiveBayes().fit(holed, y).predict_proba(X), expected, atol=1e-6)


def test_near_certain_rows_keep_their_order():
    model = NaiveBayes().fit([[-1.1], [-0.9], [0.9], [1.1]], [0, 0, 1, 1])
    assert (np.diff(model.predict_proba(np.linspace(-5, 5, 21)[:, None])[:, 1]) > 0).all()
