"""The learner: it acts ε-greedily, and moves Q(s, a) towards r + γ·Q_target(s′, a′)."""

from dataclasses import dataclass

import numpy as np

from medbench.core.arrays import Floats, Ints
from medbench.models.dqn.adam import Adam
from medbench.models.dqn.environment import Transitions
from medbench.models.dqn.losses import Loss, loss_slopes, loss_values
from medbench.models.dqn.network import QNetwork, q_values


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
