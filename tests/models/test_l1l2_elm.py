import numpy as np
import pytest
from sklearn.linear_model import ElasticNet
from sklearn.model_selection import cross_val_score

from medbench.core.errors import FitError
from medbench.core.splitting import kfold
from medbench.models.elm.elm import ELM
from medbench.models.elm.layer import random_layer
from medbench.models.elm.sparse.l1l2_elm import L1L2ELM, PATH
from medbench.reducers import HOG
from medbench.reducers.chain import fit_chain, preparation
from tests.helpers import blobs, catalogue, samples

# Wide layers are solved on the rows, and tall ones on a square root of their Gram matrix.
shapes = pytest.mark.parametrize(("n", "hidden"), [(45, 80), (150, 12)])


def noisy(n, classes=2, weighted=False, **roles):
    X, y = blobs(n=n, classes=classes, spread=0.5)
    weights = np.random.default_rng(1).uniform(0.2, 3, n) if weighted else None
    return samples(4 * X - 2, y, weights=weights, **roles)


def oracle(H, T, weights, l1, l2):
    total = len(H) if weights is None else weights.sum()
    ratio = l1 / 2 / (l1 / 2 + l2)
    net = ElasticNet((l1 / 2 + l2) / total, l1_ratio=ratio, tol=1e-10, max_iter=100_000)
    return net.fit(H, T, sample_weight=weights)


@shapes
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("weighted", [False, True])
def test_it_is_scikit_learns_elastic_net_without_the_dead_nodes(n, hidden, classes, weighted):
    data = noisy(n, classes, weighted)
    model = L1L2ELM(hidden=hidden, l1=9, l2=0.7, tolerance=1e-11).fit_samples(data)
    layer = random_layer(data.X, hidden, "tanh", "scaled", 0)
    peer = oracle(layer(data.X), data.targets(), data.weights, 9, 0.7)
    new = data.X + 0.3
    np.testing.assert_allclose(model.outputs(new), peer.predict(layer(new)), atol=1e-6)
    assert 0 < model.size() == peer.coef_.any(axis=0).sum() < hidden
    assert not model.notes_ and not model.chosen()


@shapes
@pytest.mark.parametrize("weighted", [False, True])
def test_auto_picks_what_separate_fits_on_grouped_folds_would(n, hidden, weighted):
    data = noisy(n, 3, weighted, groups=np.arange(n) // 5)
    H, T = random_layer(data.X, hidden, "tanh", "scaled", 0)(data.X), data.targets()
    w = data.weights if weighted else np.ones(n)
    path = PATH * 2 * np.abs((w * H.T) @ (T - np.average(T, axis=0, weights=w))).max()
    errors = np.zeros(len(path))
    for train, test in kfold(data.y, data.groups, 3, np.random.default_rng(0)):
        for place, l1 in enumerate(path * w[train].sum() / w.sum()):
            found = oracle(H[train], T[train], w[train], l1, l1).predict(H[test])
            errors[place] += w[test] @ np.square(found - T[test]).sum(axis=1)
    best = path[errors.argmin()]
    model = L1L2ELM(hidden=hidden, tolerance=1e-10).fit_samples(data)
    assert model.chosen() == pytest.approx({"l1": best, "l2": best})
    expected = oracle(H, T, w, best, best).predict(H)
    np.testing.assert_allclose(model.outputs(data.X), expected, atol=1e-5)


def test_a_patients_copies_do_not_vouch_for_each_other():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(40, 30)).repeat(4, axis=0), (np.arange(40) % 2).repeat(4)
    grouped = L1L2ELM(hidden=200).fit(X, y, groups=np.arange(160) // 4)
    assert grouped.l1_ > 5 * L1L2ELM(hidden=200).fit(X, y).l1_


@pytest.mark.parametrize("l2", [0.5, "auto"])
def test_without_l1_it_is_the_ridge_elm(l2):
    data = noisy(60, weighted=True)
    ours = L1L2ELM(hidden=40, l1=0, l2=l2).fit_samples(data)
    ridge = ELM(hidden=40, activation="tanh", ridge=l2).fit_samples(data)
    np.testing.assert_allclose(ours.outputs(data.X), ridge.outputs(data.X), atol=1e-9)


def test_a_vanishing_l1_tends_to_the_ridge_elm():
    data = noisy(40)
    ours = L1L2ELM(hidden=300, l1=1e-9, l2=2, tolerance=1e-10).fit_samples(data)
    ridge = ELM(hidden=300, activation="tanh", ridge=2).fit_samples(data)
    np.testing.assert_allclose(ours.outputs(data.X), ridge.outputs(data.X), atol=1e-6)


def test_stopping_short_is_noted_once():
    model = L1L2ELM(hidden=300, max_steps=3).fit_samples(catalogue("wine", "standard"))
    assert len(model.notes_) == 1 and "stopped short" in model.notes_[0]


def test_a_penalty_that_drops_every_node_predicts_the_majority():
    X, y = blobs(n=61)
    model = L1L2ELM(hidden=20, l1=1e300).fit(X, y)
    assert model.size() == 0 and "no hidden node" in model.notes_[0]
    assert (model.predict(X) == 0).all()


def test_a_huge_l2_still_ranks_the_rows():
    X, y = blobs()
    assert L1L2ELM(hidden=20, l1=1, l2=1e9).fit(X, y).score(X, y) > 0.9


@pytest.mark.parametrize("n", [12, 200])
def test_constant_features_keep_no_node(n):
    assert L1L2ELM(hidden=20).fit(np.full((n, 3), 0.3), np.arange(n) % 3).size() == 0


@pytest.mark.parametrize("activation", ["tanh", "hardlim", "relu"])
@pytest.mark.parametrize(("l1", "l2"), [(1e-300, 0), (1e-9, 1e-300), (1, 1e300), ("auto", 0)])
def test_duplicate_rows_and_extreme_penalties_give_finite_scores(activation, l1, l2):
    X = np.tile(blobs(n=8)[0], (3, 1))
    model = L1L2ELM(hidden=40, activation=activation, l1=l1, l2=l2, max_steps=100)
    assert np.isfinite(model.fit(X, np.arange(24) // 5 % 2).class_scores(X + 1)).all()


@pytest.mark.parametrize("groups", [None, np.zeros(21)])
def test_a_class_of_one_row_and_a_single_group(groups):
    X, y = blobs(n=21)
    y[-1] = 2
    assert L1L2ELM(hidden=30).fit(X, y, groups=groups).score(X, y) > 0.9


def test_it_stays_at_chance_on_noise():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(400, 300)), np.arange(400) % 2
    assert abs(cross_val_score(L1L2ELM(hidden=400), X, y, cv=4).mean() - 0.5) < 0.075


def test_a_layer_too_large_for_memory_is_refused():
    with pytest.raises(FitError, match="Lower `hidden`"):
        L1L2ELM(hidden=10**9).fit(*blobs())


def test_on_nodules_a_few_nodes_beat_the_classic_elm_of_the_same_width():
    data = fit_chain([HOG()], catalogue("lidc_outlines"))[1]
    train, test = kfold(data.y, data.groups, 2, np.random.default_rng(0))[0]
    sparse = L1L2ELM(hidden=1500)
    right = []
    for model in (sparse, ELM(hidden=1500, activation="tanh", init="uniform", ridge=0)):
        chain, rows = fit_chain(preparation(model.needs, data.columns), data.take(train))
        found = model.fit_samples(rows).outputs(chain.apply(data.X[test])).argmax(axis=1)
        right.append(np.mean(found == data.y[test]))
    assert right[0] > max(0.82, right[1]) and sparse.size() < 150
