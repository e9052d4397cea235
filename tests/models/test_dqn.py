"""The `dqn` and `nl_dqn` models as wholes."""

import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score

from medbench.core.errors import FitError
from medbench.models.dqn.dqn import DQN, NLDQN
from medbench.models.dqn.network import q_values
from tests.helpers import blobs, samples

QUICK = {"hidden": 32, "updates": 400, "rate": 5e-3}


def imbalanced(n, seed):
    """One row in twenty is positive, and the best balanced accuracy is 77%."""
    y = (np.arange(n) % 20 == 0).astype(int)
    X = np.random.default_rng(seed).normal(size=(n, 2))
    X[:, 0] += 1.5 * y
    return X / 6, y


@pytest.mark.parametrize("model", [DQN, NLDQN])
@pytest.mark.parametrize("discount", [0, 0.6])
def test_q_solves_the_bellman_equation(model, discount):
    # All states look alike. The best guess is wrong 30% of the time, and 1 step in 10 is last.
    X, y = np.zeros((10, 1)), np.array([0] * 7 + [1] * 3)
    options = QUICK | {"updates": 800, "target_every": 20, "steps": 32, "validation": 0}
    Q = q_values(model(discount=discount, **options).fit(X, y).layers_, X)[0]
    later = 0.9 * discount * -0.3 / (1 - 0.9 * discount)
    np.testing.assert_allclose(Q, [later - 0.3, later - 0.7], atol=0.03)


def test_nl_dqn_is_dqn_with_three_options():
    X, y = blobs(classes=3)
    spelled = DQN(double=True, dueling=True, loss="nloss", updates=30).fit(X, y)
    np.testing.assert_array_equal(NLDQN(updates=30).fit(X, y).curve(), spelled.curve())
    assert not spelled.gives_probabilities


@pytest.mark.parametrize("loss", ["mse", "mae", "huber", "nloss"])
def test_each_loss_learns_a_curved_boundary(loss):
    X = np.random.default_rng(0).random((900, 2))
    y = (X[:, 0] > 0.5) ^ (X[:, 1] > 0.5)
    model = DQN(loss=loss, **QUICK | {"updates": 405}).fit(X[:400], y[:400])
    assert model.score(X[400:], y[400:]) > 0.9
    curve = model.curve()
    assert len(curve) == 405 and curve[-20:].mean() < curve[:20].mean() / 2


@pytest.mark.parametrize("model", [DQN, NLDQN])
def test_balanced_reward_raises_balanced_accuracy(model):
    (X, y), (new, truth) = imbalanced(2000, 0), imbalanced(4000, 1)
    plain, balanced = (
        balanced_accuracy_score(truth, model(reward=reward, **QUICK).fit(X, y).predict(new))
        for reward in ("plain", "balanced")
    )
    assert balanced > 0.72 and balanced > plain + 0.1


def test_balanced_reward_adds_nothing_to_balanced_weights():
    X, y = imbalanced(200, 0)
    options, weights = {"updates": 20, "validation": 0}, np.where(y, 19.0, 1.0)
    plain, both = (DQN(reward=x, **options).fit(X, y, weights) for x in ("plain", "balanced"))
    np.testing.assert_allclose(plain.class_scores(X), both.class_scores(X))


def test_the_checkpoint_is_the_last_of_the_best(monkeypatch):
    regrets, offered = [0.3, 0.1, 0.2, 0.1, 0.4], []

    def regret(self, layers, held):
        offered.append(layers)
        return regrets[len(offered) - 1]

    monkeypatch.setattr(DQN, "_regret", regret)
    model = DQN(hidden=8, updates=230).fit(*blobs())
    assert model.chosen() == {"checkpoint": 200} and len(offered) == 5
    np.testing.assert_array_equal(model.layers_[-1], offered[3][-1])


@pytest.mark.parametrize(("reward", "regrets"), [("plain", [0.05, 0.95]), ("balanced", [0.05] * 2)])
def test_checkpoints_are_judged_by_the_reward(reward, regrets):
    held = samples(*imbalanced(100, 0))
    constant_policies = [[np.vstack([np.zeros((2, 2)), bias])] for bias in np.eye(2)]
    assert [DQN(reward=reward)._regret(x, held) for x in constant_policies] == regrets


def test_validation_keeps_groups_whole():
    data = samples(*blobs(n=80), groups=np.arange(80) // 4)
    train, held = DQN()._split(data, np.random.default_rng(0))
    assert len(held) == 20 and not set(train.groups) & set(held.groups)


@pytest.mark.parametrize("groups", [[0, 0, 0, 0], [0, 1, 0, 1]])
def test_it_trains_on_all_rows_where_validation_would_cost_a_class(groups):
    X, y = blobs(n=4)
    model = DQN(**QUICK).fit(X, y, groups=groups)
    assert model.score(X, y) == 1 and "too few rows" in model.notes_[0]


def test_wide_data_trains_in_the_span_of_its_rows():
    rng, y = np.random.default_rng(0), np.arange(140) % 2
    X = rng.normal(size=(140, 25_000))
    X[:, :1000] += y[:, None]
    model = NLDQN(updates=300).fit(X[:40], y[:40])
    assert model.score(X[40:], y[40:]) > 0.95
    W, rows = model.layers_[0][:-1], X[:40].T
    np.testing.assert_allclose(rows @ np.linalg.lstsq(rows, W)[0], W, atol=1e-10)


def test_tall_data_learns_and_says_when_rows_went_unseen():
    X, y = blobs(n=100_000)
    model = DQN(**QUICK | {"updates": 100}).fit(X, y)
    assert model.score(X, y) > 0.99 and "raise `updates`" in model.notes_[0]
    assert DQN(**QUICK | {"updates": 100}).fit(X[:3000], y[:3000]).notes_ == []


@pytest.mark.parametrize(
    ("options", "factor", "message"),
    [
        ({"hidden": 100_000}, 1, "memory"),
        ({"batch": 10**9}, 1, "memory"),
        ({"steps": 10**9}, 1, "memory"),
        ({"rate": 1e20}, 1, "diverged"),
        ({}, 1e200, "scale"),
    ],
)
def test_extremes_are_refused_with_a_remedy(options, factor, message):
    X, y = blobs()
    with pytest.raises(FitError, match=message):
        DQN(**options).fit(X * factor, y)
