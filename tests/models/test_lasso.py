from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

from medbench.core.protocols import Selects
from medbench.models import Lasso
from medbench.models.lasso import hessian, path
from medbench.reducers.chain import fit_chain, preparation
from tests.helpers import samples


def problem(n, p, classes=2, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.permutation(n) % classes
    X = rng.normal(size=(n, p)) + 0.5 * rng.normal(size=(n, 1))
    X[:, :3] += rng.normal(size=(classes, 3))[y]
    return X, y


def genes(seed):
    y = np.arange(200) % 2
    X = np.random.default_rng(seed).normal(size=(200, 5000))
    X[:, :10] += y[:, None]
    return X, y


@pytest.mark.parametrize("classes, l1_ratio", [(2, 1.0), (2, 0.4), (3, 1.0), (4, 0.5)])
def test_coefficients_are_scikit_learns(classes, l1_ratio):
    X, y = problem(90, 12, classes)
    weights = np.random.default_rng(0).uniform(0.5, 2, 90)
    ours = Lasso(C=0.2, l1_ratio=l1_ratio).fit(X, y, weights)
    peer = LogisticRegression(C=0.2, l1_ratio=l1_ratio, solver="saga", tol=1e-10, max_iter=50_000)
    # Before 1.8, scikit-learn ignores `l1_ratio` under its default penalty.
    if peer.get_params().get("penalty") == "l2":
        peer.set_params(penalty="elasticnet")
    peer.fit(X, y, weights)
    W = np.diff(ours.weights_, axis=0) if classes == 2 else ours.weights_
    np.testing.assert_allclose(W, peer.coef_, atol=1e-5)
    np.testing.assert_array_equal(W == 0, peer.coef_ == 0)
    np.testing.assert_allclose(ours.predict_proba(X), peer.predict_proba(X), atol=1e-5)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.integers(0, 999),
    st.sampled_from([(12, 60), (60, 5), (40, 40)]),
    st.integers(2, 4),
    st.sampled_from([0.01, 0.3, 10, 1000]),
    st.sampled_from([1.0, 0.5, 0.05]),
    st.booleans(),
)
def test_the_optimality_conditions_hold(seed, shape, classes, C, l1_ratio, is_conjugate):
    X, y = problem(*shape, classes, seed)
    X[:, 3], X[:, 4] = X[:, 0], 7
    with patch.object(path, "is_worthwhile", lambda *_: is_conjugate and classes > 2):
        model = Lasso(C=C, l1_ratio=l1_ratio).fit(X, y)
    residuals, W = model.predict_proba(X) - np.eye(classes)[y], model.weights_
    if classes == 2:
        residuals, W = residuals[:, 1:], 2 * W[1:]
    gradient = (C * residuals.T @ X + (1 - l1_ratio) * W) / l1_ratio
    assert not model.notes_ and np.abs(gradient).max() < 1.01
    np.testing.assert_allclose(gradient[W != 0], -np.sign(W[W != 0]), atol=0.01)


def test_conjugate_gradients_alone_reach_the_optimum_of_the_whole_hessian():
    X, y = problem(400, 20, 8)
    X[:, 5], X[:, 6] = X[:, 0] + 0.1 * X[:, 5], np.arange(400) < 3
    data = samples(X, y, weights=np.random.default_rng(0).uniform(0.5, 2, 400))
    data = replace(data, columns=replace(data.columns, always=np.isin(np.arange(20), (1, 7))))
    whole = Lasso(C=1).fit_samples(data)
    with patch.multiple(path, is_worthwhile=lambda *_: True, _bounded_newton=None):
        conjugate = Lasso(C=1).fit_samples(data)
    assert conjugate.weights_[:, [1, 7]].all() and not conjugate.weights_.all()
    np.testing.assert_allclose(conjugate.outputs(X), whole.outputs(X), atol=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_a_bounded_signature_finds_the_shifted_genes(seed):
    model = Lasso(max_features=20).fit(*genes(seed))
    assert isinstance(model, Selects) and len(model.selection()) <= 20
    assert len({f"x{index + 1}" for index in range(10)} & set(model.selection())) >= 8


def test_genes_with_one_wild_value_stay_out_of_the_signature():
    X, y = genes(0)
    X[np.arange(200), 100 + np.arange(200)] = 500
    model, data = Lasso(max_features=10), samples(X, y)
    model.fit_samples(fit_chain(preparation(model.needs, data.columns, robust=True), data)[1])
    assert np.count_nonzero(model.weights_[0, :10]) >= 8


def test_a_wide_column_does_not_end_the_search_early():
    X, y = problem(200, 6)
    plain = Lasso().fit(X, y).score(X, y)
    X[:, 5] = np.random.default_rng(1).normal(0, 1e5, 200)
    assert Lasso().fit(X, y).score(X, y) > plain - 0.03 > 0.6


def test_the_chosen_penalty_gives_the_same_fit_when_it_is_set():
    X, y = problem(80, 30)
    for bound in (None, 2):
        model = Lasso(max_features=bound).fit(X, y)
        np.testing.assert_allclose(Lasso(C=model.C_).fit(X, y).weights_, model.weights_, atol=1e-5)
    assert 1 <= len(model.selection()) <= 2


@pytest.mark.parametrize("classes", [2, 3])
def test_the_order_of_the_classes_changes_nothing(classes):
    X, y = problem(61, 40, classes)
    first, second = (Lasso().fit(X, labels).predict_proba(X) for labels in (y, -y))
    np.testing.assert_allclose(second[:, ::-1], first, atol=1e-6)


def test_a_patients_rows_share_an_inner_fold():
    groups = np.arange(200) // 5
    X, y = np.random.default_rng(0).normal(size=(40, 100))[groups], groups % 2
    assert Lasso().fit(X, y, groups=groups).C_ < Lasso().fit(X, y).C_ / 20


@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_rough_hessian_leads_to_the_same_fit(monkeypatch, n_classes):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 8))
    # A copied column, and a level that five rows hold.
    X[:, 6], X[:, 7] = X[:, 0], 20 * (np.arange(len(X)) % 600 == 0)
    y = (2 * X[:, :n_classes] + rng.gumbel(size=(len(X), n_classes))).argmax(axis=1)
    y[X[:, 7] > 0], fits = 1, []
    for terms in (0, np.inf):
        monkeypatch.setattr(hessian, "_MANY_TERMS", terms)
        fits.append(Lasso().fit(X, y))
    assert fits[0].C_ == fits[1].C_ and not fits[0].notes_
    np.testing.assert_allclose(*(fit.predict_proba(X) for fit in fits), atol=1e-5)
