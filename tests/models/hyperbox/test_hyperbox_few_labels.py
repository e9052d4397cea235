"""The semi-supervised networks, against plain statements of their algorithms."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import make_moons

from medbench.core.splitting import hide_labels
from medbench.models import FMNN, MODELS, MSSFMM, SSFMM
from medbench.models.hyperbox.boxes import Membership
from medbench.models.hyperbox.network import Network
from tests.helpers import blobs, samples

cases = given(seed=st.integers(0, 1000), theta=st.floats(0, 0.2), beta=st.floats(0.85, 1))


def begun(seed, theta):
    X = np.random.default_rng(seed).random((50, 2))
    y = np.r_[np.full(44, -1), 0, 1, 2, 0, 1, 2]
    network = Network(X, Membership("mean", 1), "mean side", theta, "any")
    network.partial_fit(np.arange(44, 50), y)
    return X, y, network


def close_label(network, x, beta):
    labelled = network.labels >= 0
    centres = (network.low[labelled] + network.high[labelled]) / 2
    E = 1 - np.linalg.norm(centres - x, axis=1) / np.sqrt(len(x))
    return network.labels[labelled][E.argmax()] if E.max() >= beta else -1


def assert_same_boxes(model, network):
    for part in "low", "high", "labels":
        found, expected = getattr(model.boxes_, part), getattr(network.labelled_boxes(), part)
        np.testing.assert_array_equal(found, expected)


@cases
def test_mss_fmm_labels_the_pool_in_order_of_membership(seed, theta, beta):
    X, y, network = begun(seed, theta)
    for row in range(44):
        if not network.absorb(row, -1):
            network.open(row, close_label(network, X[row], beta))
    while len(pool := np.flatnonzero(network.labels < 0)):
        sources = np.flatnonzero(network.labels >= 0)
        centroids = np.array([X[network.box_of_row == box].mean(axis=0) for box in pool])
        shortfalls = network.shortfall(sources, centroids[:, None])
        box, source = np.unravel_index(shortfalls.argmin(), shortfalls.shape)
        network.labels[pool[box]] = network.labels[sources[source]]
    assert_same_boxes(MSSFMM(theta=theta, gamma=1, beta=beta).fit_samples(samples(X, y)), network)


@cases
def test_ss_fmm_equals_passes_that_skip_no_row(seed, theta, beta):
    X, y, network = begun(seed, theta)
    model = SSFMM(theta=theta, gamma=1, beta=beta, phi=0.97).fit_samples(samples(X, y))
    while len(waiting := np.flatnonzero(network.box_of_row < 0)):
        for row in waiting:
            if not network.absorb(row, -1) and (label := close_label(network, X[row], beta)) >= 0:
                network.open(row, label)
        if (network.box_of_row[waiting] < 0).all():
            beta *= 0.97
    assert_same_boxes(model, network)


def test_ss_fmm_finishes_on_unscaled_rows():
    X = np.array([[0.0], [100], [30], [80]])
    assert SSFMM(theta=1).fit(X, [0, 1, -1, -1]).boxes_.labels.tolist() == [0, 0, 1, 1]


def test_unlabelled_rows_carry_one_label_along_each_moon():
    X, y = make_moons(400, noise=0.04, random_state=0)
    X = (X - X.min(axis=0)) / np.ptp(X, axis=0)
    few = np.full(300, -1)
    few[[X[:300, 0].argmin(), X[:300, 0].argmax()]] = 0, 1
    assert MSSFMM().fit(X[:300], few).score(X[300:], y[300:]) == 1
    assert FMNN().fit(X[:300][few >= 0], few[few >= 0]).score(X[300:], y[300:]) < 0.9


@pytest.mark.parametrize("prune", ["none", "cf", "ga"])
@pytest.mark.parametrize("name", ["fmnn", "gfmm", "rfmn", "fmnn_cluster", "ss_fmm", "mss_fmm"])
def test_one_label_a_class_a_constant_column_and_rows_out_of_range(name, prune):
    X, y = blobs(n=90, p=3, classes=3)
    X[:, 1] = 0
    few = hide_labels(y, 0.001, np.random.default_rng(0))
    model = MODELS[name](prune=prune, generations=10).fit_samples(samples(X, few))
    assert (few >= 0).sum() == 3 and set(model.boxes_.labels) == {0, 1, 2}
    assert np.mean(model.outputs(X + np.array([0, 5, 0])).argmax(axis=1) == y) > 0.9


@pytest.mark.parametrize("name", ["gfmm", "rfmn"])
@given(seed=st.integers(0, 1000))
def test_kept_point_boxes_give_the_nearest_rows_label_or_the_commonest(name, seed):
    X, new = np.random.default_rng(seed).random((2, 30, 2))
    y = np.r_[np.full(24, -1), 0, 1, 1, 1, 2, 0]
    distances = np.abs(new[:, None] - X).max(axis=2)
    kept, dropped = (
        MODELS[name](theta=0, gamma=1, unlabelled_boxes=x).fit(X, y) for x in ("keep", "drop")
    )
    assert (kept.size(), dropped.size()) == (30, 6)
    assert (kept.predict(new) == np.where(y < 0, 1, y)[distances.argmin(axis=1)]).all()
    assert (dropped.predict(new) == y[24:][distances[:, 24:].argmin(axis=1)]).all()
