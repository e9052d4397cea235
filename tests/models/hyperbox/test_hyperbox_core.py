"""Membership, growth and contraction, against hand-worked cases and as properties."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.distance import cdist

from medbench.models import FMNN, GFMM, MODELS, RFMN, FMNNCluster
from medbench.models.hyperbox.boxes import Membership
from medbench.models.hyperbox.network import contract, overlaps
from tests.helpers import blobs, family, samples

# A coarse grid makes ties, flat boxes and shared faces common.
GRID = st.integers(0, 8).map(lambda step: step / 8)


def corners(model):
    boxes = model.boxes_
    return [
        (label, low.tolist(), high.tolist())
        for label, low, high in zip(boxes.labels, boxes.low, boxes.high, strict=True)
    ]


def learned(model, rows, y):
    return model.fit_samples(samples(np.array(rows, dtype=float).reshape(len(y), -1), np.array(y)))


@pytest.mark.parametrize("gamma", [1, 10])
def test_memberships_follow_their_formulas(gamma):
    rng = np.random.default_rng(0)
    v, w = np.sort(rng.random((2, 7, 3)), axis=0)
    x = rng.uniform(-0.5, 1.5, (20, 1, 3))
    above, below = np.clip(gamma * (x - w), 0, 1), np.clip(gamma * (v - x), 0, 1)
    expected = {
        "half mean": (1 - above / 2 - below / 2).mean(axis=2),
        "mean": (1 - above - below).mean(axis=2),
        "min": (1 - np.maximum(above, below)).min(axis=2),
    }
    for form, values in expected.items():
        found = 1 - Membership(form, gamma).shortfall(v, w, np.ones(7), x)
        np.testing.assert_allclose(found, values, atol=1e-6)


@pytest.mark.parametrize(
    ("a", "b", "a_after", "b_after"),
    [
        ((0, 6), (4, 9), (0, 5), (5, 9)),
        ((4, 9), (0, 6), (5, 9), (0, 5)),
        ((0, 9), (6, 8), (0, 6), (6, 8)),
        ((1, 2), (0, 9), (1, 2), (2, 9)),
        ((0, 9), (7, 7), (0, 7), (7, 7)),
        ((0, 4), (4, 9), (0, 4), (4, 9)),
    ],
)
def test_contraction_cuts_only_the_axis_of_least_overlap(a, b, a_after, b_after):
    low, high = np.array([[0.0, a[0], 3], [0, b[0], 3]]), np.array([[20.0, a[1], 3], [20, b[1], 3]])
    contract(low, high, 0, 1)
    assert low.tolist() == [[0, a_after[0], 3], [0, b_after[0], 3]]
    assert high.tolist() == [[20, a_after[1], 3], [20, b_after[1], 3]]


@settings(max_examples=200)
@given(
    arrays(
        float,
        st.tuples(st.just(2), st.just(2), st.integers(1, 3)),
        elements=GRID,
        fill=st.nothing(),
    )
)
def test_contraction_removes_the_overlap_and_only_shrinks(ends):
    low, high = np.sort(ends, axis=0)
    v, w = low.copy(), high.copy()
    contract(v, w, 0, 1)
    assert not overlaps(v[0], w[0], v[1], w[1])
    assert (low <= v).all() and (v <= w).all() and (w <= high).all()
    cut_axes = ((v != low) | (w != high)).any(axis=0).sum()
    assert cut_axes == overlaps(low[0], high[0], low[1], high[1])


@given(
    name=st.sampled_from(list(family(MODELS, "hyperbox"))),
    seed=st.integers(0, 1000),
    p=st.integers(1, 4),
    theta=st.floats(0, 0.7),
    grow=st.sampled_from(["any", "best"]),
    on_grid=st.booleans(),
)
def test_boxes_are_well_formed_and_within_theta(name, seed, p, theta, grow, on_grid):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 5, (40, p)) / 4 if on_grid else rng.random((40, p))
    y = np.r_[0, 1, 2, rng.integers(-1, 3, 37)]
    boxes = MODELS[name](theta=theta, grow=grow, generations=3).fit_samples(samples(X, y)).boxes_
    sides = boxes.high - boxes.low
    assert (sides >= 0).all()
    assert (sides.max(axis=1) if name == "gfmm" else sides.mean(axis=1)).max() <= theta + 1e-9


@given(st.sampled_from([FMNN, GFMM]), st.integers(0, 1000), st.floats(0.05, 0.7))
def test_grown_boxes_of_different_classes_share_no_volume(kind, seed, theta):
    rng = np.random.default_rng(seed)
    boxes = kind(theta=theta).fit(rng.random((60, 2)), np.arange(60) % 3).boxes_
    shared = np.minimum(boxes.high, boxes.high[:, None]) - np.maximum(boxes.low, boxes.low[:, None])
    assert not ((shared > 0).all(axis=2) & (boxes.labels != boxes.labels[:, None])).any()


@pytest.mark.parametrize(("kind", "metric"), [(FMNN, "cityblock"), (GFMM, "chebyshev")])
def test_point_boxes_are_the_nearest_neighbour_rule(kind, metric):
    X, y = blobs(n=120, classes=3, spread=0.6)
    X += np.random.default_rng(0).normal(0, 0.01, X.shape)
    nearest = cdist(X[60:], X[:60], metric).argmin(axis=1)
    np.testing.assert_array_equal(kind(theta=0).fit(X[:60], y[:60]).predict(X[60:]), y[nearest])


@pytest.mark.parametrize(
    ("kind", "metric", "divisor"), [(FMNN, "cityblock", 4), (GFMM, "chebyshev", 1)]
)
def test_default_theta_is_the_median_distance_to_a_different_row(kind, metric, divisor):
    X, y = blobs()
    expected = np.median(np.sort(cdist(X, X, metric), axis=1)[:, 1]) / divisor
    assert kind().fit(np.vstack([X, X]), np.r_[y, y]).chosen()["theta"] == pytest.approx(expected)


def test_defaults_follow_the_scale_of_the_rows():
    X, y = blobs(n=100, spread=0.5)
    small, large = FMNN().fit(X[:60], y[:60]), FMNN().fit(64 * X[:60], y[:60])
    np.testing.assert_allclose(large.class_scores(64 * X[60:]), small.class_scores(X[60:]))


def test_grow_best_tries_one_box_only():
    rows, y = [0, 0.2, 0.4, 0.25, 1], [0, 0, 0, 0, 1]
    assert corners(learned(FMNN(theta=0.2), rows, y))[1:-1] == [(0, [0.25], [0.4])]
    assert learned(FMNN(theta=0.2, grow="best"), rows, y).size() == 4


@pytest.mark.parametrize("y", [[0, 1], [1, 0]])
def test_saturated_memberships_go_to_the_nearer_box(y):
    model = learned(GFMM(theta=0, gamma=100), [0, 1], y)
    assert model.outputs(np.array([[-50], [0.4], [0.6], [50]])).argmax(axis=1).tolist() == [
        y[0],
        y[0],
        y[1],
        y[1],
    ]


@pytest.mark.parametrize("majority", [0, 1])
def test_copies_of_a_row_get_their_commoner_label(majority):
    model = learned(FMNN(), [0, 0, 0], [1 - majority, majority, majority])
    assert model.outputs(np.zeros((1, 1))).argmax() == majority


@pytest.mark.parametrize("name", ["fmnn", "fmnn_cluster", "gfmm"])
def test_a_constant_column_changes_no_box(name):
    X, y = blobs(n=80, p=2, spread=0.6)
    padded = MODELS[name](theta=0.2 if name == "gfmm" else 0.2 * 2 / 3).fit(
        np.c_[X, np.zeros(80)], y
    )
    plain = MODELS[name](theta=0.2).fit(X, y)
    np.testing.assert_array_equal(padded.boxes_.low[:, :2], plain.boxes_.low)
    np.testing.assert_array_equal(padded.boxes_.high[:, :2], plain.boxes_.high)


def test_gfmm_labels_a_floating_box_and_drops_one_never_reached():
    model = learned(GFMM(theta=0.15), [0, 0.1, 0.5, 1, 0.9], [-1, 0, -1, 1, -1])
    assert corners(model) == [(0, [0], [0.1]), (1, [0.9], [1])]


def test_clusters_take_the_majority_and_an_outvoted_class_is_noted():
    model = learned(FMNNCluster(theta=0.2), [0, 0.1, 0.2, 0.9, 1], [2, 0, 0, 1, -1])
    assert corners(model) == [(0, [0], [0.2]), (1, [0.9], [1])]
    assert model.outputs(np.array([[0], [9.0]])).argmax(axis=1).tolist() == [0, 1]
    assert "won no box" in model.notes_[0]


def test_rfmn_gives_a_contained_box_its_inside():
    model = learned(RFMN(theta=1), [0, 1, 0.5, 0.4, 0.6], [0, 0, 0, 1, 1])
    assert corners(model) == [(0, [0], [1]), (1, [0.4], [0.6])]
    scores = model.outputs(np.array([[0.5], [0.3]]))
    np.testing.assert_allclose(scores, [[-1, 1], [0.1, -0.1]], atol=1e-6)


def test_rfmn_shares_a_partial_overlap_by_its_compensation():
    model = learned(RFMN(theta=1, gamma=1), [0.1, 0.6, 0.4, 0.9], [0, 0, 1, 1])
    lead = 0.45 / 0.6 - 0.4 / 0.45
    np.testing.assert_allclose(model.outputs(np.array([[0.45]])), [[lead, -lead]])


def test_rfmn_passes_a_label_to_a_floating_box_that_is_reached():
    rows = [[0.3, 0], [0.3, 0.4], [0.1, 0.2], [0.5, 0.2], [1, 1]]
    model = learned(RFMN(theta=0.2), rows, [-1, -1, 0, 0, 1])
    assert corners(model)[0] == (0, [0.3, 0], [0.3, 0.4]) and model.size() == 3
