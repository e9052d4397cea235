import numpy as np
import pytest
from sklearn.linear_model import Ridge

from medbench.core import ridge
from medbench.core.leave_one_out import KernelRidgePath
from medbench.core.linalg import RowSpan
from medbench.core.ridge import RELATIVE_RIDGES, LeastSquares

SHAPES = [(40, 6), (15, 30)]


def problem(n, width, seed=0):
    rng = np.random.default_rng(seed)
    H = rng.normal(size=(n, width)) + 3
    return H, H[:, :2] + rng.normal(size=(n, 2)), rng.uniform(0.2, 3, n)


def brute_force_error(H, T, weights, groups, penalty, intercept):
    total = 0
    for group in np.unique(groups):
        held = groups == group
        model = Ridge(penalty, fit_intercept=intercept).fit(H[~held], T[~held], weights[~held])
        total += weights[held] @ np.square(model.predict(H[held]) - T[held]).sum(axis=1)
    return total / weights.sum() / T.shape[1]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("intercept", [True, False])
def test_weighted_ridge_equals_scikit_learn(shape, intercept):
    H, T, weights = problem(*shape)
    found = LeastSquares(H.__getitem__, shape[1], T, weights, intercept=intercept).solve(0.7)
    expected = Ridge(0.7, fit_intercept=intercept).fit(H, T, weights)
    np.testing.assert_allclose(H @ found.weights + found.intercept, expected.predict(H), atol=1e-9)


@pytest.mark.parametrize("shape", SHAPES)
def test_no_ridge_is_the_pseudo_inverse_when_ill_conditioned(shape):
    H, T, _ = problem(*shape)
    H[:, 2] = 2 * H[:, 3]
    H[1] = H[0]
    found = LeastSquares(H.__getitem__, shape[1], T, intercept=False).solve(0)
    np.testing.assert_allclose(found.weights, np.linalg.pinv(H, rcond=1e-12) @ T, atol=1e-8)


@pytest.mark.parametrize("penalty", [0, 0.5, "auto"])
def test_row_blocks_change_nothing(penalty, monkeypatch):
    H, T, weights = problem(200, 6)
    H[:, 1] = H[:, 0]
    whole = LeastSquares(H.__getitem__, 6, T, weights).solve(penalty)
    monkeypatch.setattr(ridge, "BLOCK_CELLS", 800)
    blocked = LeastSquares(H.__getitem__, 6, T, weights).solve(penalty)
    np.testing.assert_allclose(blocked.weights, whole.weights, atol=1e-7)


@pytest.mark.parametrize("size", [1, 3, 9])
@pytest.mark.parametrize("intercept", [True, False])
def test_closed_form_leave_one_out_equals_refitting(size, intercept):
    H, T, weights = problem(29, 4, seed=size)
    groups, penalties = np.arange(29) // size, np.array([0.01, 1, 50])
    path = KernelRidgePath(H @ H.T, T, weights, intercept=intercept)
    expected = [brute_force_error(H, T, weights, groups, x, intercept) for x in penalties]
    np.testing.assert_allclose(path.errors(penalties, groups), expected, rtol=1e-7)


@pytest.mark.parametrize("size", [1, 3, 9])
def test_tall_data_get_the_ridge_that_refitting_picks(size):
    H, T, weights = problem(29, 4, seed=size)
    groups = np.arange(29) // size
    centred = (H - np.average(H, axis=0, weights=weights)) * np.sqrt(weights)[:, None]
    penalties = RELATIVE_RIDGES * np.square(centred).sum() / 4
    errors = [brute_force_error(H, T, weights, groups, x, True) for x in penalties]
    found = LeastSquares(H.__getitem__, 4, T, weights).solve("auto", groups)
    assert found.ridge == pytest.approx(penalties[np.argmin(errors)])


def test_error_stays_near_one_on_wide_noise():
    X = np.random.default_rng(0).normal(size=(60, 3000))
    X -= X.mean(axis=0)
    T = np.where(np.arange(60)[:, None] % 2, 1.0, -1.0)
    errors = KernelRidgePath(X @ X.T, T).errors(np.logspace(-6, 6, 13))
    assert 0.9 < errors.min() < errors.max() < 1.2


def test_row_span_keeps_inner_products():
    X = np.random.default_rng(0).normal(size=(8, 40))
    X[1] = X[0]
    span = RowSpan(X)
    np.testing.assert_allclose(span.coordinates @ span.coordinates.T, X @ X.T, atol=1e-10)
    np.testing.assert_allclose(span.lift(span.project(X)), X, atol=1e-10)
