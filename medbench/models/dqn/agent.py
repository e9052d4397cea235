"""Q-learning, with classification as the decision process.

The agent acts ε-greedily, remembers what happened, and moves Q(s, a) towards
r + γ·Q_target(s′, a′). A state is a row number, so only the agent holds any features.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from medbench.core.arrays import Bools, Floats, Ints
from medbench.models.dqn.adam import Adam
from medbench.models.dqn.losses import Loss, loss_slopes, loss_values
from medbench.models.dqn.network import QNetwork, q_values


class Transitions(NamedTuple):
    states: Ints
    actions: Ints
    rewards: Floats
    next_states: Ints
    # False at an episode's last step, after which nothing more is earned.
    continues: Bools


class Environment:
    """Episodes that show every row once, shuffled. A wrong class costs the true one's penalty.

    No action changes which row comes next, so the agent may take many steps in one call.
    """

    def __init__(self, labels: Ints, penalties: Floats, rng: np.random.Generator) -> None:
        self.labels, self.penalties, self.rng = labels, penalties, rng
        self.queue: Ints = np.empty(0, dtype=np.intp)
        self.steps_taken = 0

    def observe(self, count: int) -> Ints:
        """The next states."""
        if (n_needed := count - len(self.queue)) > 0:
            rows = len(self.labels)
            episodes = [self.rng.permutation(rows) for _ in range(0, n_needed, rows)]
            self.queue = np.concatenate([self.queue, *episodes])
        return self.queue[:count]

    def step(self, actions: Ints) -> Transitions:
        count = len(actions)
        visited = self.observe(count + 1)
        truth = self.labels[visited[:-1]]
        rewards = np.where(actions == truth, 0, -self.penalties[truth])
        continues = (self.steps_taken + np.arange(1, count + 1)) % len(self.labels) != 0
        self.queue = self.queue[count:]
        self.steps_taken += count
        return Transitions(visited[:-1], actions, rewards, visited[1:], continues)


class Replay:
    """The replay buffer: the latest transitions, in a ring."""

    def __init__(self, capacity: int) -> None:
        self.capacity, self.added = capacity, 0
        self.ring = Transitions(
            states=np.empty(capacity, np.intp),
            actions=np.empty(capacity, np.intp),
            rewards=np.empty(capacity, np.float32),
            next_states=np.empty(capacity, np.intp),
            continues=np.empty(capacity, np.bool_),
        )

    def add(self, transitions: Transitions) -> None:
        count = len(transitions.states)
        indices = np.arange(self.added, self.added + count)[-self.capacity :] % self.capacity
        for stored, new in zip(self.ring, transitions, strict=True):
            stored[indices] = new[-self.capacity :]
        self.added += count

    def sample(self, batches: int, size: int, rng: np.random.Generator) -> Transitions:
        """Draws transitions uniformly, with replacement. Each field is batches × size."""
        indices = rng.integers(min(self.added, self.capacity), size=(batches, size))
        return Transitions._make(stored[indices] for stored in self.ring)


@dataclass(eq=False)
class Agent:
    network: QNetwork
    # The features of each state, and its weight in the loss.
    X: Floats
    weights: Floats
    discount: float
    double: bool
    target_every: int
    loss: Loss
    n: float

    def __post_init__(self) -> None:
        self.optimizer = Adam(self.network.theta)
        self.indices = np.arange(len(self.network.rows))
        self._copy_target()

    def act(self, states: Ints, epsilon: float, rng: np.random.Generator) -> Ints:
        actions = rng.integers(self.network.mix.shape[1], size=len(states))
        greedy = rng.random(len(states)) >= epsilon
        actions[greedy] = q_values(self.network.snapshot(), self.X[states[greedy]]).argmax(axis=1)
        return actions

    def update(self, batches: Transitions, rate: float) -> Floats:
        """Makes one update from each batch, and returns their losses."""
        states, actions, rewards, next_states, continues = batches
        shares = self.weights[states] / len(self.indices)
        discounts = np.multiply(continues, self.discount, dtype=rewards.dtype)
        errors = np.empty_like(rewards)
        for k in range(len(states)):
            targets = rewards[k] + discounts[k] * self.values(next_states[k])
            errors[k], gradient = self.gradient(states[k], actions[k], targets, shares[k])
            self.optimizer.step(gradient, rate)
            if self.optimizer.steps % self.target_every == 0:
                self._copy_target()
        losses: Floats = (shares * loss_values(self.loss, errors.astype(float), self.n)).sum(axis=1)
        return losses

    def values(self, states: Ints) -> Floats:
        """The target's Q of the best action, which the online network picks if `double`."""
        if self.table is None:
            Q = q_values(self.target, self.X.take(states, axis=0))
        else:
            Q = self.table.take(states, axis=0)
        judge = self.network.forward(self.X.take(states, axis=0)) if self.double else Q
        values: Floats = Q[self.indices, judge.argmax(axis=1)]
        return values

    def gradient(
        self, states: Ints, actions: Ints, targets: Floats, shares: Floats
    ) -> tuple[Floats, Floats]:
        """The errors t = Q(s, a) − target, and the gradient of Σ share·loss(t)."""
        Q = self.network.forward(self.X.take(states, axis=0))
        errors = Q[self.indices, actions] - targets
        pull = np.zeros(Q.shape, Q.dtype)
        pull[self.indices, actions] = shares * loss_slopes(self.loss, errors, self.n)
        return errors, self.network.backward(pull)

    def _copy_target(self) -> None:
        self.target = self.network.snapshot()
        # The copy is frozen, so it scores each state once unless few of them will be asked for.
        small = len(self.X) <= self.target_every * len(self.indices)
        self.table = q_values(self.target, self.X) if small else None
