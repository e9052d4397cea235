import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

from medbench.models import Logistic
from tests.helpers import blobs, catalogue


@pytest.mark.parametrize("name", ["diabetes", "wdbc", "glass", "colon", "brain"])
@pytest.mark.parametrize("C", [0.01, 10])
def test_it_matches_scikit_learn(name, C):
    data = catalogue(name, "standard")
    X, y = data.X[::2, :400], data.y[::2]
    weights = np.random.default_rng(0).uniform(0.5, 2, len(y))
    oracle = LogisticRegression(C=C, solver="newton-cg", tol=1e-10).fit(X, y, weights)
    found = Logistic(C=C).fit(X, y, weights).predict_proba(data.X[:, :400])
    np.testing.assert_allclose(found, oracle.predict_proba(data.X[:, :400]), atol=1e-4)


@given(
    seed=st.integers(0, 10**6),
    shape=st.sampled_from([(30, 3), (20, 50), (400, 90)]),
    classes=st.integers(2, 5),
    log_cost=st.integers(-3, 3),
)
def test_the_gradient_vanishes_on_badly_scaled_columns(seed, shape, classes, log_cost):
    rng, C = np.random.default_rng(seed), 10.0**log_cost
    X = (rng.normal(size=shape) + 3) * 10 ** rng.uniform(-2, 2, shape[1])
    y = np.arange(len(X)) % classes
    model = Logistic(C=C).fit(X, y)
    errors = model.predict_proba(X) - np.eye(classes)[y]
    penalty = model.weights_ / C * (2 if classes == 2 else 1)
    assert not model.notes_ and np.abs(errors.mean(axis=0)).max() < 1e-4
    assert (np.abs(errors.T @ X + penalty) < 1e-4 * np.abs(X).sum(axis=0)).all()


@pytest.mark.parametrize("C", [1e12, 1e300])
def test_a_huge_cost_on_separable_twin_columns_still_classifies(C):
    X, y = blobs(classes=3)
    X = np.hstack([X, X])
    assert Logistic(C=C).fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("variance", [0.002, 0.02, 0.1])
def test_an_automatic_cost_finds_the_variance_that_the_weights_were_drawn_with(variance):
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=(20_000, 60)), rng.normal(size=60)
    weights *= np.sqrt(variance / np.mean(weights**2))
    y = rng.logistic(size=len(X)) < X @ weights
    model = Logistic(C="auto").fit(X, y)
    assert model.chosen()["C"] == pytest.approx(variance, rel=0.3)
    fixed = Logistic(C=model.chosen()["C"]).fit(X, y)
    np.testing.assert_allclose(model.predict_proba(X), fixed.predict_proba(X))


@pytest.mark.parametrize(("width", "n_classes"), [(40, 2), (2000, 2), (40, 3)])
def test_on_noise_an_automatic_cost_keeps_risks_near_the_prevalence(width, n_classes):
    X, y = np.random.default_rng(1).normal(size=(400, width)), np.arange(100) % n_classes
    auto, fixed = (Logistic(C=C).fit(X[:100], y).predict_proba(X[100:]).std() for C in ("auto", 1))
    assert auto < 0.15 < fixed


def test_copies_of_a_patient_do_not_weaken_an_automatic_penalty():
    rng = np.random.default_rng(2)
    X = rng.normal(size=(80, 20))
    y, rows = rng.logistic(size=80) < X[:, 0], np.arange(80).repeat(6)
    once = Logistic(C="auto").fit(X, y)
    copied = Logistic(C="auto").fit(X[rows], y[rows], groups=rows)
    np.testing.assert_allclose(copied.predict_proba(X), once.predict_proba(X), atol=1e-3)


@pytest.mark.parametrize("X", [np.ones((12, 2)), np.c_[np.arange(12) % 2, np.ones(12)]])
def test_an_automatic_cost_takes_constant_and_separating_columns(X):
    model = Logistic(C="auto").fit(X, np.arange(12) % 2)
    assert np.isfinite(model.predict_proba(X)).all()
    assert not model.notes_
