"""The SVM against libsvm, and against the KKT conditions worked out afresh."""

import tracemalloc
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics.pairwise import laplacian_kernel, rbf_kernel
from sklearn.svm import SVC

from medbench.core.errors import FitError
from medbench.core.grid_scores import separate_scores
from medbench.core.splitting import kfold
from medbench.models import SVM
from medbench.models.baselines.svm import gram, working_sets
from medbench.models.baselines.svm.dual import Dual
from medbench.models.baselines.svm.newton import solve_dense, solve_wide
from medbench.models.baselines.svm.similarity import Similarity
from tests.helpers import blobs, catalogue


@pytest.mark.parametrize("name", ["wdbc", "wine", "colon", "brain"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"C": 30, "gamma": "auto"},
        {"kernel": "linear", "C": 0.1},
        {"kernel": "poly", "degree": 2, "coef0": 1.0},
    ],
)
def test_it_matches_libsvm(name, options):
    data = catalogue(name, "symmetric")
    X, y, new = data.X[::2], data.y[::2], data.X[1::2]
    weights = np.random.default_rng(0).uniform(0.5, 2, len(y))
    ours = SVM(tol=1e-7, **options).fit(X, y, weights)
    theirs = SVC(tol=1e-7, break_ties=True, **options).fit(X, y, weights)
    np.testing.assert_allclose(
        ours.decision_function(new), theirs.decision_function(new), atol=1e-4
    )
    np.testing.assert_array_equal(ours.predict(new), theirs.predict(new))
    assert ours.size() == len(theirs.support_) and not ours.notes_


def test_the_laplacian_kernel_matches_libsvm_on_a_precomputed_one():
    data = catalogue("ionosphere", "standard")
    model = SVM(kernel="laplacian").fit(data.X, data.y)
    K = laplacian_kernel(data.X, gamma=model.chosen()["gamma"])
    expected = SVC(kernel="precomputed").fit(K, data.y).decision_function(K)
    np.testing.assert_allclose(model.decision_function(data.X), expected, atol=5e-3)


@given(
    seed=st.integers(0, 10**6),
    n=st.integers(2, 60),
    p=st.integers(1, 30),
    log_cost=st.integers(-4, 6),
    linear=st.booleans(),
    solve=st.sampled_from([solve_dense, solve_wide]),
)
def test_answers_meet_the_kkt_conditions_with_duplicate_rows(seed, n, p, log_cost, linear, solve):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p))[rng.integers(n, size=n)]
    y, cost = np.append([1.0, -1], rng.choice([-1, 1], n - 2)), 10.0**log_cost
    K = X @ X.T if linear else rbf_kernel(X)
    dual = Dual(y, np.minimum(0, cost * y), np.maximum(0, cost * y))
    beta, bias, converged = solve(K, dual, np.zeros(n), 1e-3)
    alpha, margin = y * beta, y * (K @ beta + bias)
    assert converged and abs(beta.sum()) < 1e-9 * cost and 0 <= alpha.min() <= alpha.max() <= cost
    assert (margin[alpha < cost] > 1 - 1e-3).all() and (margin[alpha > 0] < 1 + 1e-3).all()


@given(
    seed=st.integers(0, 10**6),
    n=st.sampled_from([3, 20, 300]),
    log_cost=st.integers(-3, 3),
    log_gamma=st.integers(-3, 3),
    kernel=st.sampled_from(["rbf", "laplacian"]),
)
def test_single_precision_meets_the_kkt_conditions_in_double(seed, n, log_cost, log_gamma, kernel):
    rng, cost = np.random.default_rng(seed), 10.0**log_cost
    X = 1e3 + rng.normal(size=(n, 2))[rng.integers(n, size=n)]
    y = np.append([1.0, -1], rng.choice([-1, 1, 1], n - 2))
    similarity = Similarity(kernel, 10.0**log_gamma)
    solve = partial(gram.Gram(X - 1e3, similarity).solve, np.arange(n), start=np.zeros(n), tol=1e-3)
    beta, bias, converged = solve(Dual(y, np.minimum(0, cost * y), np.maximum(0, cost * y)))
    K = similarity(X - 1e3, X - 1e3)
    np.testing.assert_allclose(similarity.single(X), K, atol=2e-7)
    alpha, margin = y * beta, y * (K @ beta + bias)
    assert converged and abs(beta.sum()) < 1e-9 * cost and 0 <= alpha.min() <= alpha.max() <= cost
    assert (margin[alpha < cost] > 1 - 1e-3).all() and (margin[alpha > 0] < 1 + 1e-3).all()
    swapped = solve(Dual(-y, np.minimum(0, -cost * y), np.maximum(0, -cost * y)))
    np.testing.assert_allclose(swapped.beta, -beta, atol=1e-9 * cost)


@pytest.mark.parametrize("C", [0.1, 10, 100])
def test_noisy_clinical_data_matches_libsvm_at_the_default_tolerance(monkeypatch, C):
    data = catalogue("diabetes", "standard")
    X = np.nan_to_num(data.X)
    expected = SVC(C=C, tol=1e-6).fit(X, data.y).decision_function(X)
    np.testing.assert_allclose(SVM(C=C).fit(X, data.y).decision_function(X), expected, atol=1e-2)
    monkeypatch.setattr(gram, "DENSE_ROWS", 100)
    monkeypatch.setattr(gram, "SINGLE_ROWS", 100)
    monkeypatch.setattr(working_sets, "WORKING_ROWS", 100)
    np.testing.assert_allclose(SVM(C=C).fit(X, data.y).decision_function(X), expected, atol=1e-2)


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_tall_data_gets_the_same_answer_without_the_whole_kernel(monkeypatch, kernel):
    X, y = blobs(n=1500, classes=3, spread=0.4)
    expected = SVC(kernel=kernel, tol=1e-6).fit(X, y).decision_function(X[:200] + 0.01)
    monkeypatch.setattr(gram, "DENSE_ROWS", 100)
    monkeypatch.setattr(gram, "SINGLE_ROWS", 100)
    monkeypatch.setattr(working_sets, "WORKING_ROWS", 100)
    tracemalloc.start()
    model = SVM(kernel=kernel, tol=1e-6).fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1000**2 * 8 / 2 and not model.notes_
    np.testing.assert_allclose(model.decision_function(X[:200] + 0.01), expected, atol=1e-3)


@pytest.mark.parametrize("name", ["thyroid", "colon"])
def test_the_shared_grid_equals_separate_fits(name):
    data = catalogue(name, "standard")
    kernels = [{}, {"gamma": 1e-3}, {"kernel": "linear"}]
    candidates = [SVM(C=C, tol=1e-8, **kernel) for C in (10, 0.1, 1) for kernel in kernels]
    folds = kfold(data.y, None, 3, np.random.default_rng(0))[:2]
    for scores, fold in zip(SVM.score_grid(candidates, data, folds), folds, strict=True):
        np.testing.assert_allclose(scores, separate_scores(candidates, data, fold), atol=1e-5)


def test_a_cost_beyond_double_precision_gives_finite_scores_and_says_so():
    X, y = blobs(n=40, p=2, spread=0.8)
    model = SVM(kernel="linear", C=1e18).fit(X, y)
    assert np.isfinite(model.class_scores(X)).all() and "lower C" in model.notes_[0]


def test_an_overflowing_polynomial_names_the_remedy():
    with pytest.raises(FitError, match="degree"):
        SVM(kernel="poly", gamma=1e6, degree=90).fit(*blobs())
