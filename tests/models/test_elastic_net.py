"""The solver behind `l1l2_elm`."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import linear_model

from medbench.models.elm.sparse.dual_newton import _best_length, soft_threshold
from medbench.models.elm.sparse.elastic_net import ElasticNet

seeds = st.integers(0, 10_000)


def problem(n, width, seed=0, inputs=5):
    """Few inputs make the columns near-copies of each other, as in a real layer."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, inputs))
    H = np.tanh(X @ rng.normal(size=(inputs, width)) + rng.normal(size=width))
    return H, np.where(X[:, 0] + rng.normal(size=n) > 0, 1.0, -1.0)


def objective(H, t, b, l1, l2):
    return np.square(H @ b - t).sum() + l1 * np.abs(b).sum() + l2 * b @ b


def oracle(H, t, l1, l2):
    alpha = (l1 / 2 + l2) / len(t)
    ratio = l1 / 2 / (l1 / 2 + l2)
    net = linear_model.ElasticNet(
        alpha, l1_ratio=ratio, fit_intercept=False, tol=1e-12, max_iter=200_000
    )
    return net.fit(H, t).coef_


@pytest.mark.parametrize("shape", [(40, 300), (200, 30)])
@pytest.mark.parametrize(("l1", "l2"), [(5, 5), (0.5, 0.5), (0.05, 30), (2, 0.01), (2, 0)])
def test_it_finds_scikit_learns_weights(shape, l1, l2):
    H, t = problem(*shape)
    net = ElasticNet(H, t)
    assert net.solve(l1, l2, 1e-11, 1000)
    np.testing.assert_allclose(net.b, oracle(H, t, l1, l2), atol=1e-5)


@pytest.mark.parametrize("l2", [0, 1])
def test_the_gap_bounds_the_distance_from_the_minimum(l2):
    H, t = problem(60, 400)
    least = objective(H, t, oracle(H, t, 1, l2), 1, l2)
    excesses = []
    for steps in (1, 4, 12, 1000):
        net = ElasticNet(H, t)
        reached = net.solve(1, l2, 1e-4, steps)
        excesses.append(1 - least / objective(H, t, net.b, 1, l2))
        assert excesses[-1] <= net.gap(1, l2) + 1e-9
        assert reached == (net.gap(1, l2) <= 1e-4)
    assert excesses[0] > 0.01 and excesses[-1] < 1e-4


@given(
    seeds,
    st.integers(2, 40),
    st.integers(1, 150),
    st.sampled_from([0.9, 0.1, 1e-3]),
    st.sampled_from([0, 1e-6, 1, 30]),
    st.booleans(),
)
def test_the_answer_meets_the_conditions_of_a_minimum(seed, n, width, share, l2, copies):
    H, t = problem(n, width, seed, inputs=2)
    if copies:
        H, t = np.tile(H, (2, 2)), np.tile(t, 2)
    net = ElasticNet(H, t)
    l1 = share * net.ceiling
    assert net.solve(l1, l2, 1e-7, 1000)
    gradient = 2 * (H.T @ (H @ net.b - t) + l2 * net.b)
    used, slack = net.b != 0, 1e-2 * l1
    np.testing.assert_allclose(gradient[used], -l1 * np.sign(net.b[used]), atol=slack)
    assert (np.abs(gradient[~used]) <= l1 + slack).all()


def test_a_warm_start_changes_nothing():
    H, t = problem(50, 200)
    warm = ElasticNet(H, t)
    for l1 in (20, 3, 0.2, 8):
        cold = ElasticNet(H, t)
        assert warm.solve(l1, l1, 1e-12, 1000) and cold.solve(l1, l1, 1e-12, 1000)
        np.testing.assert_allclose(warm.b, cold.b, atol=1e-7)


def test_the_ceiling_is_the_least_penalty_that_leaves_nothing():
    net = ElasticNet(*problem(50, 200))
    assert net.solve(net.ceiling, 1, 1e-12, 100) and not net.b.any()
    assert net.solve(0.999 * net.ceiling, 1, 1e-12, 100) and net.b.any()


@given(seeds, st.floats(0.05, 20))
def test_the_line_search_finds_the_best_point_of_a_fine_grid(seed, rise):
    z, e = np.random.default_rng(seed).normal(size=(2, 12))
    s = np.linspace(0, 1, 2001)
    penalty = np.square(soft_threshold(z + s[:, None] * e, 0.7)).sum(axis=1)
    dual = rise * s - 1.5 * s**2 / 2 - penalty / (2 * 0.3)
    assert _best_length(rise, 1.5, z, e, 0.7, 0.3) == pytest.approx(s[dual.argmax()], abs=1e-3)
