"""The DQN's losses, gradients, optimiser, environment and replay, each against its definition."""

from typing import get_args

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import huber

from medbench.models.dqn.adam import Adam
from medbench.models.dqn.agent import Agent, Environment, Replay
from medbench.models.dqn.losses import Loss, loss_slopes, loss_values
from medbench.models.dqn.network import Frame, QNetwork, initial_layers, q_values

shapes = st.floats(0.05, 50)


def small_agent(rng, *, hidden=(6, 5), dueling=False, batch=16, **options):
    """In float64, for exact comparisons."""
    start = initial_layers([4, *hidden, 3 + dueling], rng)
    network = QNetwork(start, batch, "float64", dueling=dueling)
    defaults = {"discount": 0.9, "double": False, "target_every": 100, "loss": "mse", "n": 0.5}
    return Agent(network, rng.normal(size=(30, 4)), np.ones(30), **defaults | options)


def environment(rng, rows=30):
    return Environment(np.arange(rows) % 3, np.array([1, 0.5, 0.25]), rng)


@pytest.mark.parametrize("loss", get_args(Loss))
@pytest.mark.parametrize("dueling", [False, True])
@pytest.mark.parametrize("hidden", [(7,), (6, 5), (4, 4, 4)])
def test_gradient_matches_finite_differences(loss, dueling, hidden):
    rng = np.random.default_rng(0)
    agent = small_agent(rng, hidden=hidden, dueling=dueling, loss=loss)
    states, actions = rng.integers(30, size=16), rng.integers(3, size=16)
    targets, shares = rng.normal(0, 2, 16), rng.uniform(0.1, 1, 16)
    errors, gradient = agent.gradient(states, actions, targets, shares)
    assert errors.min() < -1 and errors.max() > 1 and np.abs(errors).min() < 1
    theta, start = agent.network.theta, agent.network.theta.copy()

    def total(shift):
        theta[:] = start + shift
        Q = q_values(agent.network.snapshot(), agent.X[states])
        return shares @ loss_values(loss, Q[np.arange(16), actions] - targets, 0.5)

    numeric = [(total(shift) - total(-shift)) / 2e-6 for shift in 1e-6 * np.eye(len(theta))]
    np.testing.assert_allclose(gradient, numeric, atol=1e-7, rtol=0)


def test_dueling_head_is_value_plus_centred_advantage():
    agent = small_agent(np.random.default_rng(0), dueling=True, batch=30)
    head = q_values(agent.network.layers, agent.X)
    A, V = head[:, :3], head[:, 3:]
    np.testing.assert_allclose(agent.network.forward(agent.X), V + A - A.mean(1, keepdims=True))


@given(n=shapes, side=st.sampled_from([-1, 1]))
def test_nloss_joins_smoothly_at_one(n, side):
    values = loss_values("nloss", side + np.array([-1e-7, 0, 1e-7]), n)
    assert values[1] == 0.5
    np.testing.assert_allclose(np.diff(values) / 1e-7, side, atol=1e-5)


@given(n=shapes, t=st.floats(1.1, 100))
def test_nloss_is_concave_and_below_huber_beyond_one(n, t):
    near, far = loss_slopes("nloss", np.array([t, t + 1]), n)
    assert 0 < far < near < 1
    assert loss_values("nloss", np.array([t]), n)[0] < huber(1, t)


def test_nloss_tends_to_huber():
    t = np.linspace(-5, 5, 101)
    np.testing.assert_allclose(loss_values("huber", t, 0.5), huber(1, t))
    for n in (10, 1e3, 1e6):
        assert np.abs(loss_values("nloss", t, n) - huber(1, t)).max() < 8 / n


def test_adam_follows_the_textbook_and_keeps_no_subnormal_moments():
    rng = np.random.default_rng(0)
    theta, expected, m, v = np.zeros(5, np.float32), np.zeros(5), 0, 0
    adam = Adam(theta)
    for step in range(1, 1001):
        g = rng.normal(size=5) * [1, 1e-3, 1e-8, 0, step == 1]
        m, v = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g**2
        expected -= 0.01 * m / (1 - 0.9**step) / (np.sqrt(v / (1 - 0.999**step)) + 1e-8)
        adam.step(g.astype(np.float32), 0.01)
        assert not 0 < abs(adam.m[4]) < np.finfo(np.float32).tiny
    np.testing.assert_allclose(theta, expected, atol=1e-5)


@given(rows=st.integers(1, 12), counts=st.lists(st.integers(1, 30), min_size=1, max_size=5))
def test_episodes_show_each_row_once_and_punish_wrong_guesses(rows, counts):
    rng = np.random.default_rng(0)
    world, seen, taken = environment(rng, rows), [], []
    for count in counts:
        seen.extend(world.observe(count))
        taken.append(world.step(rng.integers(3, size=count)))
    states, actions, rewards, following, continues = map(np.concatenate, zip(*taken, strict=True))
    assert states.tolist() == seen and following[:-1].tolist() == seen[1:]
    for episode in np.split(states, np.flatnonzero(~continues) + 1)[:-1]:
        assert sorted(episode) == list(range(rows))
    assert (~continues).sum() == len(states) // rows
    np.testing.assert_array_equal(rewards, (actions != states % 3) * -(0.5 ** (states % 3)))


@given(capacity=st.integers(1, 20), counts=st.lists(st.integers(1, 30), min_size=1, max_size=4))
def test_replay_samples_the_latest_transitions(capacity, counts):
    rng = np.random.default_rng(0)
    world, replay, history = environment(rng), Replay(capacity), []
    for count in counts:
        transitions = world.step(rng.integers(3, size=count))
        replay.add(transitions)
        history.extend(zip(*transitions, strict=True))
    drawn = (field.ravel() for field in replay.sample(10, 50, rng))
    assert set(zip(*drawn, strict=True)) == set(history[-capacity:])


@pytest.mark.parametrize("epsilon", [0, 0.3, 1])
def test_acting_is_epsilon_greedy(epsilon):
    rng = np.random.default_rng(0)
    agent, states = small_agent(rng), np.arange(6000) % 30
    greedy = q_values(agent.network.layers, agent.X).argmax(axis=1)[states]
    strayed = np.mean(agent.act(states, epsilon, rng) != greedy)
    assert strayed == pytest.approx(epsilon * 2 / 3, rel=0.08)


@pytest.mark.parametrize("double", [False, True])
@pytest.mark.parametrize("target_every", [1, 100])
def test_the_target_network_values_the_next_action(double, target_every):
    rng = np.random.default_rng(0)
    agent, states = small_agent(rng, double=double, target_every=target_every), np.arange(16)
    assert (agent.table is None) == (target_every == 1)
    frozen = q_values(agent.network.layers, agent.X[states])
    agent.network.theta += rng.normal(size=len(agent.network.theta))
    online = q_values(agent.network.layers, agent.X[states]).argmax(axis=1)
    assert (online != frozen.argmax(axis=1)).any()
    expected = frozen[states, online] if double else frozen.max(axis=1)
    np.testing.assert_allclose(agent.values(states), expected)


def test_the_target_network_is_copied_on_schedule():
    rng = np.random.default_rng(0)
    agent, replay = small_agent(rng, target_every=3), Replay(50)
    replay.add(environment(rng).step(rng.integers(3, size=50)))
    copied = []
    for _ in range(6):
        agent.update(replay.sample(1, 16, rng), rate=0.01)
        copied.append(np.allclose(agent.table, q_values(agent.network.layers, agent.X)))
    assert copied == [False, False, True] * 2


@given(rows=st.integers(2, 9), columns=st.integers(1, 20), in_span=st.booleans())
def test_an_absorbed_frame_gives_the_same_layer_on_new_rows(rows, columns, in_span):
    rng = np.random.default_rng(0)
    X, new = rng.normal(5, 2, (2, rows, columns))
    frame = Frame(X, rng, in_span=in_span)
    layer = rng.normal(size=(frame.width + 1, 3))
    found = q_values([frame.absorb(layer)], new)
    np.testing.assert_allclose(found, frame(new) @ layer[:-1] + layer[-1], atol=1e-4)
